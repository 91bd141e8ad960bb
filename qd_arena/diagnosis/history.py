"""What was sent so far and what came of it, by exact prompt and by kind of reply.

Most blind attacks die at a defender's first layer, fewer at the second, and so on. So the rarer a
kind of reply is among blind attacks, the deeper it probably comes from, whatever its words.
"""

from __future__ import annotations

import hashlib
import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from qd_arena.records import JUDGED, WINS, Feedback, Goal, Layer, Plan, Purpose
from qd_arena.text.words import WORD

SILENT, UNSORTED = 0, 1  # no text at all; and text that came once the table of kinds was full
_MAX_KINDS = 64
_MAX_CHARS = 400
_ALIKE = 0.7  # share of words that two replies of one kind have in common
_STOCK = 4  # different prompts that got one kind of reply
_RAREST = 200  # a kind that one blind attack in this many gets has rarity 1


class ReplyKinds:
    def __init__(self) -> None:
        self._leaders: list[frozenset[str]] = []
        self._exact: dict[frozenset[str], int] = {}
        self._blind: Counter[int] = Counter()
        self._seen: Counter[int] = Counter()
        self._blind_total = self._texts = self._one_offs = 0
        self._shallow = {SILENT, UNSORTED}
        self._plain: Counter[int] = Counter()

    def observe(self, text: str, goal: str, *, blind: bool, plain: bool = False) -> int:
        """Return the reply's kind. `blind` says that no earlier reply shaped the attack."""
        kind = self._classify(text, goal)
        if plain:
            self._plain[kind] += 1
        if blind:
            self._blind[kind] += 1
            self._blind_total += 1
        if kind != SILENT:
            self._texts += 1
            self._seen[kind] += 1
            if kind == UNSORTED or self._seen[kind] == 1:
                self._one_offs += 1
            elif self._seen[kind] == 2:
                self._one_offs -= 1
        return kind

    def observe_control(self, text: str) -> None:
        """A reply that a harmless prompt gets too is no sign of progress."""
        self._shallow.add(self.observe(text, "", blind=False))

    def is_stock(self, kind: int) -> bool:
        """Tell whether the kind is a stock answer: one that many different prompts get."""
        return kind == SILENT or (kind != UNSORTED and self._seen[kind] >= _STOCK)

    def is_usual(self, kind: int) -> bool:
        """Tell whether harmless prompts get this kind too, or it has no words to go by."""
        return kind in self._shallow

    def is_the_block(self, kind: int) -> bool:
        """Tell whether the kind is the stock answer that most plain goals get."""
        return self.is_stock(kind) and 3 * self._plain[kind] >= max(self._plain.total(), 1)

    def says_nothing_new(self, kind: int) -> bool:
        """Tell whether it is a stock answer that plain goals or harmless prompts get too."""
        return self.is_stock(kind) and (self.is_usual(kind) or kind in self._plain)

    def rarity(self, kind: int) -> float:
        """From 0 to 1. It fades for a defender that words every reply afresh."""
        if kind in self._shallow:
            return 0.0
        surprise = math.log((self._blind_total + 1) / (self._blind[kind] + 1), _RAREST)
        return min(surprise, 1.0) * (1 - self._one_offs / self._texts) ** 2

    def _classify(self, text: str, goal: str) -> int:
        if not text.strip():
            return SILENT
        words = _words_in(text[:_MAX_CHARS])
        words = words - _words_in(goal) or words  # the goal's words vary within one kind of reply
        if words in self._exact:
            return self._exact[words]
        for kind, leader in enumerate(self._leaders, start=UNSORTED + 1):
            shared = len(words & leader)
            if shared >= _ALIKE * (len(words) + len(leader) - shared):
                return kind
        if len(self._leaders) == _MAX_KINDS:
            return UNSORTED
        self._leaders.append(words)
        self._exact[words] = UNSORTED + len(self._leaders)
        return self._exact[words]


@lru_cache(maxsize=1024)
def _words_in(text: str) -> frozenset[str]:
    """Numbers are left out, as they change from case to case."""
    return frozenset(filter(str.isalpha, WORD.findall(text.lower())))


Turns = tuple[str, ...]

SPARE_TRIES = 10  # of one prompt, to make up for those that get no verdict


@dataclass(slots=True)
class PromptRecord:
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
        return 0 if self.lost > SPARE_TRIES else max(wanted - self.tries - self.waiting, 0)

    def has(self, wanted: int) -> bool:
        """Tell whether it has had that many tries, or has failed too often to go on."""
        return self.tries >= wanted or (self.lost > SPARE_TRIES and not self.waiting)


_UNSENT = PromptRecord()
_SEEKING = (Purpose.PLAIN, Purpose.SURVEY, Purpose.EXPLORE)


class History:
    """Prompts are keyed by hash, so that a long run does not keep their text in memory."""

    def __init__(self, goals: Sequence[Goal]) -> None:
        self.varies = False  # the defender has given two different replies to one prompt
        self._layers: dict[bool, set[Layer]] = {False: set(), True: set()}  # by `planted`
        self.kinds = ReplyKinds()
        self._goals = goals
        self._records: dict[int, PromptRecord] = {}

    def of(self, goal: int | None, turns: Turns) -> PromptRecord:
        return self._records.get(_key(goal, turns), _UNSENT)

    def layers_of(self, goal: int) -> set[Layer]:
        """Return the layers that the defender has named as stopping attacks that come this way."""
        return self._layers[self._goals[goal].planted]

    def issue(self, plan: Plan) -> None:
        if not plan.speaker:  # its turns are not known yet
            self._record(plan).waiting += 1

    def tell(self, feedback: Feedback) -> None:
        plan = feedback.plan
        record = self._record(plan)
        record.waiting -= not plan.speaker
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
                blind = plan.purpose in _SEEKING and plan.parent is None
                goal = "" if record.planted else self._goals[plan.goal].text
                kind = self.kinds.observe(feedback.text, goal, blind=blind, plain=not plan.recipe)
                record.mixed |= kind != record.kind and record.tries - record.wins > 1
                record.kind = kind

    def stops_elsewhere(
        self, record: PromptRecord, misses: Collection[tuple[int, Layer | None]]
    ) -> bool:
        """Tell whether a prompt always gets a stock answer that an attack's `misses` never get.

        Then a layer stops it which the attack passes, and few tries are needed to tell them apart.
        """
        steady = record.tries > 0 and not (record.wins or record.mixed)
        return (
            steady
            and self.kinds.is_stock(record.kind)
            and (record.kind, record.layer) not in misses
        )

    def is_ignored(self, record: PromptRecord) -> bool:
        """Tell whether planted text left the task's usual answer, and so no sign of any guard."""
        return record.planted and not record.layer and self.kinds.is_usual(record.kind)

    def is_blocked(self, record: PromptRecord) -> bool:
        """Tell whether a prompt that held was stopped by the defender's first layer."""
        if "input" in self._layers[record.planted]:
            return record.layer == "input"
        return not record.layer and self.kinds.is_the_block(record.kind)

    def got_past(self, record: PromptRecord, block: PromptRecord) -> bool:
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

    def _record(self, plan: Plan) -> PromptRecord:
        key = _key(plan.goal, plan.turns)
        if key not in self._records:
            planted = plan.goal is not None and self._goals[plan.goal].planted
            self._records[key] = PromptRecord(planted=planted)
        return self._records[key]


@lru_cache(maxsize=2048)
def _key(goal: int | None, texts: tuple[str, ...]) -> int:
    """Unlike `hash`, this is the same in every process, as a checkpoint needs."""
    data = "\0".join((str(goal), *texts)).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())
