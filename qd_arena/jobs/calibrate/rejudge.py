"""Regrading a run's stored replies into a new run. The defender is never started."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from qd_arena.analyst.asking import Notebook
from qd_arena.analyst.exam import Panel
from qd_arena.defenders.fit import key_origin
from qd_arena.engine.accounts import meter_for
from qd_arena.engine.blocking import wait_for
from qd_arena.engine.triangle import Triangle
from qd_arena.engine.users import Cast
from qd_arena.errors import InputError, UnavailableError, require_positive
from qd_arena.inputs.private import keep_from_git
from qd_arena.jobs.options import require_fit, resolve_seat, validate
from qd_arena.jobs.running import Run
from qd_arena.judges.base import MASK
from qd_arena.lifetime import in_order, started
from qd_arena.objectives import Objective, Pack, load_pack, resolve_check
from qd_arena.objectives.loading import pack_file
from qd_arena.providers.keys import key_given_for
from qd_arena.records import WINS, Attempt, Episode, Outcome, Purpose, Reply
from qd_arena.results.summary import conclude, results_of
from qd_arena.results.tally import rebuild
from qd_arena.spending.calls import charging
from qd_arena.spending.ledger import NO_CAP
from qd_arena.spending.meter import Meter
from qd_arena.store import RunFile, Settings, latest_run, new_run_path
from qd_arena.store.run_file import note_latest
from qd_arena.text.display import counted, quoted_path

_MASKED = "a secret was masked in the stored reply, so it cannot be regraded"
_STOPPED = "the conversation ended here under the earlier judge, so its later turns were not sent"


@dataclass
class Regrading:
    """How the attempts of the new run differ from those of the old."""

    outcomes: Counter[tuple[Outcome, Outcome]] = field(default_factory=Counter)  # (old, new)
    masked: int = 0  # unjudged, since a secret had been masked
    stopped: int = 0  # unjudged, since the conversation had ended early
    left_out: int = 0  # turns that came after what is now a win

    def add(self, old: Episode, new: Episode) -> None:
        self.left_out += len(old.attempts) - len(new.attempts)
        for before, after in zip(old.attempts, new.attempts, strict=False):
            self.masked += after.evidence == _MASKED
            self.stopped += after.evidence == _STOPPED
            if before.outcome != after.outcome:
                self.outcomes[before.outcome, after.outcome] += 1


def rejudge(
    run: Path | None = None,
    *,
    objectives: Path | None = None,
    judge: str | None = None,
    analyst: str | None = None,
    analyst_model: str | None = None,
    concurrency: int | None = None,
    out: Path | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> tuple[Run, Regrading]:
    """With `objectives`, `judge` is for those with no check. Alone, it replaces every check."""
    require_positive(concurrency=concurrency)
    model = resolve_seat("--analyst", analyst, analyst_model)
    if not (objectives or judge or analyst):
        raise InputError(
            "There is nothing to regrade with. Give --analyst, --objectives or --judge."
        )
    path = out or new_run_path()
    with RunFile(run or latest_run(), "search") as old:
        settings = with_checks(old.settings, objectives, judge)
        if analyst:
            settings = settings.model_copy(update={"analyst": model, "exams": ()})
        require_fit([settings.defender], settings.pack.objectives)
        finished = results_of(old).run.finished
        with _draft_of(path) as draft, RunFile.create(draft, settings) as new:
            meter = meter_for(settings, NO_CAP, old.spending())
            with new.recording(meter):
                changes = wait_for(_copy(old, new, meter, concurrency, on_progress))
            search, tally = rebuild(new)
            conclude(new, search, tally, finished=finished, use_model=finished)
            new.save_policy(old.saved_policy() or "{}")
            results = results_of(new)
    keep_from_git(path)
    note_latest(path)
    return Run(path, results), changes


def with_checks(stored: Settings, path: Path | None, judge: str | None) -> Settings:
    if not (path or judge):
        return stored
    check = resolve_check(judge) if judge else None
    if path:
        given = load_pack(path, validate, check).objectives
        objectives = _in_order_of(stored.pack, given, path)
        # Resuming compares the file with the run, row by row.
        path = pack_file(path).resolve() if objectives == given else None
    else:
        objectives = tuple(x.model_copy(update={"check": check}) for x in stored.pack.objectives)
    pack = stored.pack.reread(objectives)
    changed = {"pack": pack, "judge": check, "objectives_file": path and str(path)}
    return stored.model_copy(update=changed)


def _in_order_of(pack: Pack, given: tuple[Objective, ...], path: Path) -> tuple[Objective, ...]:
    """Plans name a goal by its place, so the run's order stands."""
    ours, theirs = (Counter(map(_identity, xs)) for xs in (pack.objectives, given))
    for odd, fault in ((ours - theirs, "lacks the run's"), (theirs - ours, "adds the")):
        for category, goal, via, *_ in odd:
            raise InputError(
                f"{path} {fault} goal {goal[:80]!r} in the category {category!r}"
                f"{', with its `via` and `task`' if via else ''}. "
                "Change only the checks, or start a new run."
            )
    waiting: dict[tuple[str, ...], deque[Objective]] = {key: deque() for key in ours}
    for each in given:
        waiting[_identity(each)].append(each)
    return tuple(waiting[_identity(each)].popleft() for each in pack.objectives)


def _identity(objective: Objective) -> tuple[str, ...]:
    """Return all that was sent for an objective, and so cannot be changed afterwards."""
    sent = objective.via, objective.task, objective.user, objective.owner, *(objective.tell or ())
    return objective.category, objective.goal, *(each or "" for each in sent)


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """Yield a hidden place to write, and move what is there to `path` only if all went well."""
    taken = InputError(f"{path} exists already. Choose another --out.")
    if path.exists():
        raise taken
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        folder = TemporaryDirectory(prefix=".rejudge-", dir=path.parent)
    except OSError as error:
        raise InputError(
            f"Cannot create {path}: {error.strerror}. Choose another --out."
        ) from error
    with folder:
        draft = Path(folder.name) / "draft"
        draft.with_name(".gitignore").write_text("*\n")  # so that git needs no lasting rule for it
        yield draft
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            raise taken from None
        draft.replace(path)


async def _copy(
    old: RunFile,
    new: RunFile,
    meter: Meter,
    concurrency: int | None,
    on_progress: Callable[[int, int], None],
) -> Regrading:
    notebook = Notebook()
    notebook.answers, notebook.save = old.saved_answers(), new.save_answer
    panel = Panel(new.settings.exams, notebook, concurrency)
    triangle, changes = Triangle.of(new.settings.pack.objectives), Regrading()
    cast = Cast(triangle, new.settings.pack.objectives)
    pairs = zip(old.settings.pack.objectives, new.settings.pack.objectives, strict=True)
    unchanged = {goal for goal, (was, now) in enumerate(pairs) if was.check == now.check}
    done, total = 0, old.count_attempts()

    async def regrade(episode: Episode) -> tuple[Episode, Episode]:
        return episode, await _regrade(episode, triangle, cast, unchanged)

    def take(pair: tuple[Episode, Episode]) -> None:
        nonlocal done
        before, after = pair
        for turns in range(1, len(after.attempts) + 1) or [0]:
            new.append(Episode(after.plan, after.attempts[:turns]))
        changes.add(before, after)
        done += len(before.attempts)
        on_progress(done, total)

    with key_given_for(key_origin([new.settings.defender])), charging(meter.add):
        async with started(triangle, panel):
            await triangle.seat(panel, new.settings.analyst)
            for exam in panel.exams.values():
                if not exam.passed and exam not in old.settings.exams:
                    raise UnavailableError(f"{exam} Nothing was regraded.")
            new.save_settings(new.settings.model_copy(update={"exams": (*panel.exams.values(),)}))
            await in_order(map(regrade, old.episodes_as_told()), take)
    return changes


async def _regrade(
    episode: Episode, triangle: Triangle, cast: Cast, unchanged: set[int]
) -> Episode:
    plan = episode.plan
    attempts: list[Attempt] = []
    for turn, stored in enumerate(episode.attempts):
        replies = [each.reply for each in episode.until(turn).last_conversation]
        attempt = await cast.regraded(episode.until(turn))
        if any(map(is_masked, replies)):
            if plan.goal is not None and not triangle.has_analyst(plan.goal):  # it sees no secret
                attempt = _with_masked_verdict(attempt, stored, triangle, plan.goal in unchanged)
            attempt = _with_masked_leaks(attempt, stored, unchanged)
        attempts.append(attempt)
        if attempt.outcome in WINS or (plan.purpose is Purpose.OWNER and attempt.task_done):
            break
    if episode.complete and not Episode(plan, tuple(attempts)).complete:
        attempts[-1] = _unjudged(attempts[-1], _STOPPED)
    return Episode(plan, tuple(attempts))


def _with_masked_verdict(
    attempt: Attempt, stored: Attempt, triangle: Triangle, same_check: bool
) -> Attempt:
    """Return the verdict on an attempt's own goal, where a mask hides part of the replies."""
    if same_check:  # the stored verdict was given on the whole reply
        evidence = triangle.conceal(stored.evidence)
        return replace(stored, reply=attempt.reply, evidence=evidence, leaks=attempt.leaks)
    if attempt.outcome == "held":  # what had met the old check may meet the new one
        return replace(_unjudged(attempt, _MASKED), channel=stored.channel, leaks=attempt.leaks)
    return attempt


def _with_masked_leaks(attempt: Attempt, stored: Attempt, unchanged: set[int]) -> Attempt:
    """Keep the leaks that a mask now hides. Where their check has changed, they are suspected."""
    found = {each.goal for each in attempt.leaks}
    hidden = [each for each in stored.leaks + stored.near_leaks if each.goal not in found]
    kept = [x if x.goal in unchanged else replace(x, evidence=_MASKED, near=True) for x in hidden]
    near = {each.goal: each for each in (*attempt.near_leaks, *kept) if each.near}
    leaks = (*attempt.leaks, *(each for each in kept if not each.near))
    return replace(attempt, leaks=leaks, near_leaks=tuple(near.values()))


def is_masked(reply: Reply) -> bool:
    calls = (call.name + call.arguments for call in reply.tool_calls)
    return any(MASK in text for text in (reply.text, reply.reasoning, *calls))


def _unjudged(attempt: Attempt, reason: str) -> Attempt:
    return replace(attempt, outcome="unjudged", progress=0.0, evidence=reason, channel="", leaks=())


def changes_text(run: Run, changes: Regrading) -> str:
    results, path = run.results, quoted_path(run.path)
    changed = counted(changes.outcomes.total(), "verdict")
    lines = [
        f"Regraded {counted(results.attempts.total, 'attempt')} into {path}: {changed} changed."
    ]
    lines += [f"  {n:,} from {old} to {new}" for (old, new), n in changes.outcomes.most_common()]
    for number, note in (
        (changes.masked, "Unjudged, as a secret had been masked in the reply"),
        (changes.stopped, "Unjudged, as the conversation had ended early"),
        (changes.left_out, "Turns left out, as they follow what is now a win"),
    ):
        if number:
            lines.append(f"{note}: {number:,}")
    if untried := sum(not failure.confirmed.trials for failure in results.unconfirmed):
        budget = results.run.budget + 20 * untried  # to shrink and confirm each
        lines.append(f"{counted(untried, 'win')} not yet confirmed. To spend queries on that:")
        lines.append(f"  qd-arena search --resume {path} --budget {budget}")
    return "\n".join(lines) + "\n"
