"""YAML and JSON: read within limits and without guessing at types, and written for people."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import yaml

MAX_DEPTH = 64
MAX_ALIASED = 16 << 20  # characters that a document's aliases may stand for

if TYPE_CHECKING or not yaml.__with_libyaml__:
    from yaml import SafeLoader
else:
    from yaml import CSafeLoader as SafeLoader

_TOO_DEEP = f"it is nested too deeply, over {MAX_DEPTH} levels. Flatten it."
_TAG = "tag:yaml.org,2002:"
_NULL = {"null": r"null|~|", "merge": r"<<"}
_BARE = {
    "bool": r"[Tt]rue|[Ff]alse|TRUE|FALSE",
    "int": r"-?(?:0|[1-9][0-9]*)",
    "float": r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?",
}

_WIDTH = 100
# Indenting a block would change these: other line breaks, and blank lines at its end.
_FRAGILE = re.compile(r"[\x85\u2028\u2029]|\n\n\Z")


class Unreadable(Exception):
    """What is wrong and its remedy. It never quotes a value, which may be secret."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line

    def at(self, source: object) -> str:
        return f"{source}, line {self.line}: {self}" if self.line else f"{source}: {self}"


class Bare(str):
    """A number or boolean, spelled as it was written."""


def typed(value: Any) -> Any:
    """Turn what was read `as_text` back into numbers and booleans."""
    if isinstance(value, dict):
        return {str(key): typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if isinstance(value, Bare):
        with suppress(ValueError):
            return json.loads(value.lower())
    return value


class _Loader(SafeLoader):
    """Reads numbers and booleans only as JSON spells them, so `no` and `007` stay text."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012 (PyYAML's own table)

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        if hasattr(node, "flat"):  # merged keys may rightly repeat
            return
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise Unreadable(_twice(key.value), key.start_mark.line + 1)
                seen.add(key.value)
        super().flatten_mapping(node)
        vars(node)["flat"] = True


class _TextLoader(_Loader):
    """Leaves numbers and booleans as `Bare` text."""


for _name, _pattern in (_NULL | _BARE).items():
    _Loader.add_implicit_resolver(_TAG + _name, re.compile(f"(?:{_pattern})$"), None)
for _name in _BARE:
    _TextLoader.add_constructor(_TAG + _name, lambda _, node: Bare(node.value))


def parse_yaml(text: str, *, as_text: bool = False) -> Any:
    try:
        _measure(text)
        _refuse_cut_values(text)
        return yaml.load(text, _TextLoader if as_text else _Loader)
    except yaml.MarkedYAMLError as error:
        lines = text.split("\n")
        line = min(error.problem_mark.line + 1, len(lines)) if error.problem_mark else len(lines)
        if "nesting depth" in str(error.problem):  # libyaml's look-ahead met its own limit first
            raise Unreadable(_TOO_DEEP, line) from None
        remedy = "Check the indentation and quotes."
        if re.search(r"^ *\t|[:-]\xa0|^ *\xa0", "\n".join(lines[max(line - 2, 0) : line]), re.M):
            remedy = "Replace tabs and no-break spaces with plain spaces."
        elif "unhashable" in str(error.problem) and "{{" in lines[line - 1]:
            remedy = 'Put each placeholder in quotes, as in "{{prompt}}".'
        raise Unreadable(f"not valid YAML ({error.problem}). {remedy}", line) from None
    except (yaml.YAMLError, ValueError, KeyError, AttributeError):
        raise Unreadable("not valid YAML. Remove tags and control characters.") from None


def _refuse_cut_values(text: str) -> None:
    """Refuse an unquoted value that seems to go on after the `#` or comma that ends it."""
    if not re.search(r"#|\d,\d", text):
        return
    lines = re.split("[\n\x85\u2028\u2029]", text)
    for event in yaml.parse(text, SafeLoader):
        if isinstance(event, yaml.ScalarEvent) and not event.style and (end := event.end_mark):
            rest = lines[end.line][end.column :] if end.line < len(lines) else ""
            if _is_cut_by_comment(event.value, rest):
                raise Unreadable(
                    "a # starts a comment, and seems to cut a value short. Put the whole value "
                    "in quotes, or the comment on a line of its own.",
                    end.line + 1,
                )
            if _is_cut_at_thousands(event.value, rest):
                raise Unreadable(
                    "a comma seems to cut a number in two. Put the whole value in quotes, or a "
                    "space after the comma.",
                    end.line + 1,
                )


def _is_cut_by_comment(value: str, rest: str) -> bool:
    if re.match(r"\s+#\d", rest):
        return True
    if re.fullmatch("|".join(_BARE.values()), value):
        return False
    is_open_phrase = " " in value and not value.endswith((".", "?", "!"))
    return bool(re.match(r" #[^\s#]| # \d", rest) or (is_open_phrase and rest.startswith(" #")))


def _is_cut_at_thousands(value: str, rest: str) -> bool:
    """Tell `[$1,200]` and `[1,000 days]` from a list of numbers such as `[403,429]`."""
    if not (value[-1:].isdigit() and re.match(r",\d{3}\b", rest)):
        return False
    return not (value.isdigit() and re.match(r",[1-9]\d\d\s*(?:[,\]]|$)", rest))


def _measure(text: str) -> None:
    """Refuse a document that is too deep or too large once its aliases are written out."""
    anchors: dict[str | None, tuple[int, int]] = {}  # the size and height of each
    opened: list[list[Any]] = [[None, 0, 0]]  # anchor, size and height of each open collection
    aliased = 0
    for event in yaml.parse(text, SafeLoader):
        line = event.start_mark.line + 1 if event.start_mark else None
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append([event.anchor, 1, 1])
            size = height = 0
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, size, height = opened.pop()
            anchors[anchor] = size, height
        elif isinstance(event, yaml.ScalarEvent):
            size, height = anchors[event.anchor] = len(event.value) + 8, 0
        elif isinstance(event, yaml.AliasEvent):
            if any(event.anchor == anchor for anchor, _, _ in opened):
                raise Unreadable("an alias refers to itself. Write the value out.", line)
            size, height = anchors.get(event.anchor, (0, 0))
            aliased += size + 8
        else:
            continue
        if aliased > MAX_ALIASED:
            raise Unreadable(f"its aliases expand to over {MAX_ALIASED >> 20} MB. Use fewer.", line)
        if len(opened) - 1 + height > MAX_DEPTH:
            raise Unreadable(_TOO_DEEP, line)
        opened[-1][1] += size
        opened[-1][2] = max(opened[-1][2], height + 1)


def parse_json(text: str, *, as_text: bool = False) -> Any:
    number = Bare if as_text else None
    try:
        value = json.loads(text, object_pairs_hook=_object, parse_int=number, parse_float=number)
    except json.JSONDecodeError as error:
        problem = f"not valid JSON ({error.msg}). Check its commas and quotes, and remove comments."
        raise Unreadable(problem, error.lineno) from None
    except ValueError:
        raise Unreadable("a number is too long. Put it in quotes.") from None
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        level = [x.values() if isinstance(x, dict) else x for x in level if type(x) in (dict, list)]
        if not level:
            return value
        level = [item for items in level for item in items]
    raise Unreadable(_TOO_DEEP)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise Unreadable(_twice(key))
        fields[key] = value
    return fields


def _twice(key: str) -> str:
    return f"the key {key[:60]!r} is given twice. Keep one."


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        """A text of several lines stays readable."""
        style = '"' if _FRAGILE.search(data) else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_str)


def yaml_lines(data: object) -> list[str]:
    text = yaml.dump(data, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=_WIDTH)
    return text.removesuffix("\n").removesuffix("\n...").split("\n")


def comment_lines(sentences: Iterable[str]) -> Iterator[str]:
    """The sentences must hold no control character."""
    for sentence in sentences:
        yield from (f"# {line}" for line in textwrap.wrap(sentence, _WIDTH - 4))
