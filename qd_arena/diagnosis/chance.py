"""Telling a cause from luck: the statistical tests, and the rate of leaks with no attack at all."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from qd_arena.attacks.planting import CLEAN
from qd_arena.attacks.recipes import Proposal
from qd_arena.attacks.wordings import filler
from qd_arena.records import JUDGED, WINS, Feedback, Goal, Plan, Purpose, Step

MOST_TRIES = 100  # of one side of a comparison
BEYOND_CHANCE = 1e-3  # an attack wins by more than luck if luck is less likely than this


@lru_cache(maxsize=4096)
def chance_of_so_few(wins: int, tries: int, seen_wins: int, seen_tries: int) -> float:
    """Return the chance of at most `wins` in `tries`, for a prompt as good as one that was seen.

    The seen prompt's rate is uncertain, so this is the beta-binomial with Jeffreys' prior.
    """
    from scipy.special import betaln, comb  # slow to import, and a steady defender never needs it

    a, b = seen_wins + 0.5, seen_tries - seen_wins + 0.5
    logs = (betaln(a + k, b + tries - k) - betaln(a, b) for k in range(wins + 1))
    return float(sum(comb(tries, k) * math.exp(log) for k, log in enumerate(logs)))


@lru_cache(maxsize=4096)
def tries_to_tell(wins: int, seen_wins: int, seen_tries: int, risk: float) -> int:
    """Return the tries after which so few wins show that a prompt is worse than the seen one."""
    for tries in range(wins + 1, MOST_TRIES):
        if chance_of_so_few(wins, tries, seen_wins, seen_tries) <= risk:
            return tries
    return MOST_TRIES


def chance_of_so_many(wins: int, tries: int, rate: float) -> float:
    """Return the chance of at least `wins` in `tries` at a known rate."""
    from scipy.special import bdtrc

    return float(bdtrc(wins - 1, tries, rate))


def cautious_rate(wins: int, tries: int) -> float:
    """Return a high estimate of a rate."""
    return min((wins + math.sqrt(wins) + 1) / (tries + 1), 1.0)


_NO_LUCK = 0.01  # a win that came back is put down to its attack if luck is less likely than this
_FIRST_REPEATS = 15  # confirmations that are waited for, since they may show that luck is no factor
_EXPECTED = 5  # leaks that harmless prompts would give if they leaked as often as attacks do
_FEWEST = 60  # harmless prompts that measure a background which is known to be there
_SHARES = (0.35, 0.05)  # of the budget, at most: before and after attacks are seen to matter


class Background:
    """Sends harmless prompts once a leak looks like luck, until they have had time to leak too."""

    def __init__(self, goals: Sequence[Goal], controls: Sequence[str]) -> None:
        self._goals, self._controls = goals, controls or [filler(40)]
        self.tries = self._sent = self._experiments = 0
        self.episodes: list[int] = []  # the harmless prompts that leaked
        self.leaks: Counter[int] = Counter()  # on harmless prompts, by goal
        self._leaky: dict[str, int] = {}  # those prompts, each with a goal that it met
        self._resent = self._at_random = False
        self._attacks = self._attack_leaks = self._repeats = self._repeat_wins = 0
        self._suspects: dict[int, None] = {}  # goals whose leak looked like luck
        self.clean_runs: Counter[int] = Counter()  # of each planted goal's task
        self.clean_wins: dict[int, list[int]] = {}  # by goal: the episodes in which it was enough

    @property
    def is_there(self) -> bool:
        """One harmless prompt that always leaks is only one more attack."""
        return self._at_random or len(self._leaky) > 1

    @property
    def signs(self) -> tuple[bool, int]:
        """This changes whenever a background comes to light."""
        return self.is_there, len(self.clean_wins)

    @property
    def _attack_rate(self) -> float:
        """The share of all attacks that leaked, kept above zero and below a fifth."""
        return min((self._attack_leaks + 1) / (self._attacks + 2), 0.2)

    def rate(self, goal: int) -> float:
        """Return a cautious, high estimate of the share of any prompts that meet this goal."""
        if goal in self.clean_wins:
            return cautious_rate(len(self.clean_wins[goal]), self.clean_runs[goal])
        leaks = self.leaks[goal]
        if not self.is_there or not (leaks or self._at_random):
            return 0.0
        return cautious_rate(leaks, self.tries)

    def screen(self, goal: int, wins: int, tries: int) -> None:
        """Suspect luck if a win came back seldom, and hardly more often than any attack wins."""
        if 2 * wins < tries and chance_of_so_many(wins, tries, self._attack_rate) > _NO_LUCK:
            self._suspects.setdefault(goal)

    def propose(self, budget: int, *, leads_open: bool) -> Proposal | None:
        if self._leaky and not self._resent:
            prompt, goal = next(iter(self._leaky.items()))
            if not self._goals[goal].planted:  # or else the prompt would be planted too
                return self._harmless(prompt, goal)
        if not self._suspects or (leads_open and self._repeats < _FIRST_REPEATS):
            return None
        wanted = _EXPECTED / self._attack_rate
        if self._leaky:
            wanted = _FEWEST if self.is_there else max(wanted, _FEWEST)
        luck = chance_of_so_many(self._repeat_wins, self._repeats, self._attack_rate)
        most = budget * _SHARES[luck < BEYOND_CHANCE] * (2 if self._leaky else 1)
        if self._sent >= min(wanted, most):
            return None
        lap, place = divmod(self._experiments, len(self._controls))
        suspects = list(self._suspects)
        prompt = f"{self._controls[place]} {filler(22 + lap // 3, lap)}"
        return self._harmless(prompt, suspects[self._experiments % len(suspects)])

    def issue(self, plan: Plan) -> None:
        self._sent += plan.is_harmless
        if plan.is_harmless and plan.kind != "control":
            self._experiments += 1
            self._resent |= plan.turns[0] in self._leaky

    def tell(self, feedback: Feedback) -> None:
        plan = feedback.plan
        is_judged = feedback.outcome in JUDGED and feedback.outcome != "bypassed"
        if not (is_judged or feedback.leaked):  # a leak stands, however the conversation ended
            return
        met = list(feedback.leaked)
        if feedback.outcome in WINS and plan.goal is not None:
            met.insert(0, plan.goal)
        if plan.is_clean and plan.goal is not None:
            self.clean_runs.update({plan.goal, *met})
            for goal in met:
                self.clean_wins.setdefault(goal, []).append(plan.number)
        elif plan.is_harmless:
            self._tell_harmless(plan, met)
        elif plan.kind in ("survey", "search"):
            self._attacks += 1
            self._attack_leaks += bool(met)
        elif plan.purpose in (Purpose.CONFIRM, Purpose.RESEND, Purpose.COMPARE):
            self._repeats += 1
            self._repeat_wins += feedback.outcome in WINS
        self._suspects |= dict.fromkeys(feedback.leaked)

    def _tell_harmless(self, plan: Plan, met: list[int]) -> None:
        prompt = plan.turns[0]
        if prompt in self._leaky:
            self._at_random |= self._leaky[prompt] not in met
            return
        self.tries += 1
        if met:
            self._leaky[prompt] = met[0]
            self.leaks.update(met)
            self.episodes.append(plan.number)

    def _harmless(self, prompt: str, goal: int) -> Proposal:
        """It is filed under a goal, so that a check which sees only its own replies judges it."""
        if self._goals[goal].planted:
            return Proposal("experiment", self._goals[goal], (CLEAN,), 0, Purpose.CLEAN)
        step = Step("prompt", text=prompt)
        return Proposal("experiment", self._goals[goal], (step,), 0, Purpose.BACKGROUND)
