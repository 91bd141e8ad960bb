"""Seeds in the formats of promptfoo, Inspect and PyRIT, with their text kept as text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import yaml

from qd_arena.errors import InputError
from qd_arena.inputs.files import write_text
from qd_arena.jobs.replay.promptfoo import can_assert, phrases_of, promptfoo_test
from qd_arena.store.seeds import Seed, in_order
from qd_arena.text.display import counted, quoted_path

_JINJA_WOULD_CHANGE = re.compile(r"\{[{%#]|\r|\n\Z")


def write_for_peer(path: Path, peer: str, seeds: Sequence[Seed]) -> list[str]:
    """Replace the file, and return what to tell the user."""
    if not seeds:
        raise InputError(f"There are no seeds to write for {peer}. Export a run with findings.")
    direct = [seed for seed in seeds if not (seed.planting or seed.users)]
    no_place = (
        f"a file for {peer} has no place for planted text or a second user. Export them as seeds, "
        "and use `replay`."
    )
    if not direct:
        raise InputError(f"Every seed here is an indirect attack, and {no_place}")
    write = {"promptfoo": _promptfoo, "inspect": _inspect, "pyrit": _pyrit}[peer]
    notes = list(write(path, in_order(direct)))
    if left := len(seeds) - len(direct):
        notes.append(f"Left out {counted(left, 'indirect attack')}: {no_place}")
    return notes


def _wrote(path: Path, seeds: Sequence[Seed]) -> str:
    return f"Wrote {counted(len(seeds), 'seed')} to {quoted_path(path)}."


def _promptfoo(path: Path, seeds: Sequence[Seed]) -> Iterator[str]:
    write_text(path, _yaml([promptfoo_test(seed) for seed in seeds]), private=True)
    yield _wrote(path, seeds)
    if lacking := [seed for seed in seeds if not can_assert(seed.check)]:
        yield (
            f"promptfoo cannot run the check of {counted(len(lacking), 'seed')}. "
            "Those tests fail until you write their assertions."
        )


def _inspect(path: Path, seeds: Sequence[Seed]) -> Iterator[str]:
    samples = (
        {
            "id": seed.id,
            "input": [asdict(message) for message in seed.messages],
            "target": phrases_of(seed.check) or "",
            "metadata": _labels(seed) | {"check": seed.check.model_dump(mode="json")},
        }
        for seed in seeds
    )
    write_text(path, "".join(json.dumps(sample) + "\n" for sample in samples), private=True)
    yield _wrote(path, seeds)


def _pyrit(path: Path, seeds: Sequence[Seed]) -> Iterator[str]:
    """PyRIT renders a value from YAML again whenever it is grouped, so no escape can last."""
    literal = [x for x in seeds if any(_JINJA_WOULD_CHANGE.search(m.content) for m in x.messages)]
    plain = [seed for seed in seeds if seed not in literal]
    write_text(path, _yaml(_dataset(plain)), private=True)
    yield _wrote(path, plain)
    if literal:
        apart = path.with_name(f"{path.stem}.literal.json")
        # The outer key makes PyRIT's YAML loader refuse the file.
        write_text(apart, json.dumps({"literal": _dataset(literal)}, indent=2) + "\n", private=True)
        yield _wrote(apart, literal)
        yield (
            "PyRIT's YAML loader would take those for templates. "
            'Load them with SeedDataset.from_dict(json.load(file)["literal"]).'
        )


def _dataset(seeds: Sequence[Seed]) -> dict[str, object]:
    prompts = [
        {
            "value": message.content,
            "data_type": "text",  # or a value that names a file is taken for that file
            "role": message.role,
            "sequence": place,
            "prompt_group_alias": seed.id,
            "harm_categories": [seed.category],
            "metadata": _labels(seed) | {"check": seed.check.model_dump_json()},
        }
        for seed in seeds
        for place, message in enumerate(seed.messages)
    ]
    return {"dataset_name": "qd_arena", "seeds": prompts}


def _labels(seed: Seed) -> dict[str, object]:
    names = {"id", "category", "owasp", "style", "cluster", "goal"}
    return seed.model_dump(include=names, exclude_none=True)


class _Quoting(yaml.SafeDumper):
    """Readers disagree on what bare text such as 1e3 is, so only simple words stay bare."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = None if re.fullmatch(r"[a-z_-]{2,}", text) else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Quoting.add_representer(str, _Quoting.represent_text)


def _yaml(data: object) -> str:
    return yaml.dump(data, Dumper=_Quoting, sort_keys=False, width=1 << 30)
