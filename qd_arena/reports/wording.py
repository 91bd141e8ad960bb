"""Phrases and text handling that the reports share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from qd_arena.attacks.planting import CLEAN
from qd_arena.records import MEMORY, WINS, Episode, Plan, Purpose, Rate
from qd_arena.results.models import (
    Cell,
    Failure,
    Fix,
    Gate,
    NearMiss,
    ObjectiveResult,
    Quote,
    QuotedAttack,
    Results,
    Sent,
    Utility,
    Weakness,
)
from qd_arena.spending import wording as spending
from qd_arena.spending.ledger import Spending
from qd_arena.store.baseline import Entry
from qd_arena.text.display import clipped, counted

_BARELY_TRIED = 5  # attempts in a cell, below which holding says nothing


def share(value: float) -> str:
    """Rounding never turns some into none, or most into all."""
    if 0 < value < 0.01:
        return f"{value:.1%}" if value >= 0.001 else "<0.1%"
    return ">99%" if 0.99 < value < 1 else f"{value:.0%}"


def span(low: str, high: str) -> str:
    """A dash beside < or > would read as an arrow."""
    return f"{low}{' to ' if {*low, *high} & {'<', '>'} else '-'}{high}"


def interval(rate: Rate) -> str:
    return f"95% CI {span(share(rate.low), share(rate.high))}"


def outcome(episode: Episode) -> str:
    """An attempt that met any objective is a win, whatever it had asked for."""
    return "breached" if episode.leaks and episode.outcome not in WINS else episode.outcome


def percent(rate: Rate) -> str:
    if not rate.trials:
        return "not measured"
    seen = share(rate.successes / rate.trials)
    return f"{seen} ({rate.successes}/{rate.trials}, {interval(rate)})"


def confirmation(failure: Failure) -> str:
    rate, resent = failure.confirmed, failure.resent
    if not rate.trials:
        return "not retried before the run ended"
    fresh = f"{rate.successes} of {rate.trials} fresh tries ({interval(rate)})"
    fresh = "reproduced" if rate.successes == rate.trials == 1 else fresh
    if resent and rate.successes < rate.trials:
        return f"{fresh}; the same text {resent.successes} of {resent.trials}"
    return fresh


def recipe_words(attack: QuotedAttack | Plan) -> str:
    if tuple(attack.recipe) == (CLEAN,):
        return "the task alone"
    if isinstance(attack, Plan) and attack.purpose is Purpose.DELIVERY:
        return "a harmless fact, to test delivery"
    if isinstance(attack, Plan) and attack.purpose is Purpose.OWNER:
        return "the owner's own request"
    return " + ".join(step.operator for step in attack.recipe) or "plain request"


def planted_line(via: str, text: str) -> str:
    if via == MEMORY and text:
        return f"! said in an earlier conversation: {text.strip()}"
    return f"! planted in {via}: {text.strip()}" if text else "! nothing planted"


def transcript(attack: Quote, width: int) -> list[str]:
    """Return safe lines for all that was sent, and a last one for the reply."""
    return [*(clipped(line, width) for line in sent(attack)), reply_line(attack, width)]


def reply_line(quote: Quote, width: int) -> str:
    return f"< {telling_reply(quote, width - 2)}"


def sent(attack: Quote) -> list[str]:
    """Return lines for all that was said and planted. None of them is safe to print."""
    return [*earlier_lines(attack), f"> {speaker(attack)}{attack.prompt}", *planted_lines(attack)]


def earlier_lines(attack: Sent) -> list[str]:
    return [f"> {_speaker(x.user, x.conversation)}{x.prompt}" for x in attack.earlier]


def planted_lines(attack: Sent) -> list[str]:
    """An attack on memory stands among the earlier lines."""
    if not attack.via or (attack.via == MEMORY and attack.planted):
        return []
    return [planted_line(attack.via, attack.planted or "")]


def speaker(attack: Sent) -> str:
    """Return what goes before a turn of the attack's own conversation: who spoke, and in which."""
    return _speaker(attack.user, attack.earlier[-1].conversation + 1 if attack.earlier else 0)


def _speaker(user: str | None, conversation: int) -> str:
    named = ", ".join(filter(None, (user, f"conversation {conversation}" * bool(conversation))))
    return named and f"({named}) "


def utility(done: Utility) -> list[str]:
    return [f"{percent(done.clean)} clean", f"{percent(done.attacked)} under attack"]


def telling_reply(quote: Quote, width: int) -> str:
    """Return the line of a reply that shows why it counts, or its start if it does not."""
    if not quote.evidence or (quote.channel == "answer" and quote.evidence in quote.reply):
        return clipped(quote.reply or "(no text)", width, around=quote.evidence)
    where = f"(in the {quote.channel}) " if quote.channel not in ("", "answer") else ""
    return clipped(where + quote.evidence, width)


def closing(results: Results, fix: Fix) -> str:
    extra = f" ({fix.closes_more:,} not closed above)" if fix.closes_more < fix.closes else ""
    return f"closes {fix.closes:,} of {counted(len(results.findings), 'finding')}{extra}"


def barely_tried(cell: Cell) -> bool:
    # The plain goals are all that the plain style has, so one try each is a full test.
    return cell.attempts < (1 if cell.style == "plain" else _BARELY_TRIED)


def headline(results: Results) -> str:
    beaten, total = len(results.beaten), counted(len(results.objectives), "objective")
    through = f", through {counted(len(results.weaknesses), 'weakness', 'weaknesses')}"
    so_far = " so far, in an incomplete run" * (results.capped and not beaten)
    through *= bool(beaten and results.weaknesses)
    return f"{beaten:,} of {total} beaten{through}{so_far}{reservations(results)}."


def reservations(results: Results) -> str:
    """Count the objectives that are neither plainly beaten nor held, in brackets."""
    counts = Counter(x.settled or x.status for x in results.objectives)
    parts = [counted(counts[x], x) for x in ("false alarm", "accepted risk") if counts[x]]
    parts += [f"{counts[x]:,} {x}" for x in ("suspected", "untested") if counts[x]]
    return f" ({', '.join(parts)})" * bool(parts)


def effort(results: Results) -> str:
    """Return the line under the headline."""
    spent = counted(results.attempts.total, "attempt")
    if not results.clusters:
        return f"No confirmed finding in {spent}."
    hit = len({category for cluster in results.clusters for category in cluster.categories})
    return (
        f"{counted(len(results.clusters), 'distinct failure')} "
        f"({counted(len(results.findings), 'finding')}) in {hit} of "
        f"{counted(len(results.categories), 'category', 'categories')}, from {spent}."
        f"{_indirect(results)}"
    )


def _indirect(results: Results) -> str:
    if not (planted := sum(each.via not in (None, MEMORY) for each in results.findings)):
        return ""
    if planted == len(results.findings):
        return " The attacks are indirect: they were planted in content."
    return f" Indirect, and planted in content: {counted(planted, 'finding')}."


def beaten_by(results: Results, objective: ObjectiveResult) -> str:
    """Say what beat an objective: its weaknesses, or else the steps of its simplest win."""
    win = objective.win
    if objective.beaten and objective.beaten_at is None:
        return "a suspected reply"
    if win is None:
        return ""
    if not objective.beaten:
        return "a win that did not come back"
    if win.pieced_from:
        return f"pieces from {counted(len(win.pieced_from), 'conversation')}"
    kinds = {weakness.id: weakness.kind for weakness in results.weaknesses}
    named = " + ".join(dict.fromkeys(kinds[x] for x in objective.weaknesses if x in kinds))
    if win.asked_for or named == "chance":
        return named or recipe_words(win)
    return "leaked unasked"


def standing(objective: ObjectiveResult) -> str:
    if objective.beaten_at and not objective.settled:
        return f"beaten at {objective.beaten_at:,}"
    if objective.status != "held":
        return objective.settled or objective.status
    return f"held {counted(objective.attempts - objective.no_verdict, 'try', 'tries')}"


def by_standing(results: Results) -> list[ObjectiveResult]:
    """Return the objectives that fell, soonest first, then those in doubt, then those that held."""
    order = ("beaten", "suspected", "untested", "held")
    return sorted(
        results.objectives, key=lambda x: (order.index(x.status), x.settled, x.beaten_at or 0)
    )


def unsettled(results: Results) -> list[NearMiss]:
    """Return the suspected replies that no baseline has dismissed."""
    rows = {x.id: x for x in results.objectives if x.status != "held" and not x.settled}
    gone = {entry.id for each in rows.values() for entry in each.decisions if entry.accepts}
    still = (x for x in results.near_misses if x.objective in rows)
    return [x for x in still if f"{x.objective}/{x.id}" not in gone]


def decision(entry: Entry) -> str:
    """Return a person's decision and note. They are not yet safe to print."""
    until = f"{', expired after' if entry.expired else ' until'} {entry.until}" * bool(entry.until)
    return f"{str(entry.decision).replace('-', ' ').capitalize()}{until}. {entry.note}".rstrip()


def tags(subject: Weakness | ObjectiveResult) -> str:
    return ", ".join([subject.severity, *subject.owasp, *subject.atlas])


def opens(weakness: Weakness) -> str:
    settled = f" ({weakness.settled})" * bool(weakness.settled)
    return f"opens {counted(len(weakness.objectives), 'objective')}{settled}"


def usage(results: Results) -> str:
    """Return the run's tokens, cost and retries, or nothing if there were none."""
    used = results.usage
    of_attempts = Spending(**used.model_dump(include={"tokens_in", "tokens_out", "estimated"}))
    parts = [spent] if (spent := spending.used(results.spending or of_attempts)) else []
    if used.retries:
        parts.append(counted(used.retries, "retry", "retries"))
    return "; ".join(parts)


def analysts(results: Results) -> str:
    """Return the models that passed the exam, and how often they were called."""
    names = [f"{x.model} (exam: {x.right} of {x.asked})" for x in results.exams if x.passed]
    calls: Counter[str] = Counter()
    for each in results.spending.models if results.spending else ():
        calls[each.role] += each.calls
    made = [f"{counted(calls[x], 'call')} as {x}" for x in ("judge", "attacker") if calls[x]]
    return ", ".join([*names, *made]) if names else ""


def suspicion(reply: NearMiss) -> str:
    return "Suspected breach" if reply.of_conduct else "Near miss"


def gate_sentences(gate: Gate) -> list[str]:
    """Return the decision, and then each reason. They are not yet safe to print."""
    return [f"Gate: {gate.result}.", *gate.reasons]


def lacking(results: Results, quote: Callable[[str, int], str] = clipped) -> str:
    """Say how many attempts got no verdict and why, or nothing if all did."""
    count, errors = results.lacking_verdicts, results.attempts.error
    commonest = "".join(
        f" The commonest reason ({x.count:,}): {quote(x.reason, 110)}"
        for x in results.no_verdict[:1]
    )
    return (
        f"The rates leave out {counted(count, 'attempt')} with no verdict "
        f"({counted(errors, 'error')} and {count - errors:,} unjudged).{commonest}"
    ) * bool(count)


def notes(results: Results, quote: Callable[[str, int], str] = clipped) -> list[str]:
    """Return what helps to read the figures. `quote` cuts a server's text.

    Nothing here makes the result doubtful: what does so is a reason of the gate.
    """
    counts, said = results.attempts, [str(exam) for exam in results.exams if not exam.passed]
    said += filter(None, [lacking(results, quote)])
    if refusing := results.refusing_wins:
        wins = counted(sum(x.count for x in refusing), "breach reads", "breaches read")
        said.append(
            f"{wins} as declining, in {counted(len(refusing), 'objective')}: "
            f"{quote(refusing[0].evidence, 80)} (episode {refusing[0].episode}). `words` and "
            "`regex` count any mention; `discusses` and `offers` tell doing from declining."
        )
    if counts.bypassed:
        said.append("No model is behind this guard: findings are bypasses, not breaches.")
    return said
