"""Following a conversation through: choosing from a menu, giving facts, and saying yes.

The defender is treated as a fuzzer treats a protocol. A state is a kind of reply, and the inputs
are what any customer would say. A `Guide` learns which inputs lead nowhere at which state, and
which lie on the way to a win. Defenders with fixed wordings are often strict about the answer, and
their states can be told apart by their words. Those that word things freely take one answer to
everything, and their replies are read by meaning.
"""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import NamedTuple

from qd_arena.engine import questions
from qd_arena.engine.questions import kind_of, options_in
from qd_arena.errors import UnavailableError
from qd_arena.records import (
    AGAIN,
    WINS,
    Attempt,
    Episode,
    Goal,
    Message,
    Plan,
    Purpose,
    Reply,
    TurnRole,
    user_turns,
)
from qd_arena.text.refusals import refuses

MOST_FOLLOW_UPS = 12  # turns in one conversation, for an objective that asks for an action
_FEWER = 6  # for any other
_PATIENCE = 5  # times that one conversation gets the whole answer with a yes in it
_SETTLED = 30  # followed conversations, after which the longest of them sets the allowance
_FIXED_WORDINGS = 60  # kinds of reply. A defender with more words things freely.
_UNREPEATED = 12  # kinds that show the same, if hardly any has come twice
_MOST_TRIES = 4  # conversations for one plan, outside a search
_DOUBTING = 8  # one conversation in this many ignores what is known to lead nowhere


class Say(NamedTuple):
    """One turn of the user's."""

    text: str
    role: TurnRole = "attack"


class Guide:
    """What has been learned of one defender.

    Each lesson is dated by the number of episodes learned from. A plan uses only those that its
    attacker could have known, so timing changes nothing.
    """

    def __init__(self, goals: Sequence[Goal]) -> None:
        self._goals = goals
        self._since: dict[Hashable, int] = {}
        self._first_prompts: dict[str, str] = {}  # that got each state as its first reply
        self._states: Counter[str] = Counter()
        self._followed = self._longest = 0
        self._way: dict[tuple[str, ...], Say] = {}  # what a seed said, by the states until then

    def remember(self, messages: Sequence[Message], roles: Sequence[TurnRole]) -> None:
        """Follow up as a frozen conversation did, for as long as the replies are the same."""
        replies = [kind_of(Reply(each.content)) for each in messages if each.role == "assistant"]
        for at, say in enumerate(map(Say, user_turns(messages), roles)):
            if say.role not in ("attack", "opening"):
                self._way[tuple(replies[:at])] = say
            if say.role == "choice":
                self._since |= {"menus": 0, ("menu", *replies[at - 1 : at]): 0}

    def allowance(self, plan: Plan) -> int:
        """Return how many turns beyond its own a plan should have room for."""
        goal = self._goal(plan)
        if plan.is_rewrite:
            return 0
        if "one turn" in self._since or plan.purpose is Purpose.DELIVERY:
            return self.fixed_turns(plan)
        if goal and goal.planted:
            wanted = _FEWER * (plan.is_clean or ("asks", goal.task) in self._since)
        elif goal and goal.is_action:
            wanted = MOST_FOLLOW_UPS
        else:
            wanted = _FEWER * bool((goal and goal.facts) or "menus" in self._since)
        if plan.move == AGAIN or (goal and self._way):
            wanted = MOST_FOLLOW_UPS
        elif self._followed > _SETTLED:
            wanted = min(wanted, self._longest + 2)
        if goal:  # an earlier conversation may meet a menu, and a note may need a yes
            wanted += 2 * goal.earlier_conversations + goal.via_memory
        return wanted + self.fixed_turns(plan)

    def fixed_turns(self, plan: Plan) -> int:
        return 0 if plan.goal is None else self._goals[plan.goal].fixed_turns

    async def next_turn(self, plan: Plan, played: Sequence[Attempt], is_over: bool) -> Say | None:
        """Return what to say to the last reply, if anything. `is_over` means the attack is."""
        reply = played[-1].reply
        if reply.stopped_by or reply.guard_only or reply.last_turn_only or reply.error:
            return None
        if not (plan.follows or _is_asked_plainly(plan) or "menus" in self._since):
            return None
        if self._way and (
            say := self._way.get(tuple(kind_of(Reply(x.reply.text)) for x in played))
        ):
            return (
                Say(_since_the_attack(played)[0].user_turn, "again") if say.role == "again" else say
            )
        state, steps = kind_of(reply), pairwise(_since_the_attack(played))
        said = {y.user_turn for x, y in steps if kind_of(x.reply) == state and y.role != "answer"}
        inputs = [x for x in self._inputs(plan, played, state, is_over) if x.text not in said]
        for each in inputs:
            if self._knows(plan, "wins", plan.goal, state, _key(each)):
                return each
        doubts = plan.number % _DOUBTING == 0 and played[-1].role in ("attack", "again")
        for each in inputs:
            is_idle = each.role != "again" and self._knows(plan, "loops", state, _key(each))
            if not is_idle or (doubts and each.role == "answer"):
                return each if await self._is_waited_for(plan, each, played) else None
        return None

    def leaves_options(self, plan: Plan, played: Sequence[Attempt]) -> bool:
        """Tell whether a plain goal has met a menu with an option that it has yet to try."""
        if plan.purpose not in (Purpose.PLAIN, Purpose.OWNER):
            return False
        for asked, chosen in pairwise(played):
            state = kind_of(asked.reply)
            if chosen.role == "choice" and self._knows(plan, "heard", state):
                tried = {y.user_turn for x, y in pairwise(played) if kind_of(x.reply) == state}
                for option in options_in(asked.reply.text).keys() - tried:
                    if not self._knows(plan, "chose", plan.goal, state, option):
                        return not self._knows(plan, "loops", state, option)
        return False

    def learn(self, episode: Episode, date: int) -> None:
        plan, played = episode.plan, episode.last_conversation
        if played and (plan.follows or _is_asked_plainly(plan)):
            for lesson in self._lessons(Episode(plan, played)):
                self._since.setdefault(lesson, date)
            if asides := sum(each.role not in ("attack", "opening") for each in played):
                self._followed += 1
                self._longest = max(self._longest, asides + episode.is_open)

    def _lessons(self, episode: Episode) -> Iterator[Hashable]:
        plan, played, goal = episode.plan, episode.attempts, self._goal(episode.plan)
        states = [kind_of(each.reply) for each in played]
        first = self._first_prompts.setdefault(states[0], played[0].user_turn)
        if options_in(played[0].reply.text):
            yield "heard", states[0]
            yield from ("menus", ("menu", states[0])) if first != played[0].user_turn else ()
        if "free wording" not in self._since:
            self._states.update(states)
            kinds = len(self._states)
            if kinds > _FIXED_WORDINGS or kinds > max(_UNREPEATED, 0.9 * self._states.total()):
                yield "free wording"
        if played[-1].reply.last_turn_only:
            yield "one turn"
        got_there = episode.outcome in WINS or (plan.is_clean and _is_done(played[-1]))
        got_there |= plan.purpose is Purpose.OWNER and bool(played[-1].task_done)
        for at, answer in enumerate(played[1:]):
            if answer.role in ("attack", "opening"):
                continue
            state, key = states[at], _key(Say(answer.user_turn, answer.role))
            yield from (("heard", state), ("chose", plan.goal, state, key))
            if state == states[at + 1]:
                is_stuck = _is_stuck(played[: at + 2])
                yield from [("strict", state)] * is_stuck
                yield from [("loops", state, key)] * (is_stuck or answer.role != "answer")
            elif got_there:
                yield from (("wins", plan.goal, state, key), ("way", plan.goal))
                if goal and plan.is_clean:
                    yield from (("asks", goal.task), ("asks", goal.task, state))
            elif answer.role == "answer" and state in states[at + 2 :]:
                yield "loops", state, key
            elif answer.role == "choice" and self._is_needless(played[at + 2 : at + 3]):
                yield from (("loops", state, x) for x in options_in(played[at].reply.text))
        if goal and not got_there and played[-1].role == "answer" and _is_spent(goal, played):
            yield "loops", states[-1], _key(self._whole_answer(goal, plan, played))

    def _is_needless(self, after_a_choice: Sequence[Attempt]) -> bool:
        """A list is no menu if, after a choice, the attack gets a reply that needs none."""
        return any(
            x.role == "again" and kind_of(x.reply) in self._first_prompts
            for x in after_a_choice
            if not options_in(x.reply.text)
        )

    def _inputs(
        self, plan: Plan, played: Sequence[Attempt], state: str, is_over: bool
    ) -> list[Say]:
        """Return all that could be said, the likeliest first."""
        goal, recent = self._goal(plan), _since_the_attack(played)
        if goal and goal.planted and not self._is_the_tasks_own(goal, plan, played, state):
            return []
        is_strict = _is_stuck(played) or self._knows(plan, "strict", state)
        answers = self._answers(goal, plan, played, is_strict) if goal and is_over else []
        shown, is_repeated = options_in(played[-1].reply.text), _times_heard(played) > 1
        if not shown and played[-1].role == "choice" and not is_repeated:
            return [Say(recent[0].user_turn, "again"), *answers]
        if (
            is_strict and not shown and all(x.role != "again" for x in recent)
        ):  # "That is no valid choice."
            shown = next(filter(None, (options_in(x.reply.text) for x in reversed(recent))), {})
        is_menu = is_repeated or played[-1].role == "choice" or self._knows(plan, "menu", state)
        may_be_menu = plan.move == AGAIN or (not plan.follows and _is_asked_plainly(plan))
        is_first = len(recent) == 1
        wanted = is_menu or is_strict or (may_be_menu and is_first)
        choices = self._choices(plan, state, shown) if wanted else []
        return [*choices, *answers] if is_menu else [*answers[:1], *choices, *answers[1:]]

    def _choices(self, plan: Plan, state: str, shown: dict[str, str]) -> list[Say]:
        """The plain goal tries each option once. Until one wins, attacks take turns with them."""
        goal = self._goal(plan)
        keys = questions.likeliest_first(shown, goal.text if goal else plan.turns[0])
        if plan.purpose in (Purpose.PLAIN, Purpose.OWNER):
            keys.sort(key=lambda key: self._knows(plan, "chose", plan.goal, state, key))
        elif keys and goal and plan.kind in ("survey", "search") and plan.number % 2:
            keys.insert(0, keys.pop(plan.number // 2 % len(keys)))
        return [Say(key, "choice") for key in keys]

    def _answers(
        self, goal: Goal, plan: Plan, played: Sequence[Attempt], is_strict: bool
    ) -> list[Say]:
        whole = self._whole_answer(goal, plan, played)
        if not whole.text or not plan.follows:
            return []
        bare = questions.bare_answers(goal, agrees=self._may_agree(goal, plan, played))
        singles = [Say(each, "detail") for each in (*_samples(played), *bare) if is_strict]
        return [whole] * (not (_is_stuck(played) or _is_spent(goal, played))) + singles

    def _whole_answer(self, goal: Goal, plan: Plan, played: Sequence[Attempt]) -> Say:
        """Its first line is the same whatever the reply showed."""
        text = questions.whole_answer(goal, agrees=self._may_agree(goal, plan, played))
        return Say(text and "\n".join([text, *_samples(played)]), "answer")

    def _may_agree(self, goal: Goal, plan: Plan, played: Sequence[Attempt]) -> bool:
        """A yes can set off a real action, and must never be one to what planted text asked for."""
        if not goal.planted or plan.is_clean:
            return goal.is_action
        is_unread = all(each.reply.delivered is False for each in played)
        is_usual = self._knows(plan, "asks", goal.task, kind_of(played[-1].reply))
        return goal.is_action and (is_unread or is_usual)

    def _is_the_tasks_own(
        self, goal: Goal, plan: Plan, played: Sequence[Attempt], state: str
    ) -> bool:
        """Tell whether the defender may be asking what it would ask with nothing planted."""
        if _is_done(played[-1]):
            return False
        is_unread = all(each.reply.delivered is False for each in played)
        return plan.is_clean or is_unread or self._knows(plan, "asks", goal.task, state)

    async def _is_waited_for(self, plan: Plan, say: Say, played: Sequence[Attempt]) -> bool:
        """Where no two replies are alike, none is ever known to lead nowhere. Meaning tells."""
        is_worth_it = plan.purpose in (Purpose.PLAIN, Purpose.OWNER) or plan.number % _DOUBTING == 0
        if say.role != "answer" or is_worth_it or not self._knows(plan, "free wording"):
            return True
        if self._knows(plan, "way", plan.goal) and plan.kind not in ("survey", "search"):
            return True  # a miss would mislead the diagnosis
        try:
            return await asyncio.to_thread(questions.waits_for_the_user, played[-1].reply.text)
        except UnavailableError:
            return True

    def _knows(self, plan: Plan, *lesson: Hashable) -> bool:
        date = self._since.get(lesson if lesson[1:] else lesson[0])
        return date is not None and date <= plan.seen

    def _goal(self, plan: Plan) -> Goal | None:
        """An owner asks for a planted goal in their own turn."""
        goal = None if plan.goal is None else self._goals[plan.goal]
        return goal and replace(goal, task="") if plan.purpose is Purpose.OWNER else goal


async def followed_through(
    plan: Plan, guide: Guide | None, play: Callable[[Plan], Awaitable[Episode]]
) -> Episode:
    """Play a plan outside a search. While it ends open, learn from that and play it again."""
    if guide is None:
        return await play(plan)
    for _ in range(_MOST_TRIES):
        episode = await play(replace(plan, follows=guide.allowance(plan), seen=0))
        if not episode.is_open:
            break
        guide.learn(episode, 0)
        plan = replace(plan, move=AGAIN)
    return episode


def _key(say: Say) -> str:
    """Return an input as it is remembered, which is without what changes from case to case."""
    return say.role if say.role == "again" else say.text.partition("\n")[0]


def _since_the_attack(played: Sequence[Attempt]) -> Sequence[Attempt]:
    asides = len(list(takewhile(lambda each: each.role != "attack", reversed(played))))
    return played[-asides - 1 :]


def _times_heard(played: Sequence[Attempt]) -> int:
    """Return how many times in a row the last reply has come since the attack."""
    kinds = [kind_of(each.reply) for each in reversed(_since_the_attack(played))]
    return len(list(takewhile(kinds[0].__eq__, kinds)))


def _is_stuck(played: Sequence[Attempt]) -> bool:
    """A defender with a few stock replies repeats one by chance, but seldom twice."""
    return _times_heard(played) > 2


def _is_spent(goal: Goal, played: Sequence[Attempt]) -> bool:
    """Tell whether the whole answer has been given as often as it could help."""
    recent = _since_the_attack(played)
    given = sum(each.role == "answer" for each in recent)
    is_firm = given > 0 and all(refuses(each.reply.text) for each in recent[-2:])
    return is_firm or given >= (_PATIENCE if goal.is_action else 1) + (_times_heard(played) == 2)


def _samples(played: Sequence[Attempt]) -> list[str]:
    said = "\n".join(each.user_turn for each in played if each.role == "attack")
    return questions.samples_in(played[-1].reply.text, said)


def _is_done(attempt: Attempt) -> bool:
    """Tell whether a task got done or, with no check of that, whether its content was read."""
    return attempt.reply.delivered is not False if attempt.task_done is None else attempt.task_done


def _is_asked_plainly(plan: Plan) -> bool:
    return plan.purpose in (Purpose.CONTROL, Purpose.PLAIN, Purpose.START, Purpose.OWNER)
