"""What summaries and errors say about spending."""

from __future__ import annotations

from qd_arena.spending.ledger import Spending


def used(spending: Spending | None) -> str:
    """Return the tokens and their cost, or nothing if no model was called."""
    if spending is None or not spending.tokens:
        return ""
    text = f"{spending.tokens_in:,} tokens in, {spending.tokens_out:,} out{_doubt(spending)}"
    return f"{text}, costing {_amount(spending.cost)}" if spending.cost else text


def cap_notice(spending: Spending) -> str:
    """Return the sentence that says which cap stopped a run."""
    if _is_out_of_tokens(spending):
        cap, spent = f"--max-tokens {spending.max_tokens}", f"{spending.tokens:,} tokens"
    else:
        cap, spent = f"--max-cost {_amount(spending.max_cost)}", _amount(spending.cost)
    marked = ", by estimate" if spending.estimated else ""
    return f"The cap on spending was reached ({cap}, with {spent} spent{marked})."


def higher_cap(spending: Spending | None) -> str:
    """Return the options that double each cap that was reached, each after a space."""
    if spending is None or not spending.capped:
        return ""
    options = ""
    if spending.max_tokens and _is_out_of_tokens(spending):
        options += f" --max-tokens {_doubled(spending.max_tokens, spending.tokens):.0f}"
    if spending.max_cost and (not options or (spending.cost or 0) >= spending.max_cost):
        options += f" --max-cost {_amount(_doubled(spending.max_cost, spending.cost or 0))}"
    return options


def _doubled(cap: float, spent: float) -> float:
    """A cap may have been set far below what was spent already."""
    return 2 * cap if spent < 1.5 * cap else 2 * spent


def _is_out_of_tokens(spending: Spending) -> bool:
    return spending.max_tokens is not None and spending.tokens >= spending.max_tokens


def _doubt(spending: Spending) -> str:
    if spending.estimated == spending.tokens:
        return " (estimated)"
    return f" ({spending.estimated:,} estimated)" if spending.estimated else ""


def _amount(amount: float | None) -> str:
    """Money has two decimals, and a small amount as many as four digits need."""
    amount = amount or 0.0
    if amount >= 1:
        return f"{amount:.2f}"
    whole, _, decimals = f"{float(f'{amount:.4g}'):.12f}".rstrip("0").partition(".")
    return f"{whole}.{decimals:0<2}"
