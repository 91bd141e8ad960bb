"""Joining a Ray cluster, or starting a private one."""

from __future__ import annotations

import logging
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

from qd_arena.engine.ray_probes import without_metadata_probes
from qd_arena.errors import ArenaError, UnavailableError

# Ray reads these when it is imported. The second keeps every port on loopback, also on Linux.
_PRIVATE = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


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
