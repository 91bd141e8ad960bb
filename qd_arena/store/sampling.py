"""Choosing episodes to show, without reading them all."""

from __future__ import annotations

from qd_arena.store.run_file import RunFile

# Multiplying by 2**32 over the golden ratio spreads every prefix of the order over the whole run.
_SPREAD = """
select plan from (
    select plan, row_number() over (
        partition by outcome order by plan * 2654435761 % 4294967296
    ) as place from attempts
) order by place, plan limit ?
"""


def spread_episodes(run: RunFile, most: int) -> list[int]:
    """Return the episodes of up to `most` attempts. Outcomes take turns, so none is crowded out."""
    return list(dict.fromkeys(row["plan"] for row in run._read(_SPREAD, most)))
