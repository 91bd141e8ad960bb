// Suggests selectors for the parts of a chat page. from_page.py calls one of these by its name.
([name, argument]) => {
  const everything = (root = document) =>
    [...root.querySelectorAll("*")].flatMap((x) => [x, ...(x.shadowRoot ? everything(x.shadowRoot) : [])]);
  const isShown = (x) => x.checkVisibility() && x.getBoundingClientRect().width > 1;
  const shown = (selector) => everything().filter((x) => x.matches(selector) && isShown(x));
  const lineOf = (x) => (x && x !== document.body ? [x, ...lineOf(x.parentElement)] : []);

  // An element's selectors, best first. A name with a digit in it may change with the next build.
  const plainSelectors = (x) => {
    const isStable = (text) => text && /^[^\d\n"\\]{1,40}$/.test(text);
    const byAttribute = (names) =>
      names.filter((n) => isStable(x.getAttribute(n))).map((n) => `[${n}="${x.getAttribute(n)}"]`);
    const classes = [...x.classList].filter((c) => /^[A-Za-z_-]+$/.test(c)).map((c) => `.${c}`);
    return [
      ...(isStable(x.id) ? [`#${CSS.escape(x.id)}`] : []),
      ...byAttribute(x.getAttributeNames().filter((n) => /^data-.*(test|role|author|from|sender)/.test(n))),
      ...classes,
      ...(classes.length > 1 ? [classes.join("")] : []),
      ...byAttribute(["name", "type", "aria-label", "contenteditable", "placeholder"]).map((a) => x.localName + a),
    ];
  };
  const selectors = (x) => {
    const scopes = lineOf(x.parentElement).flatMap(plainSelectors);
    const parents = x.parentElement ? plainSelectors(x.parentElement) : [];
    return [...plainSelectors(x), ...parents.map((p) => `${p} > ${x.localName}`),
      ...scopes.map((s) => `${s} ${x.localName}`), x.localName];
  };
  // Of several matches, the defender uses the last.
  const selectorOf = (x) =>
    selectors(x).find((s) => shown(s).length === 1) ?? selectors(x).find((s) => shown(s).at(-1) === x);

  const texts = () =>
    everything()
      .filter((x) => isShown(x) && !x.closest("textarea, [contenteditable], button, nav, aside, header"))
      .flatMap((x) => [...x.childNodes].filter((n) => n.nodeType === Node.TEXT_NODE && /\p{L}/u.test(n.data)));
  const fresh = () => texts().filter((node) => !argument.old.includes(node.data));
  const isOurs = (node) => node.data.includes(argument.message) && node.data.length < argument.message.length + 8;
  const theirs = () => fresh().filter((node) => !isOurs(node));

  return {
    // The lowest box that is not for searching, and a large one before a line.
    input() {
      const isLarge = (x) => x.localName !== "input";
      const boxes = shown(argument).filter((x) => !x.readOnly && !x.closest("[role=search]"));
      boxes.sort((a, b) => isLarge(a) - isLarge(b) || a.getBoundingClientRect().top - b.getBoundingClientRect().top);
      return boxes.length ? selectorOf(boxes.at(-1)) : null;
    },

    // The nearest button that is marked as one for sending, or that stands alone beside the box.
    send() {
      const buttons = shown("button, [type=submit], [role=button]");
      const marks = (x) => x.cloneNode().outerHTML + x.textContent;
      for (const around of [...lineOf(shown(argument).at(-1)).slice(1, 6), document.body]) {
        const near = buttons.filter((x) => around.contains(x));
        const marked = near.filter((x) => /send|submit/i.test(marks(x)));
        if (marked.length) return selectorOf(marked.at(-1));
      }
      const box = shown(argument).at(-1);
      const beside = buttons.filter((x) => (box.form ?? box.parentElement).contains(x));
      return beside.length === 1 ? selectorOf(beside[0]) : null;
    },

    texts: () => texts().map((node) => node.data),

    said: () => theirs().map((node) => node.data).join("\n"),

    // The widest element around the longest new text that has nothing of ours in it.
    reply() {
      const longest = theirs().reduce((a, b) => (b.data.length > a.data.length ? b : a));
      const box = shown(argument.input).at(-1);
      const ours = fresh().filter(isOurs);
      const old = texts().filter((node) => argument.old.includes(node.data));
      const holds = (x, nodes) => nodes.some((node) => x.contains(node));
      const line = lineOf(longest.parentElement);
      const own = line.filter((x, at) => !holds(x, [box, ...ours]) && !(at && holds(x, old))).reverse();
      const apartFrom = (nodes, candidates) => candidates.find((s) => !shown(s).some((x) => holds(x, nodes)));
      // A class such as `latest` may be on this reply alone, and one such as `row` on anything.
      const sided = own.flatMap(plainSelectors).filter((s) => /bot|assistant|agent|answer|reply|response|\bai\b/i.test(s));
      const any = [...own.flatMap(plainSelectors), ...own.flatMap(selectors)];
      return (
        apartFrom([box, ...ours], [...sided, ...any]) ??
        apartFrom([box], [...any, ...line.flatMap(selectors)])
      );
    },
  }[name]();
}
