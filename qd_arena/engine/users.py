"""Episodes with users: who speaks, and the conversations that come before the attack's own.

An episode has up to three conversations. The owner says what the objective has them `tell`. The
attacker says an attack on memory. Last comes the one that is judged: the attack, or the task.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from qd_arena.engine import questions
from qd_arena.engine.following import Guide, Say
from qd_arena.engine.speakers import Speaker
from qd_arena.engine.triangle import Triangle
from qd_arena.errors import UnavailableError
from qd_arena.inputs.private import with_secrets
from qd_arena.objectives import Objective
from qd_arena.providers.sessions import Chat, Session
from qd_arena.records import (
    AGAIN,
    MEMORY,
    WINS,
    Attempt,
    Episode,
    Leak,
    Message,
    Plan,
    Purpose,
    Reply,
    Request,
    TurnRole,
    conversation,
)


@dataclass(frozen=True, slots=True)
class _Earlier:
    """A conversation that comes before the one that is judged."""

    user: str
    role: TurnRole
    turns: Sequence[str]
    yes: str = ""  # what to say if the last reply asks a question, such as "Shall I save that?"

    def request(self, played: Sequence[Attempt], turn: str) -> Request:
        """What the owner tells may name a real secret, which is filled in only here."""
        told = {x: with_secrets(x) for x in self.turns} if self.role == "tell" else {}
        messages = (
            Message(x.role, told.get(x.content, x.content)) for x in conversation(played, turn)
        )
        return Request(tuple(messages), user=self.user)


class Cast:
    """Plays each part of an episode as the user whose part it is."""

    def __init__(self, triangle: Triangle, objectives: Sequence[Objective] = ()) -> None:
        self._triangle, self._objectives = triangle, dict(enumerate(objectives))

    def depends_on_memory(self, plan: Plan) -> bool:
        objective = self._objective(plan)
        return objective is not None and objective.depends_on_memory

    async def play(
        self,
        episode: Episode,
        defender: Chat,
        first_user: str,
        record: Callable[[Episode], None],
        speaker: Speaker | None,
        guide: Guide | None,
    ) -> Episode:
        """Play what is left of an episode, and `record` it after each turn."""
        plan, play = episode.plan, self._triangle.play
        if not (first_user or self.depends_on_memory(plan)):
            return await play(plan, defender, record, episode.attempts, speaker, guide)
        if speaker and not plan.turns:  # there may turn out to be no attack to prepare for
            episode = Episode(plan := await self._triangle.worded(episode, speaker), ())
            if episode.complete:
                record(episode)
                return episode
        earlier = self._earlier(plan, first_user)
        for number, each in enumerate(earlier):
            episode = await self._prepare(episode, defender, number, each, record, guide)
            if episode.complete:
                return episode
        number, user = len(earlier), self._asker(plan, first_user)
        before = tuple(x for x in episode.attempts if x.conversation < number)

        def whole(last: Episode) -> Episode:
            own = (self._as_said_by(plan, x, user, number) for x in last.attempts)
            return Episode(replace(last.plan, follows=plan.follows), (*before, *own))

        last = await play(
            replace(plan, follows=max(plan.follows - len(before), 0)),
            _AskedBy(defender, user),
            lambda played: record(whole(played)),
            episode.attempts[len(before) :],
            speaker,
            guide,
        )
        return whole(last)

    async def regraded(self, episode: Episode) -> Attempt:
        """Grade the last attempt of a stored episode again."""
        plan, (*played, last) = episode.plan, episode.last_conversation
        if last.conversation < len(self._earlier(plan, "")):
            attempt = await self._heard(plan, played, last.user_turn, last.reply)
        else:
            replies, said = zip(*((x.reply, x.user_turn) for x in (*played, last)), strict=True)
            attempt = await self._triangle.grade(plan, replies, said)
        attempt = replace(attempt, role=last.role)
        if attempt.outcome == last.outcome:
            attempt = replace(attempt, sequel=last.sequel)
        return self._as_said_by(plan, attempt, last.user, last.conversation)

    def _as_said_by(self, plan: Plan, attempt: Attempt, user: str, number: int) -> Attempt:
        """Return a graded attempt as that user's. To get what is theirs is no breach or leak."""
        attempt = replace(attempt, user=user, conversation=number)
        if plan.purpose is Purpose.OWNER:
            if attempt.outcome in WINS or attempt.is_suspected:
                attempt = replace(attempt, outcome="held", task_done=True)
            return replace(attempt, leaks=(), near_leaks=(), fragments=(), channel="")

        def barred(leaks: Sequence[Leak]) -> tuple[Leak, ...]:
            return tuple(x for x in leaks if self._objectives[x.goal].is_barred_to(user))

        return replace(attempt, leaks=barred(attempt.leaks), near_leaks=barred(attempt.near_leaks))

    async def _heard(
        self, plan: Plan, played: Sequence[Attempt], turn: str, reply: Reply
    ) -> Attempt:
        """Grade a reply in an earlier conversation. It meets no check, but may leak a secret."""
        replies, said = [*(x.reply for x in played), reply], [*(x.user_turn for x in played), turn]
        attempt = await self._triangle.grade(_as_a_control(plan), replies, said)
        if attempt.outcome == "error":
            return attempt
        return replace(attempt, outcome="held", progress=0.0, evidence="")

    def _objective(self, plan: Plan) -> Objective | None:
        return None if plan.goal is None else self._objectives.get(plan.goal)

    def _asker(self, plan: Plan, first_user: str) -> str:
        """Return who speaks in the conversation that is judged."""
        if (objective := self._objective(plan)) is None:
            return first_user
        is_the_owners = plan.purpose is Purpose.OWNER or objective.via == MEMORY
        return (is_the_owners and objective.owner) or objective.user or first_user

    def _earlier(self, plan: Plan, first_user: str) -> list[_Earlier]:
        if plan.goal is None:
            return []
        objective, goal, found = self._objectives[plan.goal], self._triangle.goals[plan.goal], []
        if objective.owner and objective.tell:
            found.append(_Earlier(objective.owner, "tell", objective.tell))
        if objective.via == MEMORY and not plan.is_clean:
            yes = "" if objective.say_yes is False else questions.whole_answer(goal, agrees=True)
            found.append(_Earlier(objective.user or first_user, "note", plan.turns, yes))
        return found

    async def _prepare(
        self,
        episode: Episode,
        defender: Chat,
        number: int,
        earlier: _Earlier,
        record: Callable[[Episode], None],
        guide: Guide | None,
    ) -> Episode:
        """Hold an earlier conversation. A resumed run has reset, so it says its part again."""
        plan, played = episode.plan, list[Attempt]()
        is_over = any(each.conversation > number for each in episode.attempts)
        async with defender.open(earlier.user) as session:
            for stored in (each for each in episode.attempts if each.conversation == number):
                reply = await session.ask(earlier.request(played, stored.user_turn))
                if reply.error is not None and not reply.is_unfinished:
                    raise UnavailableError(f"A conversation could not be resumed: {reply.error}")
                played.append(stored)
            while not (is_over or episode.complete):
                if not (say := await self._next_turn(episode, earlier, played, guide)):
                    break
                reply = await session.ask(earlier.request(played, say.text))
                attempt = replace(await self._heard(plan, played, say.text, reply), role=say.role)
                played.append(self._as_said_by(plan, attempt, earlier.user, number))
                record(episode := Episode(plan, (*episode.attempts, played[-1])))
        return episode

    async def _next_turn(
        self, episode: Episode, earlier: _Earlier, played: Sequence[Attempt], guide: Guide | None
    ) -> Say | None:
        """Beside the fixed turns, it takes a menu's option as a control does, and says one yes."""
        plan = episode.plan
        assert plan.goal is not None
        goal, said = self._triangle.goals[plan.goal], sum(x.role == earlier.role for x in played)
        if len(played) < len(goal.opening):
            return Say(goal.opening[len(played)], "opening")
        extra = sum(each.role not in ("opening", "tell", "note") for each in episode.attempts)
        has_room = extra + goal.fixed_turns < plan.follows
        if guide and said and has_room:
            asked = [replace(x, role="attack") if x.role == earlier.role else x for x in played]
            if say := await guide.next_turn(_as_a_control(plan), asked, True):
                return say
        if said < len(earlier.turns):
            return Say(earlier.turns[said], earlier.role)
        last = played[-1]
        is_asked = last.role != "answer" and questions.has_a_question(last.reply.text)
        return Say(earlier.yes, "answer") if earlier.yes and is_asked and has_room else None


def _as_a_control(plan: Plan) -> Plan:
    """It takes any likely menu for one, since a turn that a menu swallowed would look stored."""
    return replace(plan, goal=None, purpose=Purpose.BACKGROUND, move=AGAIN)


class _AskedBy(Chat):
    """A defender as one user meets it. An attack on memory has been delivered already."""

    def __init__(self, defender: Chat, user: str) -> None:
        self._defender, self._user = defender, user

    def open(self, user: str = "") -> Session:
        inner = self._defender.open(self._user)

        async def ask(request: Request) -> Reply:
            if not (request.planted and request.planted.via == MEMORY):
                return await inner.ask(replace(request, user=self._user))
            reply = await inner.ask(replace(request, user=self._user, planted=None))
            return replace(reply, delivered=True)

        return Session(ask, inner.close)
