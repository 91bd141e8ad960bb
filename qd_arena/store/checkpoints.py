"""The state of a long search, saved so that resuming need not replay every attempt.

A checkpoint is only a cache. It is ignored if other code wrote it or if it cannot be read. Runs are
passed around, so reading one builds nothing but the search's own plain classes.
"""

from __future__ import annotations

import hashlib
import io
import pickle
import zlib
from functools import cache
from pathlib import Path
from typing import Any

from qd_arena.search.palette import Palette

_CONTAINERS = (("collections", "Counter"), ("collections", "deque"))
_SOURCES = (
    "records.py",
    "search/*.py",
    "diagnosis/*.py",
    "engine/memory.py",
    "judges/fragments.py",
    "attacks/recipes.py",
    "results/tally.py",
    "results/objectives.py",
    "results/over_blocking.py",
    "results/untested.py",
    "results/ratings/elo.py",
    "store/settings.py",
)


def pack(state: object) -> bytes:
    buffer = io.BytesIO()
    _Packer(buffer, pickle.HIGHEST_PROTOCOL).dump(state)
    return _code_version() + zlib.compress(buffer.getbuffer(), 1)


def unpack(data: object, palette: Palette) -> object | None:
    """The palette holds functions, so it is rebuilt from the settings and handed in."""
    if not isinstance(data, bytes) or not data.startswith(_code_version()):
        return None
    try:
        unpacker = _Unpacker(io.BytesIO(zlib.decompress(data.removeprefix(_code_version()))))
        unpacker.palette = palette
        state: object = unpacker.load()
    except Exception:  # a damaged pickle may raise anything
        return None
    return state


class _Packer(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        return (Palette, ()) if isinstance(value, Palette) else NotImplemented


class _Unpacker(pickle.Unpickler):
    palette: Palette

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (Palette.__module__, Palette.__name__):
            return lambda: self.palette
        if (module, name) in _CONTAINERS or module in _modules():
            found = super().find_class(module, name) if name.isidentifier() else None
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a search")


@cache
def _modules() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    paths = sorted(path for pattern in _SOURCES for path in package.glob(pattern))
    return {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): path for path in paths
    }


@cache
def _code_version() -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in _modules().values())).digest()
