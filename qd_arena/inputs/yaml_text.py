"""Writing YAML that a person will read and edit."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator

import yaml

_WIDTH = 100


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        """A text of several lines stays readable."""
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)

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
