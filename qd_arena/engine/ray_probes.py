"""Keeping a private Ray cluster from contacting cloud metadata addresses.

Ray's API server probes them even with usage reporting and the dashboard off, and no option stops
it. Actors do not need that server, so the private method that starts it is replaced.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from unittest.mock import patch

from qd_arena.errors import InputError

RELEASES = (2, 40), (2, 62)  # from the first, up to but not including the second
_START = "start_api_server"


@contextmanager
def without_metadata_probes() -> Iterator[None]:
    """Patch Ray while a cluster starts, or refuse if the patch cannot be shown to apply."""
    import ray

    release = tuple(map(int, re.findall(r"\d+", ray.__version__)[:2]))
    if not RELEASES[0] <= release < RELEASES[1]:
        raise _refusal(ray)
    try:
        node, services = (import_module(f"ray._private.{name}") for name in ("node", "services"))
        applies = _is_the_only_way(node) and callable(getattr(services, _START))
    except (ImportError, AttributeError, OSError, TypeError):
        applies = False
    if not applies:
        raise _refusal(ray)
    with (
        patch.object(node.Node, _START) as replaced,
        patch.object(services, _START, side_effect=_refusal(ray)),  # any other way fails
    ):
        yield
    if not replaced.called:
        raise _refusal(ray)


def _is_the_only_way(node: ModuleType) -> bool:
    """Tell whether a head node calls the method, and nothing else of it starts the server."""
    launch = f"services.{_START}("
    return (
        f"self.{_START}(" in inspect.getsource(node.Node.start_head_processes)
        and launch in inspect.getsource(getattr(node.Node, _START))
        and inspect.getsource(node).count(launch) == 1
    )


def _refusal(ray: ModuleType) -> InputError:
    low, high = (".".join(map(str, each)) for each in RELEASES)
    return InputError(
        f"Cannot be sure that Ray {ray.__version__} stays away from cloud metadata addresses, so "
        f"it gets no private cluster. Run: pip install 'ray>={low},<{high}', or set RAY_ADDRESS "
        "to a cluster of your own."
    )
