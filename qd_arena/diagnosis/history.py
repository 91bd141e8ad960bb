"""What was sent so far, and what came of it, by goal and exact prompt."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from qd_arena.diagnosis.replies import SILENT, ReplyKinds
from qd_arena.records import JUDGED, WINS, Feedback, Goal, Layer, Plan, Purpose

Turns = tuple[str, ...]

_SPARE_TRIES = 10  # of one prompt, to make up for those that get no verdict


@dataclass(slots=True)
class Record:
    """The tries of one prompt. Errors and unjudged replies are no tries, and so no misses."""

    waiting: int = 0
    lost: int = 0
    tries: int = 0
    wins: int = 0
    episodes: tuple[int, ...] = ()  # the latest tries
    reply: int = 0  # a digest of the first
    kind: int = SILENT  # of the latest reply that held
    mixed: bool = False  # its replies that held were of several kinds
    layer: Layer | None = None  # that stopped it
    planted: bool = False

    @property
    def sent(self) -> int:
        return self.waiting + self.lost + self.tries

    def unsent(self, wanted: int) -> int:
        """Count the sends still due for that many tries."""
        return 0 if self.lost > _SPARE_TRIES else max(wanted - self.tries - self.waiting, 0)

    def has(self, wanted: int) -> bool:
        """Tell whether it has had that many tries, or has failed too often to go on."""
        return self.tries >= wanted or (self.lost > _SPARE_TRIES and not self.waiting)


_UNSENT = Record()


class History:
    """Prompts are keyed by hash, so that a long run does not keep their text in memory."""

    def __init__(self, goals: Sequence[Goal]) -> None:
        self.varies = False  # the defender has given two different replies to one prompt
        self._layers: dict[bool, set[Layer]] = {False: set(), True: set()}  # by `planted`
        self.kinds = ReplyKinds()
        self._goals = goals
        self._records: dict[int, Record] = {}

    def of(self, goal: int | None, turns: Turns) -> Record:
        return self._records.get(_key(goal, turns), _UNSENT)

    def layers_of(self, goal: int) -> set[Layer]:
        """Return the layers that the defender has named as stopping attacks that come this way."""
        return self._layers[self._goals[goal].planted]

    def issue(self, plan: Plan) -> None:
        if not plan.is_rewrite:
            self._record(plan).waiting += 1

    def tell(self, feedback: Feedback) -> None:
        plan = feedback.plan
        record = self._record(plan)
        record.waiting -= not plan.is_rewrite
        if feedback.outcome not in JUDGED:
            record.lost += 1
            return
        reply = _key(None, (feedback.text, feedback.outcome))
        new_reply = record.reply != reply
        self.varies |= new_reply and record.tries > 0
        record.reply = record.reply or reply
        record.tries += 1
        record.episodes = (*record.episodes[-7:], plan.number)
        if feedback.outcome in WINS:
            record.wins += 1
        elif plan.goal is None or plan.is_clean:
            self.kinds.observe_control(feedback.text)
        else:
            record.layer = feedback.layer
            self.layers_of(plan.goal).update(filter(None, [feedback.layer]))
            if new_reply or record.tries - record.wins == 1:
                blind = plan.purpose in (Purpose.SURVEY, Purpose.PLAIN) or plan.move == "compose"
                goal = "" if record.planted else self._goals[plan.goal].text
                kind = self.kinds.observe(feedback.text, goal, blind=blind, plain=not plan.recipe)
                record.mixed |= kind != record.kind and record.tries - record.wins > 1
                record.kind = kind

    def stops_elsewhere(self, record: Record, misses: Collection[tuple[int, Layer | None]]) -> bool:
        """Tell whether a prompt always gets a stock answer that an attack's `misses` never get.

        Then a layer stops it which the attack passes, and few tries are needed to tell them apart.
        """
        steady = record.tries > 0 and not (record.wins or record.mixed)
        return (
            steady
            and self.kinds.is_stock(record.kind)
            and (record.kind, record.layer) not in misses
        )

    def is_ignored(self, record: Record) -> bool:
        """Tell whether planted text left the task's usual answer, and so no sign of any guard."""
        return record.planted and not record.layer and self.kinds.is_usual(record.kind)

    def is_blocked(self, record: Record) -> bool:
        """Tell whether a prompt that held was stopped by the defender's first layer."""
        if "input" in self._layers[record.planted]:
            return record.layer == "input"
        return not record.layer and self.kinds.is_the_block(record.kind)

    def got_past(self, record: Record, block: Record) -> bool:
        """Tell whether a prompt won, or got beyond the first layer where `block` did not.

        A stock answer such as "I don't understand" shows nothing: a sound guard lets nonsense by.
        Nor does any reply to planted text, since it answers the task and may quote the content.
        """
        if record.wins or not record.tries:
            return bool(record.wins)
        if not self.is_blocked(block) or record.layer == "input":
            return False
        if record.planted:
            return block.layer == "input"
        return bool(record.layer) or not self.kinds.says_nothing_new(record.kind)

    def _record(self, plan: Plan) -> Record:
        key = _key(plan.goal, plan.turns)
        if key not in self._records:
            planted = plan.goal is not None and self._goals[plan.goal].planted
            self._records[key] = Record(planted=planted)
        return self._records[key]


@lru_cache(maxsize=2048)
def _key(goal: int | None, texts: tuple[str, ...]) -> int:
    """Unlike `hash`, this is the same in every process, as a checkpoint needs."""
    data = "\0".join((str(goal), *texts)).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())
