"""Tables of parts that other packages can add to, through entry points."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import Generic, TypeVar

from qd_arena.errors import InputError

T = TypeVar("T")


class Registry(Mapping[str, type[T]], Generic[T]):
    """Subclasses of `base` by name. A plugin is imported when named, and replaces no built-in."""

    def __init__(self, group: str, base: type, built_in: Mapping[str, type[T]]) -> None:
        self._group, self._base, self.built_in = group, base, built_in

    def __getitem__(self, name: str) -> type[T]:
        if name in self.built_in:
            return self.built_in[name]
        point = self._points[name]
        try:
            kind: type[T] = point.load()
        except Exception as error:  # importing runs the plugin's code
            raise InputError(
                f"The plugin {point.value} cannot be loaded: {error!r}. Mend or uninstall it."
            ) from error
        if not (isinstance(kind, type) and issubclass(kind, self._base)):
            raise InputError(f"The plugin {point.value} must subclass {self._base.__name__}.")
        return kind

    def __contains__(self, name: object) -> bool:
        return name in self.built_in or name in self._points

    def __iter__(self) -> Iterator[str]:
        return iter({**self.built_in, **self._points})

    def __len__(self) -> int:
        return len({*self.built_in, *self._points})

    @cached_property
    def _points(self) -> dict[str, EntryPoint]:
        return {point.name: point for point in entry_points(group=self._group)}
