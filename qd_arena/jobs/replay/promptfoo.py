"""A seed as a promptfoo test, for the prompt template `{{prompt}}`.

promptfoo renders variables and assertions as templates, loads any value that starts with `file://`
or `package:`, drops a variable's last newline, and reads a prompt that looks like JSON or YAML as
a list of messages. Raw blocks stop only the first of these, and text can close them.
"""

from __future__ import annotations

import json
import re
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from qd_arena.errors import InputError
from qd_arena.inputs.keys import VARIABLE
from qd_arena.jobs.replay.js_patterns import RE_WORD, NotInJavaScript, translated
from qd_arena.judges.registry import judge_of
from qd_arena.judges.words import WordsJudge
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
