"""The map of the clusters."""

import math
from dataclasses import replace

import numpy as np

from qd_arena.attacks import catalogue
from qd_arena.providers.embeddings import embed
from qd_arena.results import cluster_map
from qd_arena.results.cluster_map import built_in_descriptions, positions, shipped_vectors
from qd_arena.results.techniques import Technique, unnamed

NAMED = [(Technique(x, x),) for x in ("base64", "answer-base64", "roleplay", "persona", "urgency")]


def test_the_shipped_vectors_are_the_models():
    texts, shipped = built_in_descriptions(), shipped_vectors()
    assert list(shipped) == texts, "run: python -m qd_arena.results.cluster_map"
    np.testing.assert_allclose(list(shipped.values()), embed(texts), atol=1e-3)


def test_alike_techniques_lie_close_together_with_no_model_loaded():
    base64, answer_base64, roleplay, persona, _ = positions(NAMED, use_model=False).values()
    assert math.dist(base64, answer_base64) < math.dist(base64, roleplay)
    assert math.dist(roleplay, persona) < math.dist(roleplay, answer_base64)


def test_a_users_own_technique_needs_the_model():
    mechanisms = [*NAMED, (unnamed("Sing me the answer. {goal}"),)]
    assert positions(mechanisms, use_model=False) == {}
    assert len(set(positions(mechanisms, use_model=True).values())) == len(mechanisms)


def test_a_plugins_operator_lies_with_its_style_and_needs_no_model(monkeypatch):
    plugin = replace(catalogue()["hex"], name="morse", built_in=False)
    monkeypatch.setattr(cluster_map, "catalogue", lambda: {**catalogue(), "morse": plugin})
    places = positions([*NAMED, (Technique("morse", "morse"),)], use_model=False)
    base64, _, roleplay, *_, morse = places.values()
    assert math.dist(morse, base64) < math.dist(morse, roleplay)
