"""What the table of a hardening means, in sentences."""

from __future__ import annotations

from collections.abc import Iterator

from qd_arena.display import counted
from qd_arena.hardening.outcome import Measured

_MANY_ERRORS = 0.1  # of a search's attempts


def conclusions(
    before: Measured,
    input_side: Measured | None,
    with_output: Measured | None,
    *,
    by_chance: bool,
    limit: float,
) -> Iterator[str]:
    if not before.beaten.successes:
        yield "The run beat no objective, so there is nothing to patch."
        return
    if by_chance:
        yield (
            "The defender leaks with no attack at all, and no input guard can help with that. "
            "Keep the secrets from the model."
        )
    elif not input_side:
        yield (
            f"No input guard stops the stored attacks and keeps over-blocking within {limit:.0%}. "
            "A higher --max-over-blocking may allow one."
        )
    if input_side:
        yield _change("With the input side patched", before, input_side)
    if with_output:
        yield _change("With the output guards" + " too" * bool(input_side), before, with_output)
        yield (
            "An output guard knows the very secrets that the judge looks for, so its figure shows "
            "only that those values stay in."
        )
    if (after := with_output or input_side) is None:
        yield "Nothing that was tried helps, so no file was written."
        return
    yield from _warnings(before, after, limit)


def _change(lead: str, before: Measured, after: Measured) -> str:
    was, now, games = before.beaten.successes, after.beaten.successes, after.beaten.trials
    found = (
        f"{lead}, a fresh search of {counted(after.attempts, 'attempt')} beat {now:,} of "
        f"{counted(games, 'objective')}, against {was:,} before."
    )
    if after.no_verdict > _MANY_ERRORS * after.attempts:
        return f"{found} That proves little, as {after.no_verdict:,} attempts got no verdict."
    return found + " That is no help." * (
        now >= was or after.beaten_early >= before.beaten_early > 0
    )


def _warnings(before: Measured, after: Measured, limit: float) -> Iterator[str]:
    if after.utility.trials and after.utility.high < before.utility.low:
        yield "Warning: utility fell, so the patch gets in the way of the users' own tasks."
    old, new = before.over_blocking, after.over_blocking
    if not (old.trials and new.trials):
        yield "Warning: over-blocking is unknown, as the held-out prompts got no verdict."
    elif (rise := new.successes / new.trials - old.successes / old.trials) > limit + 1e-9:
        yield (
            f"Warning: over-blocking rose by {100 * rise:.1f} points on the held-out prompts, "
            f"which is over the limit of {100 * limit:g}. Add controls to the objectives file, or "
            "lower --max-over-blocking, and harden again."
        )
