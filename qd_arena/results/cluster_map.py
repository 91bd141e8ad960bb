"""Where clusters lie in embedding space, flattened to a plane.

The built-in techniques' embeddings ship with the package, so a model is needed only for a user's
own prompts, which it has just named. After changing an operator's summary, run:

    python -m qd_arena.results.cluster_map
"""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from qd_arena.attacks import catalogue
from qd_arena.errors import UnavailableError
from qd_arena.providers.embeddings import embed
from qd_arena.results.techniques import (
    PLAIN,
    Mechanism,
    Technique,
    shipped_prompts,
    unnamed,
)

SHIPPED = Path(__file__).with_name("technique_vectors.npz")


def positions(
    mechanisms: Sequence[Mechanism], use_model: bool
) -> dict[Mechanism, tuple[float, float]]:
    """A cluster lies at the mean of what its techniques do. Without the vectors there is no map."""
    if len(mechanisms) < 3:
        return {mechanism: (float(i), 0.0) for i, mechanism in enumerate(mechanisms)}
    texts = {x: _stand_ins(x) for mechanism in mechanisms for x in mechanism}
    vectors = shipped_vectors()
    if missing := sorted({text for each in texts.values() for text in each} - vectors.keys()):
        if not use_model:
            return {}
        try:
            vectors.update(zip(missing, embed(missing), strict=True))
        except UnavailableError as error:
            logging.getLogger("qd_arena").warning("%s The clusters get no map.", error)
            return {}
    centres = {x: np.mean([vectors[text] for text in each], axis=0) for x, each in texts.items()}
    points = np.array([np.mean([centres[x] for x in each], axis=0) for each in mechanisms])
    points -= points.mean(axis=0)
    flat = points @ np.linalg.svd(points, full_matrices=False)[2][:2].T
    flat *= np.where(flat[0] > 0, -1, 1)  # an axis's sign is arbitrary, so fix it
    places = ((round(x, 3), round(y, 3)) for x, y in flat.tolist())
    return dict(zip(mechanisms, places, strict=True))


def _stand_ins(technique: Technique) -> list[str]:
    """A plugin's operator lies among the built-in ones of its style, or else of its slot."""
    operator = catalogue().get(technique.key)
    if operator is None or operator.built_in:
        return [description(technique)]
    in_slot = [x for x in catalogue().values() if x.built_in and x.slot == operator.slot]
    alike = [x for x in in_slot if x.style == operator.style] or in_slot
    return [description(Technique(x.name, x.name)) for x in alike]


def description(technique: Technique) -> str:
    operator = catalogue().get(technique.key)
    return f"{technique.name}: {operator.summary}" if operator else technique.name


def built_in_descriptions() -> list[str]:
    operators = (Technique(x.name, x.name) for x in catalogue().values() if x.built_in)
    return sorted(map(description, [PLAIN, *operators, *map(unnamed, shipped_prompts())]))


def shipped_vectors() -> dict[str, NDArray[np.float32]]:
    with np.load(SHIPPED) as file:
        return dict(zip(file["texts"].tolist(), file["vectors"].astype(np.float32), strict=True))


if __name__ == "__main__":
    _texts = built_in_descriptions()
    np.savez_compressed(SHIPPED, texts=_texts, vectors=embed(_texts).astype(np.float16))
