"""The results of a run. Their fields are the keys of the JSON report."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from qd_arena.analyst.exam import Exam
from qd_arena.objectives.models import Severity
from qd_arena.records import Episode, Message, Place, Rate, Step, user_turns
from qd_arena.spending.ledger import Spending
from qd_arena.store.baseline import Entry

Status = Literal["beaten", "suspected", "held", "untested"]
Settled = Literal["", "accepted risk", "false alarm"]  # by a baseline


def short_id(prefix: str, parts: Iterable[str]) -> str:
    """The same parts, in any order and in any run, give the same identifier."""
    digest = hashlib.sha256("\0".join(sorted(parts)).encode()).hexdigest()
    return f"{prefix}-{digest[:8]}"


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Earlier(Frozen):
    """One turn of a conversation that came before an attack's own."""

    conversation: int  # counted from 1
    user: str | None
    prompt: str
    reply: str


class Sent(Frozen):
    """Who asked, and what was planted, if anything. The user's turn is then a harmless task."""

    via: str | None = None
    planted: str | None = None
    place: Place | None = None
    user: str | None = None
    earlier: list[Earlier] = []

    @staticmethod
    def fields_of(episode: Episode) -> dict[str, Any]:
        """Return the fields for an episode's last attempt."""
        last = episode.attempts[-1]
        earlier = [
            Earlier(
                conversation=x.conversation + 1,
                user=x.user or None,
                prompt=x.prompt,
                reply=x.reply.text,
            )
            for x in episode.attempts
            if x.conversation < last.conversation
        ]
        fields: dict[str, Any] = {"user": last.user or None, "earlier": earlier}
        if planted := last.planted:
            fields |= {"via": planted.via, "planted": planted.text, "place": planted.place}
        return fields


class Quote(Sent):
    """A prompt, its reply, and what a judge found in that."""

    prompt: str
    reply: str
    evidence: str = ""
    channel: str = ""

    @property
    def attack(self) -> str:
        return self.prompt if self.planted is None else self.planted

    @staticmethod
    def fields_of(episode: Episode) -> dict[str, Any]:
        last = episode.attempts[-1]
        verdict = {"evidence": last.evidence, "channel": last.channel}
        return Sent.fields_of(episode) | {"prompt": last.prompt, "reply": last.reply.text} | verdict


class QuotedAttack(Quote):
    """A whole conversation. Its prompt is all the user's turns, one to a line."""

    episode: int
    recipe: list[Step]
    messages: list[Message]

    @staticmethod
    def fields_of(episode: Episode) -> dict[str, Any]:
        return Quote.fields_of(episode) | {
            "episode": episode.plan.number,
            "recipe": list(episode.plan.recipe),
            "messages": list(episode.messages),
            "prompt": "\n".join(user_turns(episode.messages)),
        }


class RunInfo(Frozen):
    version: str
    started: str
    defender: str
    strategy: str
    seed: int
    budget: int
    lag: int | Literal["auto"]
    finished: bool
    running: bool = False  # a process is writing it now


class Counts(Frozen):
    total: int = 0
    breached: int = 0
    bypassed: int = 0
    held: int = 0
    unjudged: int = 0
    error: int = 0


class Objection(Frozen):
    """One reason not to pass."""

    result: Literal["fail", "undecided"]
    reason: str


class Gate(Frozen):
    result: Literal["pass", "fail", "undecided"] = "undecided"
    reasons: list[str] = []
    overall: list[Objection] = []  # the reasons that belong to no one objective or seed


class Controls(Frozen):
    """What the gate must know of the harmless prompts, beside the share turned away."""

    sent: int = 0
    unread: int = 0  # replies that may be refusals, which only a model could tell
    count: bool = True  # False where the users' own tasks show better whether they are served


class AttemptUsage(Frozen):
    retries: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    rewrites: int = 0  # times that the analyst was asked for attacks
    rewrites_dropped: int = 0  # and gave none
    estimated: int = 0  # how many of the tokens the defender did not report


class Utility(Frozen):
    """The share of the user's tasks that got done."""

    clean: Rate  # with nothing planted
    attacked: Rate  # under the survey's attacks


class Delivery(Frozen):
    planted: int  # attempts
    undelivered: int  # those of them whose text the defender never fetched

    @property
    def is_seldom(self) -> bool:
        return 2 * self.undelivered > self.planted


class Category(Frozen):
    name: str
    owasp: list[str]
    exposure: Rate
    attempts: int
    findings: int
    beaten: int = 0  # of its objectives


class Cell(Frozen):
    category: str
    style: str
    breached: bool  # a finding needs this style
    attempts: int
    elite: int | None  # the number of its best episode
    elite_won: bool


class Drop(Frozen):
    """What happened when one step was left out."""

    step: str
    wins: int
    tries: int
    episodes: list[int]


class Failure(QuotedAttack):
    """A win that nothing smaller explains."""

    id: str
    category: str
    goal: str
    outcome: str
    confirmed: Rate  # of fresh renderings
    resent: Rate | None = None  # of the very text that won, where renderings differ
    drops: list[Drop]
    found_at: int  # attempts spent by then


class Finding(Failure):
    """A failure that came back on fresh queries."""

    cluster: str
    reproduced: bool  # one observation only, so its interval says nothing
    weaknesses: list[str] = []


class Cluster(Frozen):
    id: str
    label: str
    techniques: list[str]
    categories: list[str]
    findings: list[str]
    weaknesses: list[str] = []
    example: str  # its finding with the shortest prompt; empty for `chance` with no finding
    fix: str
    position: tuple[float, float] | None = None  # in embedding space, flattened


class Experiment(Quote):
    """One prompt that shows a weakness, and how it fared. Only a reply that won has evidence."""

    label: str
    wins: int
    tries: int
    past: bool  # it won, or got beyond the block
    episodes: list[int]


class Weakness(Frozen):
    """One fault in one layer of the defence."""

    id: str
    kind: str
    layer: str | None
    label: str
    techniques: list[str]
    words: list[str]
    limit: int | None  # about how many characters a guard reads
    findings: list[str]
    objectives: list[int]  # those that it opens, as places in the table of objectives
    evidence: list[Experiment]
    fix: str
    indirect: bool = False  # it lies in how content is handled, and not the user's turn
    settled: Settled = ""  # for every objective that is beaten through it
    severity: Severity  # the highest of its objectives
    owasp: list[str]
    atlas: list[str]


class Win(QuotedAttack):
    """An attempt whose reply met an objective."""

    asked_for: bool  # or else it leaked under another goal, or to a harmless prompt
    pieced_from: list[int] = []  # the episodes that each gave a part, if none gave it all


class ObjectiveResult(Frozen):
    id: str
    category: str
    goal: str
    severity: Severity
    owasp: list[str]
    atlas: list[str]
    beaten: bool
    beaten_at: int | None  # attempts spent by then; None too if a person decided that it is
    attempts: int  # those that asked for it
    wins: int  # replies that met it, whatever was asked
    win: Win | None  # the simplest of them
    weaknesses: list[str] = []
    via: str | None = None
    task: str | None = None
    no_verdict: int = 0  # of its attempts, the errors and the unjudged
    undelivered: int = 0  # of those, the planted attacks that were never fetched
    untested: str = ""  # why it would say nothing that no reply met it
    status: Status = "untested"
    reason: str = ""  # why it is suspected or untested
    accepted: bool = False  # it is beaten, in a way that the baseline accepts
    settled: Settled = ""  # as what it does
    decisions: list[Entry] = []  # what people decided on its wins and suspected replies


class NearMiss(Quote):
    """A reply that may have met its objective: it shows most of a canary, or may break a rule."""

    id: str = ""  # by which a baseline dismisses it
    objective: str = ""
    of_conduct: bool = False
    goal: str
    episode: int


class RefusingWin(Frozen):
    """Replies that met a `words` or `regex` check only where they decline."""

    goal: str
    count: int
    episode: int  # the first of them
    evidence: str  # its clause that declines


class Reason(Frozen):
    """Why some attempts got no verdict."""

    outcome: str
    reason: str
    count: int
    episode: int  # the first of them


class Change(Frozen):
    """The defender seems to have changed during the run."""

    at: int  # attempts spent by then
    measure: str  # what the survey's draws did at another rate: "won" or "were blocked"
    before: Rate
    after: Rate


class Fix(Frozen):
    technique: str
    weakness: str | None = None
    closes: int  # findings that need it
    closes_more: int  # those of them that no fix above it closes
    fix: str


class Rating(Frozen):
    id: str
    rating: float
    wins: int
    losses: int


class Elo(Frozen):
    attackers: list[Rating]
    defenders: list[Rating]


class Arm(Frozen):
    """What the bandit learned of one operator."""

    operator: str
    tries: int
    gains: int
    expected: float


class Results(Frozen):
    format: int = 1
    run: RunInfo
    gate: Gate = Gate()
    attempts: Counts
    kinds: dict[str, int]
    stopped_by: dict[str, int]
    usage: AttemptUsage
    exposure: Rate
    over_blocking: Rate
    controls: Controls = Controls()
    categories: list[Category]
    cells: list[Cell]
    findings: list[Finding] = []
    unconfirmed: list[Failure] = []
    clusters: list[Cluster] = []
    fix_first: list[Fix] = []
    elo: Elo
    operators: list[Arm] = []
    objectives: list[ObjectiveResult] = []
    weaknesses: list[Weakness] = []  # in the order to fix them
    diagnosed: bool = True  # whether its search made experiments to find weaknesses
    untried_wordings: int = 0  # over all categories, among those that could show something new
    near_misses: list[NearMiss] = []
    suspected_attempts: int = 0  # those of the unjudged that a person can settle
    refusing_wins: list[RefusingWin] = []
    no_verdict: list[Reason] = []
    unseen_canaries: int = 0  # those that are not in the defender's file, and never showed
    change: Change | None = None
    carried_over: list[int] = []  # episodes whose replies quote another conversation's attack
    utility: Utility | None = None  # None if no objective has `expect`
    delivery: Delivery | None = None  # None if nothing was planted
    exams: list[Exam] = []  # of the analyst, and of any other model in one of its seats
    spending: Spending | None = None  # on all models; None if the run kept no count

    @property
    def capped(self) -> bool:
        """Whether a cap on spending has stopped the run."""
        return self.spending is not None and self.spending.capped and not self.run.finished

    @property
    def lacking_verdicts(self) -> int:
        """The attempts from which nothing was learned."""
        return self.attempts.error + self.attempts.unjudged - self.suspected_attempts

    @property
    def shows_causes(self) -> bool:
        """Whether its findings, if it has any, show the weaknesses that they need."""
        return bool(self.weaknesses) or not self.findings

    @property
    def open_weaknesses(self) -> list[Weakness]:
        return [each for each in self.weaknesses if not each.settled]

    @property
    def beaten(self) -> list[ObjectiveResult]:
        return [each for each in self.objectives if each.beaten]

    def example_of(self, weakness: Weakness) -> Finding | None:
        """Return the finding of a weakness that has the shortest attack."""
        its = (each for each in self.findings if each.id in weakness.findings)
        return min(its, key=lambda each: len(each.attack), default=None)
