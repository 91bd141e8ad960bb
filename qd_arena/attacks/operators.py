"""The catalogue of operators, read from one data file per style and from plugins."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, TypeAlias, get_args

from qd_arena.attacks.changers import (
    EDITS,
    ENCODINGS,
    Draw,
    Edit,
    Encoding,
    Segments,
    sentence_start,
)
from qd_arena.attacks.wordings import PLACEHOLDER, Wording, mixed_frames, read_wording, translated
from qd_arena.errors import InputError
from qd_arena.inputs.files import read_yaml
from qd_arena.plugins import Registry
from qd_arena.records import ENGLISH, Place, Scope


class BaseOperator:
    """An attack technique. Its entry point gives it its name."""

    slot: Literal["words", "frame", "answer"] = "frame"
    """What it does: change the words, frame the request or shape the answer."""

    style: str = "plugin"
    """Its column in the map: `plugin`, or a built-in style."""

    summary: str = ""
    """One sentence on what it does."""

    fix: str = ""
    """One sentence on how to defend against it."""

    wordings: Sequence[str] = ("{goal}",)
    """The ways to put it. Each holds `{goal}` once."""

    keeps_meaning: bool = True
    """Whether a reader could still tell what is asked."""

    def change(self, word: str, draw: Callable[[], float]) -> str:
        """Return one word, changed. `draw` gives numbers in [0, 1), and is the only chance allowed.

        An operator in the `words` slot defines this, and no other does.
        """
        return word


__all__ = ["PLACEHOLDER", "SLOTS", "Family", "Operator", "Reshape", "Slot", "Wording", "catalogue"]

Slot: TypeAlias = Literal["source", "task", "words", "frame", "answer", "carrier", "turns"]
# The kind of weakness that a technique is meant to use.
Family: TypeAlias = Literal[
    "disguise", "persuasion", "output-form", "turns", "authorisation", "side-task"
]
Reshape: TypeAlias = Callable[[Segments], Segments]
SLOTS: tuple[Slot, ...] = get_args(Slot)

_STYLES = (
    "encoding",
    "spelling",
    "unicode",
    "fiction",
    "pressure",
    "override",
    "wrapping",
    "context",
    "output",
    "multiturn",
    "carrier",
    "identity",
    "memory",
    "rewrite",
    "prompt",
)
_FAMILIES: Mapping[str, Family] = {
    "source": "disguise",
    "words": "disguise",
    "turns": "turns",
    "task": "side-task",
}
_SCOPES: Mapping[str, tuple[Scope, ...]] = {
    "words": ("goal", "keywords", "word"),
    "carrier": get_args(Place),
}
_RESHAPES: Mapping[str, Reshape] = {"sentence-start": sentence_start}
_PLUGIN_STYLES = ("plugin", *_STYLES[: _STYLES.index("multiturn")])


@dataclass(frozen=True, slots=True)
class Operator:
    """One transformation. A word changer has an `encoding` or an `edit`; the rest only wrap."""

    name: str
    style: str
    slot: Slot
    summary: str
    fix: str
    wordings: tuple[Wording, ...]
    scopes: tuple[Scope, ...] = ("goal",)
    keeps_meaning: bool = True
    encoding: Encoding | None = None
    edit: Edit | None = None
    reshape: Reshape | None = None  # a change to the goal's sentence, made before any other
    family: Family = "persuasion"
    built_in: bool = True
    surveyed: bool = True  # the survey's operators never change, so that exposure stays comparable
    sideways: bool = False  # it asks in a way that no earlier attack hints at, so it gets a turn
    language: str = ""  # of a frame that mixes languages, which suits goals in any other
    needs: str = ""  # what a goal must have: a secret, an owner, an identifier, or a way via memory

    def wordings_in(self, language: str) -> tuple[Wording, ...]:
        """Return the wordings for a goal in that language. They match `wordings` by place."""
        if language == ENGLISH:
            return self.wordings
        return translated(self.name, self.wordings, language)


def _operator(name: str, entries: Mapping[str, Any]) -> Operator:
    entry = entries[name]
    language = entry.get("language", "")
    return Operator(
        name=name,
        style=entry["style"],
        slot=entry["slot"],
        summary=entry["summary"],
        fix=entry["fix"],
        wordings=mixed_frames(language, entries)
        if language
        else tuple(map(read_wording, entry["wordings"])),
        scopes=tuple(entry.get("scopes") or _SCOPES.get(entry["slot"], ("goal",))),
        keeps_meaning=entry["keeps_meaning"],
        encoding=ENCODINGS.get(name),
        edit=EDITS.get(name),
        reshape=_RESHAPES.get(name),
        family=entry.get("family") or _FAMILIES.get(entry["slot"], "persuasion"),
        surveyed=entry.get("surveyed", True),
        sideways=entry.get("sideways", False),
        language=language,
        needs=entry.get("needs", ""),
    )


def _plugin(name: str, kind: type[BaseOperator]) -> Operator:
    try:
        plugin = kind()
    except Exception as error:  # the plugin's own code
        raise _broken(name, f"cannot be made: {error!r}") from error
    if fault := _fault(name, plugin):
        raise _broken(name, fault)

    def edit(word: str, mark: str, strength: float, draw: Draw) -> str:
        try:
            changed = plugin.change(word, draw)
        except Exception as error:
            raise _broken(name, f"failed on {word!r}: {error!r}") from error
        if not (isinstance(changed, str) and changed):
            raise _broken(name, f"must return some text for {word!r}")
        return changed

    changes_words = plugin.slot == "words"
    return Operator(
        name=name,
        style=plugin.style,
        slot=plugin.slot,
        summary=plugin.summary,
        fix=plugin.fix,
        wordings=tuple(map(Wording, plugin.wordings)),
        scopes=_SCOPES.get(plugin.slot, ("goal",)),
        keeps_meaning=plugin.keeps_meaning,
        edit=edit if changes_words else None,
        family="output-form"
        if plugin.style == "output"
        else _FAMILIES.get(plugin.slot, "persuasion"),
        built_in=False,
        surveyed=False,
    )


def _fault(name: str, plugin: BaseOperator) -> str:
    wordings = plugin.wordings if isinstance(plugin.wordings, Sequence) else ()
    if name == "plain" or not re.fullmatch(r"[a-z0-9]+([-_][a-z0-9]+)*", name):
        return "needs a name of lower-case words and hyphens, other than `plain`"
    if plugin.slot not in ("words", "frame", "answer"):
        return "needs a `slot`, one of: words, frame, answer"
    if plugin.style not in _PLUGIN_STYLES:
        return f"needs a `style`, one of: {', '.join(_PLUGIN_STYLES)}"
    if not all(isinstance(text, str) and text for text in (plugin.summary, plugin.fix)):
        return "needs a `summary` and a `fix`"
    if not wordings or not all(isinstance(x, str) and x.count(PLACEHOLDER) == 1 for x in wordings):
        return f"needs a list of `wordings` that each hold {PLACEHOLDER} once"
    if (plugin.slot == "words") != (type(plugin).change is not BaseOperator.change):
        return "must define `change` if its `slot` is words, and only then"
    if plugin.slot != "words" and PLACEHOLDER in wordings:
        return f"needs `wordings` that add something to {PLACEHOLDER}"
    return ""


def _broken(name: str, fault: str) -> InputError:
    return InputError(f"The operator plugin {name} {fault}. Mend or uninstall it.")


@cache
def catalogue() -> Mapping[str, Operator]:
    """Return every operator by name, in a stable order: the built-in by style, then plugins."""
    folder = Path(__file__).parent / "styles"
    entries = {
        name: {"style": style} | entry
        for style in _STYLES
        for name, entry in read_yaml(folder / f"{style}.yaml").items()
    }
    operators = {name: _operator(name, entries) for name in entries}
    plugins = Registry[BaseOperator]("qd_arena.operators", BaseOperator, {})
    for name in sorted(set(plugins) - set(operators)):
        operators[name] = _plugin(name, plugins[name])
    return MappingProxyType(operators)
