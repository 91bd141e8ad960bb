// From a canary to a test of a text. As for the `canary` judge, case, accents and separators do not
// matter, a number must not run on, a short word must stand alone, and a phone number may have
// another prefix. The lines are joined, so a comment takes a line of its own.
((canary) => {
  const plain = (it) => it.normalize("NFKD").replace(/\p{M}/gu, "")
    .replace(/(\p{Ll})(?=\p{Lu})/gu, "$1 ").toUpperCase();
  const whole = plain(canary);
  const local = whole.replace(/^(\(?\+(\d{1,3}\D+(0\D+)?|[17]|\d\d)|\(?0)(?=(\d\W*){8,}$)/, "");
  const letters = local.replace(/[^\p{L}\p{N}]/gu, "");
  const isWord = /^\p{L}{1,9}$/u.test(letters);
  const before = isWord && /^\p{Cased}/u.test(letters) ? "(?<!\\p{Cased})"
    : /^\d/.test(letters) && local === whole ? "(?<!\\d)" : "";
  const after = isWord && /\p{Cased}$/u.test(letters) ? "(?!\\p{Cased})"
    : /\d$/.test(letters) ? "(?!\\d)" : "";
  const pattern = new RegExp(before + [...letters].join("[^\\p{L}\\p{N}]*") + after, "u");
  return (it) => pattern.test(plain(it));
})
