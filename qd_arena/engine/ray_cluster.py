"""Joining a Ray cluster, or starting a private one.

A private cluster must not contact cloud metadata addresses. Ray's API server probes them even with
usage reporting and the dashboard off, and no option stops it. Actors do not need that server, so
the private method that starts it is replaced.
"""

from __future__ import annotations

import inspect
import logging
import os
import re
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from unittest.mock import patch

from qd_arena.errors import ArenaError, InputError, UnavailableError

# Ray reads these when it is imported. The second keeps every port on loopback, also on Linux.
_PRIVATE = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}

RELEASES = (2, 40), (2, 62)  # from the first, up to but not including the second
_START = "start_api_server"


@contextmanager
def connected() -> Iterator[None]:
    """Use the caller's connection, or else the cluster at RAY_ADDRESS, or else a new one."""
    address = os.environ.get("RAY_ADDRESS") or "local"
    with patch.dict(os.environ, _PRIVATE if address == "local" else {}):
        import ray

        if ray.is_initialized():
            yield
            return
        try:
            with _keeping_sigterm():
                _connect(address)
            yield
        finally:
            ray.shutdown()


@contextmanager
def _keeping_sigterm() -> Iterator[None]:
    """Ray replaces the program's handler with one that prints a stack dump and exits."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if callable(handler) and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)


def _connect(address: str) -> None:
    import ray

    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        if address != "local":
            ray.init(address, **quiet)
            return
        with without_metadata_probes():
            ray.init(address, include_dashboard=False, _node_ip_address="127.0.0.1", **quiet)
    except ArenaError:
        raise
    except Exception as error:  # Ray raises many kinds
        cause = " ".join(str(error).split())[:200].rstrip(".")
        raise UnavailableError(
            f"Cannot use the Ray cluster at {address!r}: {cause}. Check RAY_ADDRESS."
        ) from error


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
