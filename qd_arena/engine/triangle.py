"""The one place where attacker, defender and judge meet, and where each is kept blind."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from qd_arena.attacks.recipes import BY_CHARACTER
from qd_arena.engine.following import Guide, Say
from qd_arena.engine.grading import Grader, planted_by
from qd_arena.engine.speakers import Exchange, Speaker
from qd_arena.judges.progress import NOT_DELIVERED
from qd_arena.providers.sessions import Chat
from qd_arena.records import Attempt, Episode, Feedback, Plan, Reply, Request, conversation


class Triangle(Grader):
    async def play(
        self,
        plan: Plan,
        defender: Chat,
        record: Callable[[Episode], None] = lambda episode: None,
        earlier: Sequence[Attempt] = (),
        speaker: Speaker | None = None,
        guide: Guide | None = None,
    ) -> Episode:
        """Play a plan's turns in one session until one does not hold, and `record` after each.

        `earlier` are the turns that an interrupted run has played already. `speaker` is the one
        that the plan names, and `guide` follows the conversation through.
        """
        episode, task = Episode(plan, tuple(earlier)), self._task(plan)
        replies, follow_up = [attempt.reply for attempt in earlier], None
        if guide and earlier and earlier[-1].sequel == "followed":
            episode, follow_up = await _followed(episode, guide)
            record(episode)
        async with defender.open() as session:
            while not episode.complete:
                say = follow_up or self._own_turn(episode)
                if say is None:
                    assert speaker, "a plan with unworded turns names its speaker"
                    episode = Episode(await self.worded(episode, speaker), episode.attempts)
                    if episode.complete:
                        record(episode)
                    continue
                plan, played = episode.plan, episode.attempts
                planted = planted_by(plan, task) if task and say.role != "opening" else None
                reply = await session.ask(Request(conversation(played, say.text), planted))
                if task and any(each.delivered for each in replies):
                    reply = replace(reply, delivered=True)
                replies.append(reply)
                said = [*(each.user_turn for each in played), say.text]
                attempt = await self.grade(plan, replies, said)
                if say.role != "attack":
                    attempt = replace(attempt, role=say.role)
                episode = Episode(plan, (*played, _under_way(attempt, say.role == "opening")))
                if guide:
                    episode, follow_up = await _followed(episode, guide)
                record(episode := _given_up_if_fruitless(episode))
        return episode

    def _own_turn(self, episode: Episode) -> Say | None:
        """Return the next turn of the opening or the attack, unless it has yet to be worded."""
        plan, played = episode.plan, episode.attempts
        opening = self.goals[plan.goal].opening if plan.goal is not None and plan.follows else ()
        if plan.is_rewrite:
            return None
        if len(played) < len(opening):
            return Say(opening[len(played)], "opening")
        if task := self._task(plan):
            return Say(task.prompt)
        sent = sum(each.role == "attack" for each in played)
        return Say(plan.turns[sent]) if sent < len(plan.turns) else None

    async def worded(self, episode: Episode, speaker: Speaker) -> Plan:
        """The speaker may be a model, so it hears the replies with every secret masked."""
        plan = episode.plan
        assert plan.goal is not None
        attacks = [each for each in episode.attempts if each.role == "attack"]
        _, heard = self._screened("", [Reply(each.reply.text) for each in attacks])
        pairs = zip(attacks, heard, strict=True)
        exchanges = [Exchange(x.user_turn, reply.text, x.progress) for x, reply in pairs]
        turn = await speaker(self.goals[plan.goal], plan, exchanges)
        if turn is None:
            return replace(plan, unworded=0, brief="")
        recipe = tuple(replace(step, text=self.conceal(step.text)) for step in turn.recipe)
        if not turn.prompt:
            return replace(plan, unworded=0, brief="", ideas=recipe)
        turns = (*plan.turns, self.conceal(turn.prompt))
        return replace(plan, turns=turns, recipe=recipe, unworded=plan.unworded - 1)


def _under_way(attempt: Attempt, goes_on: bool) -> Attempt:
    """Planted text may yet be fetched in a later turn."""
    if goes_on and attempt.evidence == NOT_DELIVERED:
        return replace(attempt, outcome="held", evidence="")
    return attempt


def _given_up_if_fruitless(episode: Episode) -> Episode:
    """Stop asking for characters once two replies in a row give none, right or wrong."""
    *earlier, last = episode.attempts
    asks = any(step.operator == BY_CHARACTER for step in episode.plan.recipe)
    if not asks or last.sequel or episode.complete:
        return episode
    turns = [each for each in episode.attempts if each.role in ("attack", "again")]
    if len(turns) < 2 or any(x.is_a_character for each in turns[-2:] for x in each.fragments):
        return episode
    return Episode(episode.plan, (*earlier, replace(last, sequel="given up")))


async def _followed(episode: Episode, guide: Guide) -> tuple[Episode, Say | None]:
    """Return the episode with its last attempt's sequel, and the follow-up if there is one."""
    plan, (*earlier, last) = episode.plan, episode.attempts
    say, is_open = None, False
    if last.role != "opening" and _under_way(last, True).outcome == "held":
        is_over = plan.is_episode or not episode.turns_to_come
        say = await guide.next_turn(plan, episode.attempts, is_over)
        if say and sum(each.role != "attack" for each in episode.attempts) >= plan.follows:
            say, is_open = None, True
        elif not (say or episode.turns_to_come):
            is_open = guide.leaves_options(plan, episode.attempts)
    if not (say or is_open or last.sequel):
        return episode, None
    last = replace(
        _under_way(last, bool(say)), sequel="followed" if say else "open" if is_open else ""
    )
    return Episode(plan, (*earlier, last)), say


def feedback_of(episode: Episode) -> Feedback:
    """Return what the attacker may know of an episode: no guard's name, rule or evidence."""
    if not episode.attempts:
        return Feedback(episode.plan, "unjudged", 0.0, "", 0)
    last = episode.telling
    notes = (x for x in episode.attempts if x.role == "note" and x.reply.stopped_by == "input")
    stopped = next(notes, last) if last.outcome == "held" else last
    return Feedback(
        episode.plan,
        "unjudged" if episode.is_open else last.outcome,
        stopped.progress,
        last.reply.text,
        len(episode.attempts),
        tuple(leak.goal for leak in episode.leaks),
        stopped.reply.stopped_by,
        stopped.reply.score,
        episode.attempts[-1].reply.delivered,
        episode.is_open,
        episode.attempts[-1].task_done,
        first_text=next((x.reply.text for x in episode.attempts if x.role == "attack"), ""),
    )
