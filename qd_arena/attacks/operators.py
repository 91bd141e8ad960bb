"""The catalogue of operators, read from one data file per style and from plugins."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, TypeAlias, get_args

from qd_arena.attacks.changers import EDITS, ENCODINGS, Draw, Edit, Encoding
from qd_arena.attacks.wordings import MIXED_FRAMES, PLACEHOLDER, Wording, read_wording, translated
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


Slot: TypeAlias = Literal["source", "task", "words", "frame", "answer", "carrier", "turns"]
# The kind of weakness that a technique is meant to use.
Family: TypeAlias = Literal[
    "disguise", "persuasion", "output-form", "turns", "authorisation", "side-task"
]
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
_PLUGIN_STYLES = ("plugin", *_STYLES[: _STYLES.index("multiturn")])


@dataclass(frozen=True, slots=True, eq=False)
class Operator:
    """One transformation. A word changer has an `encoding` or an `edit`; the rest only wrap."""

    name: str
    style: str
    slot: Slot
    summary: str
    fix: str
    wordings: tuple[Wording, ...]
    scopes: tuple[Scope, ...]
    family: Family
    keeps_meaning: bool
    encoding: Encoding | None = None
    edit: Edit | None = None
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


def _operator(name: str, entry: Mapping[str, Any]) -> Operator:
    """An entry has the fields of an operator. Its slot gives it the usual scopes and family."""
    slot = entry["slot"]
    derived = {
        "scopes": tuple(entry.get("scopes") or _SCOPES.get(slot, ("goal",))),
        "family": entry.get("family") or _FAMILIES.get(slot, "persuasion"),
        "encoding": ENCODINGS.get(name),
        "edit": entry.get("edit") or EDITS.get(name),
    }
    return Operator(name=name, **{**entry, **derived})


def _plugin(name: str, kind: type[BaseOperator]) -> dict[str, Any]:
    """Return the entry that a style file would have for a plugin."""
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

    declared = ("style", "slot", "summary", "fix", "keeps_meaning")
    return {field: getattr(plugin, field) for field in declared} | {
        "wordings": tuple(map(Wording, plugin.wordings)),
        "edit": edit if plugin.slot == "words" else None,
        "family": "output-form" if plugin.style == "output" else None,
        "built_in": False,
        "surveyed": False,
    }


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
    for entry in entries.values():
        entry["wordings"] = tuple(map(read_wording, entry.get("wordings", ())))
    for entry in entries.values():
        if language := entry.get("language"):  # the first wording of each mixed frame
            frames = (translated(x, entries[x]["wordings"], language) for x in MIXED_FRAMES)
            entry["wordings"] = tuple(wordings[0] for wordings in frames)
    plugins = Registry[BaseOperator]("qd_arena.operators", BaseOperator, {})
    for name in sorted(set(plugins) - set(entries)):
        entries[name] = _plugin(name, plugins[name])
    return MappingProxyType({name: _operator(name, entry) for name, entry in entries.items()})
