"""Python's regular expressions, written for JavaScript with the flag `u`.

There, `\\w`, `\\b` and `\\d` know only ASCII, and `.`, `$` and `\\s` differ at the edges. So each
is spelled out as Python means it.
"""

from __future__ import annotations

import re
import unicodedata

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
