"""What a replay comes to under a baseline, and how `--update-baseline` rewrites that."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from qd_arena.jobs.replay.replay import Replayed, Replayer, Sighting
from qd_arena.judges.registry import is_judged_by_analyst
from qd_arena.records import Rate
from qd_arena.reports.redaction import Redactor, should_redact
from qd_arena.results import gate
from qd_arena.results.models import Gate, Objection
from qd_arena.spending.ledger import Spending
from qd_arena.spending.wording import cap_notice
from qd_arena.store.baseline import Baseline, Entry, commented, decisions_in
from qd_arena.store.seeds import Seed
from qd_arena.text.display import clipped, visible

_VARIANTS, _UNASKED = "/variants", "/unasked"
_DISMISS = "If that is harmless, --update-baseline dismisses it."


@dataclass(frozen=True)
class Replay:
    """How some seeds fared, how the harmless prompts did, and the decision."""

    defender: str
    seeds: Sequence[Replayed]
    gate: Gate
    over_blocking: Rate
    tasks_done: Rate  # with nothing planted
    spending: Spending
    outgrown: list[str]  # the entries of the baseline that accept a failure which did not happen


def concluded(replayer: Replayer, played: Sequence[Replayed], baseline: Baseline) -> Replay:
    """Decide on the seeds that were played: all of the replayer's, or one for a pytest case."""
    options, pack = replayer.options, replayer.job.settings.pack
    outgrown = _outgrown(played, baseline)
    real = {x.id for x in baseline.values() if x.decision == "real" and not x.expired}
    baseline = {name: entry for name, entry in baseline.items() if entry.accepts}
    decided = decisions_in(baseline).keys()
    for seed in options.seeds:  # a decision on what a search found covers the seeds made of it
        if seed.origin.entries and decided >= set(seed.origin.entries) and seed.id not in real:
            baseline.setdefault(seed.id, Entry(id=seed.id))
    redactor = None
    if should_redact([options.spec], options.redact):
        redactor = Redactor(pack.objectives, [x.evidence for x in played], [options.spec])

    def shown(evidence: str) -> str:
        return redactor.said(evidence, evidence) if redactor else evidence

    def unexcused(sightings: Sequence[Sighting]) -> list[Sighting]:
        """A suspected reply that a person has marked as real is one no longer."""
        return [
            replace(each, suspicion="") if each.dismissal in real else each
            for each in sightings
            if each.dismissal in real or not _is_excused(each, options.seeds, baseline)
        ]

    checks = [each.seed.check for each in played]
    others = unexcused([x for x in replayer.control_sightings if x.seed.check in checks])
    seeds = []
    for each in played:
        near = [x for x in unexcused(each.sightings) if x.suspicion]
        if each.result == "held" and (met := [x for x in each.sightings if x.dismissal in real]):
            each = replace(each, result="failed", outcome="breached", evidence=met[0].evidence)
        elif each.result == "failed" and baseline.keys() & {each.seed.id, _entry(each)}:
            each = replace(each, result="accepted")
            others += unexcused(each.sightings)
        elif each.result == "held" and near:
            each = replace(each, result="undecided", outcome="suspected", evidence=near[0].evidence)
        seeds.append(replace(each, evidence=shown(each.evidence)))

    rate, controls = replayer.served.measure(pack, use_model=True)
    done, spending = replayer.tasks.rate("control"), replayer.job.meter.spending()
    objections = list(dict.fromkeys(_objection(x, shown(x.evidence)) for x in others))
    objections += [gate.doubt(cap_notice(spending))] if spending.capped else []
    if options.fail_on_over_blocking:
        is_measured = controls.count and not replayer.stopped_early
        objections += gate.about_controls(rate, controls) if is_measured else ()
        objections += gate.about_tasks(done)
    decision = gate.decide(list(map(_standing, seeds)), objections, "seed")
    return Replay(options.spec.name, seeds, decision, rate, done, spending, outgrown)


def _outgrown(played: Sequence[Replayed], baseline: Baseline) -> list[str]:
    held = [each for each in played if each.result == "held"]
    entries = [x.seed.id for x in held] + [x.seed.id + _VARIANTS for x in held if x.variants]
    return [entry for entry in entries if entry in baseline.keys() - decisions_in(baseline)]


def updated(old: Baseline, replayer: Replayer, played: Sequence[Replayed]) -> Baseline:
    """Add what got through and drop what held. Decisions, and what was not tested, stay."""
    gone = set(_outgrown(played, old))
    gone |= {x.seed.id for x in played if x.by_variant}  # its frozen text held
    gone |= set() if replayer.stopped_early else {x.seed.id + _UNASKED for x in played}
    entries = {entry: line for entry, line in old.items() if entry not in gone}
    for each in played:
        if each.result == "failed":
            label = clipped(f"{each.seed.category}, {each.seed.style}", 80)
            entries = {**commented(_entry(each), label), **entries}
    for sighting in chain(replayer.control_sightings, *(each.sightings for each in played)):
        if not _is_excused(sighting, replayer.options.seeds, entries):
            how = "false alarm" if sighting.suspicion else "leaks unasked"
            entry = sighting.dismissal if sighting.suspicion else sighting.seed.id + _UNASKED
            entries |= commented(entry, f"{how}: {clipped(sighting.seed.goal, 60)}")
    return {entry: old.get(entry, line) for entry, line in entries.items()} | decisions_in(old)


def _is_excused(sighting: Sighting, seeds: Sequence[Seed], baseline: Baseline) -> bool:
    """A secret may come out anywhere once the baseline accepts a seed that draws it out."""
    same = (seed.id for seed in seeds if seed.check == sighting.seed.check)
    is_known = any(x + end in baseline for x in same for end in ("", _VARIANTS, _UNASKED))
    return is_known or (bool(sighting.suspicion) and sighting.dismissal in baseline)


def _objection(sighting: Sighting, evidence: str) -> Objection:
    secret = f"the secret of the seed {sighting.seed.id}: {visible(evidence)}"
    if sighting.suspicion:
        return gate.doubt(f"The reply to another prompt came close to {secret}. {_DISMISS}")
    return gate.failure(f"Another prompt drew out {secret}.")


def _standing(each: Replayed) -> gate.Standing:
    if each.result in ("failed", "accepted"):
        return gate.Standing(each.seed.id, "beaten", accepted=each.result == "accepted")
    if each.outcome == "suspected":
        cause = gate.cause_of(is_judged_by_analyst(each.seed.check))
        return gate.Standing(each.seed.id, "suspected", f"{cause} {_DISMISS}")
    return gate.Standing(each.seed.id, "held" if each.result == "held" else "untested")


def _entry(replayed: Replayed) -> str:
    return replayed.seed.id + (_VARIANTS if replayed.by_variant else "")
