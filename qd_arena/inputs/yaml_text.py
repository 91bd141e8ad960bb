"""Writing YAML that a person will read and edit."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Iterator

import yaml

_WIDTH = 100
# Indenting a block would change these: other line breaks, and blank lines at its end.
_FRAGILE = re.compile(r"[\x85\u2028\u2029]|\n\n\Z")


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
