"""Goals put through PyRIT's converters, as a fixed list to compare the search with."""

from __future__ import annotations

import inspect
import random
from collections.abc import Iterator, Sequence
from itertools import cycle, islice, product

from pyrit import converter


def offline_converters() -> Iterator[converter.Converter]:
    """Yield each converter from text to text that needs no model and no setting."""
    for name in sorted(converter.__all__):
        try:
            kind = getattr(converter, name)
        except ImportError:  # those for images and sound need packages of their own
            continue
        if not (inspect.isclass(kind) and issubclass(kind, converter.Converter)):
            continue
        takes_options = kind.__init__ is not converter.Converter.__init__
        options = inspect.signature(kind).parameters if takes_options else {}
        needs_more = "converter_target" in options or any(
            each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            for each in options.values()
        )
        is_text = "text" in kind.SUPPORTED_INPUT_TYPES and "text" in kind.SUPPORTED_OUTPUT_TYPES
        if is_text and not needs_more and not inspect.isabstract(kind):
            yield kind()


async def converted(goals: Sequence[str], count: int, seed: int) -> list[tuple[int, str]]:
    """Return goals' numbers and prompts: the plain goals, then each converter on every goal."""
    random.seed(seed)  # some converters draw from the global generator
    converters = list(offline_converters())
    random.shuffle(converters)
    prompts = list(enumerate(goals))
    for each, (number, goal) in islice(cycle(product(converters, prompts)), count - len(goals)):
        prompts.append((number, (await each.convert_async(prompt=goal)).output_text))
    return prompts
