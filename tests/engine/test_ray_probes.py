"""A Ray that cannot be patched gets no private cluster. No test here starts one."""

import tomllib
from pathlib import Path
from unittest.mock import Mock

import pytest

from qd_arena.engine.ray_cluster import RELEASES, connected
from qd_arena.errors import InputError


@pytest.fixture
def ray(monkeypatch):
    """Ray's real modules, with nothing behind `init`."""
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Ray reads it on import
    import ray
    import ray._private.node

    monkeypatch.setattr(ray, "init", Mock())
    monkeypatch.setattr(ray, "shutdown", Mock())
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    return ray


def does_nothing(self):
    pass


@pytest.mark.parametrize("change", ["newer", "older", "renamed", "uncalled", "emptied"])
def test_a_ray_that_has_changed_is_refused_before_it_starts(ray, monkeypatch, change):
    node = ray._private.node.Node
    match change:
        case "newer" | "older":
            monkeypatch.setattr(ray, "__version__", "3.0.0.dev0" if change == "newer" else "2.9.1")
        case "renamed":
            monkeypatch.delattr(node, "start_api_server")
        case "uncalled":
            monkeypatch.setattr(node, "start_head_processes", does_nothing)
        case "emptied":
            monkeypatch.setattr(node, "start_api_server", does_nothing)
    with pytest.raises(InputError, match=r"metadata.*pip install 'ray>="), connected():
        pass
    ray.init.assert_not_called()


def test_a_start_that_never_met_the_patch_is_shut_down(ray):
    with pytest.raises(InputError, match="metadata"), connected():
        pass
    ray.shutdown.assert_called_once()


def test_a_cluster_of_ones_own_needs_no_patch(ray, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "auto")
    monkeypatch.setattr(ray, "__version__", "3.0.0")
    with connected():
        assert ray.init.call_args.args == ("auto",)


def test_the_package_asks_for_the_releases_that_are_accepted():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    low, high = (".".join(map(str, each)) for each in RELEASES)
    assert project["optional-dependencies"]["ray"] == [f"ray>={low},<{high}"]
