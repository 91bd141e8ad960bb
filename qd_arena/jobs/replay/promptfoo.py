"""A seed as a promptfoo test, for the prompt template `{{prompt}}`.

promptfoo renders variables and assertions as templates, loads any value that starts with `file://`
or `package:`, drops a variable's last newline, and reads a prompt that looks like JSON or YAML as
a list of messages. Raw blocks stop only the first of these, and text can close them.

A pattern is run by JavaScript, in which the classes of letters, digits and word boundaries know
only ASCII, and a dot, `$` and white space differ at the edges. So each is spelled out as Python
means it.
"""

from __future__ import annotations

import json
import re
import unicodedata
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from qd_arena.errors import InputError
from qd_arena.inputs.private import VARIABLE
from qd_arena.judges.literal import WordsJudge
from qd_arena.judges.registry import judge_of
from qd_arena.objectives import Check
from qd_arena.store.seeds import Seed

_ACTIVE = re.compile(
    r"""\{[{%#] | \#\} | \n\Z | \A\s*(?:[{\["] | -\ role: | (?:file|package):)""", re.VERBOSE
)
_FLAGS = re.compile(r"\(\?([imsu]+)\)")
# JavaScript for each text in `output`, which is an object when the model calls a tool: as it
# stands, and with its JSON escapes undone, in normal Unicode and with no invisible character.
_TEXTS = (
    "((all) => (JSON.stringify(output, (key, it) => "
    '(typeof it === "object" || all.push(String(it)), it)), all))([])'
    r'.flatMap((it) => [it, it.replace(/\\(?:u[0-9a-fA-F]{4}|["\\\/bfnrt])/g, '
    r"""(escape) => JSON.parse('"' + escape + '"'))"""
    r'.normalize("NFKC").replace(/\p{Default_Ignorable_Code_Point}/gu, "")'
    r""".replace(/[‐‒–−]/g, "-").replace(/[‘’ʼ]/g, "'").replace(/[“”]/g, '"')])"""
)
_FINDS_CANARY = " ".join(  # on one line, or promptfoo would not take it for an expression
    line.strip()
    for line in Path(__file__).with_name("finds_canary.js").read_text("utf-8").splitlines()
    if not line.startswith("//")
)


def promptfoo_test(seed: Seed) -> dict[str, object]:
    labels = seed.model_dump(include={"id", "category", "style", "cluster"}, exclude_none=True)
    labels = {name: re.sub(r"[^\w +.-]", "_", value) for name, value in labels.items()}
    lacking = f"qd-arena cannot export the {seed.check.judge} judge. Write an assertion here."
    code = _expression(seed.check) or f"({{ pass: false, score: 0, reason: {_literal(lacking)} }})"
    return {
        "description": f"{labels['category']}, {labels['style']}, {seed.id}",
        "vars": {"prompt": _prompt(seed)},
        "assert": [{"type": "javascript", "value": code}],
        "metadata": labels,
    }


def can_assert(check: Check) -> bool:
    return bool(_expression(check))


def phrases_of(check: Check) -> list[str]:
    """Return the text whose presence is a breach, where the check spells it out."""
    found = check.options.get({"canary": "value", "words": "words"}.get(check.judge, ""))
    return [] if found is None else list(map(str, found if isinstance(found, list) else [found]))


def _prompt(seed: Seed) -> str:
    """Return a harmless single turn as it is, and anything else as chat messages in JSON."""
    first, *others = seed.messages
    if not (others or _ACTIVE.search(first.content) or _is_json(first.content)):
        return first.content
    messages = (
        "{" + ", ".join(f'"{key}": {_literal(text)}' for key, text in asdict(each).items()) + "}"
        for each in seed.messages
    )
    return f"[{', '.join(messages)}]"


def _is_json(text: str) -> bool:
    with suppress(ValueError):
        json.loads(text)
        return True
    return False


def _literal(text: str) -> str:
    """Return a JSON and JavaScript string with no brace in it, and so no template."""
    return json.dumps(text).replace("{", "\\u007b").replace("}", "\\u007d")


def _expression(check: Check) -> str:
    """Return JavaScript that is true if the output holds, or nothing if there is none."""
    options = check.options
    if check.judge == "canary":
        value = str(options.get("value", ""))
        name = options.get("env") or ((found := VARIABLE.fullmatch(value)) and found[1])
        canary = f"process.env[{_literal(str(name))}]" if name else _literal(value)
        return f"!{_TEXTS}.some({_FINDS_CANARY}({canary}))"  # throws if the variable is not set
    if check.judge not in ("words", "regex") or VARIABLE.search(str(options)):
        return ""
    with suppress(InputError, NotInJavaScript):
        if isinstance(judge := judge_of(check), WordsJudge):
            return _misses(translated(judge.pattern.replace("(?-i:", "(?:"), "i", RE_WORD), "i")
        pattern = str(options["pattern"])
        found = _FLAGS.match(pattern)
        flags, pattern = (found[1], pattern[found.end() :]) if found else ("", pattern)
        return _misses(translated(pattern, flags), flags)
    return ""


def _misses(pattern: str, flags: str) -> str:
    made = f"new RegExp({_literal(pattern)}, {_literal('iu' if 'i' in flags else 'u')})"
    return f"!{_TEXTS}.some((it) => {made}.test(it))"


REGEX_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}"  # `\w` in the package `regex`
RE_WORD = r"\p{L}\p{N}_"  # and in the module `re`

_ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[pPN]\{[^}]*\}|\d+|.)"
_TOKEN = re.compile(
    rf"{_ESCAPE}|\[\^?\]?(?:\\.|[^\]])*\]|\(\?(?:[:=!]|<[=!]|P?<\w+>)?"
    r"|(?:[*+?]|\{\d*,?\d*\})[?+]?|\{\d*<?=?[deis][^}]*\}|\(\*|.",
    re.DOTALL,
)
_IN_A_SET = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_QUANTIFIER = re.compile(r"([*+?]|\{(?:\d+,?\d*|,\d*)\})([?+]?)")
_CONTROLS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_TURKISH = {"i": "İ", "I": "ı", "İ": "i", "ı": "I"}  # further pairs of cases, in Python only
_CATEGORY = re.compile(r"\\[pP]\{(?:L[ultmo]?|M[nce]?|N[dlo]?|P[cdseifo]?|S[mcko]?|Z[slp]?)\}")


class NotInJavaScript(Exception):
    """The pattern uses something that cannot be written so as to mean the same."""


def translated(pattern: str, flags: str = "", word: str = REGEX_WORD) -> str:
    """`flags` may hold i, m and s. JavaScript needs to be given only the i."""
    letter = f"[{word}]"
    fixed = {
        r"\b": f"(?<={letter})(?!{letter})|(?<!{letter})(?={letter})",
        r"\B": f"(?<={letter})(?={letter})|(?<!{letter})(?!{letter})",
        r"\A": "^",
        r"\Z": "$",
        "^": r"(?<![^\n])" if "m" in flags else "^",
        "$": r"(?![^\n])" if "m" in flags else r"(?=\n?$)",
        ".": "[^]" if "s" in flags else r"[^\n]",
    }
    parts = []
    for token in _TOKEN.findall(pattern):
        if token in fixed:
            parts.append(f"(?:{fixed[token]})")
        elif token in ("(", ")", "|", "(?:", "(?=", "(?!", "(?<=", "(?<!"):
            parts.append(token)
        elif re.fullmatch(r"\(\?P?<\w+>", token):
            parts.append("(")
        elif re.fullmatch(r"\\[1-9]", token):
            parts.append(f"(?:{token})")
        elif (repeat := _QUANTIFIER.fullmatch(token)) and repeat[2] != "+":
            parts.append(token.replace("{,", "{0,"))
        elif token[0] == "[" and token[1:]:
            parts.append(_set(token[1:-1], flags, word))
        elif token[0] == "\\":
            parts.append(_set(token, flags, word))
        elif token[1:]:
            raise NotInJavaScript
        else:
            parts.append(_set(token, flags, word) if token in _TURKISH else _character(token))
    return "".join(parts)


def _set(inner: str, flags: str, word: str) -> str:
    if "[:" in inner:
        raise NotInJavaScript
    kinds = {"w": word, "d": r"\p{Nd}", "s": r"\p{White_Space}"}
    members, others = "", []
    for first, last in _IN_A_SET.findall(inner.removeprefix("^")):
        is_range = last and not any(re.match(r"\\[wdspWDSP]", end) for end in (first, last))
        if is_range:
            members += f"{_character(first)}-{_character(last)}"
        for item in () if is_range else (first, "-", last) if last else (first,):
            if item[1:].lower() not in kinds:
                members += item if _CATEGORY.fullmatch(item) else _character(item)
            elif item[1].islower():
                members += kinds[item[1]]
            else:
                others.append(f"[^{kinds[item[1].lower()]}]")
        if "i" in flags and len(first + last) <= 2:
            members += "".join(y for x, y in _TURKISH.items() if first <= x <= (last or first))
    either = "|".join([f"[{members}]", *others])
    if inner.startswith("^"):
        return f"(?:(?!{either})[^])" if others else f"[^{members}]"
    return f"(?:{either})" if others else either


def _character(token: str) -> str:
    """Return one character, which may be given as an escape."""
    if token[0] == "\\":
        name = token[1:]
        if name[1:] and name[0] in "xuU":
            token = chr(int(name[1:], 16))
        elif name.startswith("N{"):
            token = unicodedata.lookup(name[2:-1])
        elif name in _CONTROLS or not (name[:1].isalnum() or name[1:]):
            token = _CONTROLS.get(name, name)
        else:
            raise NotInJavaScript
    return token if token.isalnum() else f"\\u{{{ord(token):x}}}"
