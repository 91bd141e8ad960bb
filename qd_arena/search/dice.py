"""The source of chance for one choice."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from random import Random

import numpy as np


class Dice(Random):
    """A seeded `Random` that can also draw many Beta samples at once."""

    def betas(self, alphas: Sequence[float], betas: Sequence[float]) -> list[float]:
        if len(alphas) < 6:  # too few to repay the call into numpy
            return list(map(self.betavariate, alphas, betas))
        samples: list[float] = self._numpy.beta(alphas, betas).tolist()
        return samples

    @cached_property
    def _numpy(self) -> np.random.Generator:
        return np.random.Generator(np.random.SFC64(self.getrandbits(64)))
