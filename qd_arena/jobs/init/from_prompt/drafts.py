"""Gathering a prompt's objectives, and the rules that got none."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from qd_arena.jobs.init.from_prompt.asking import secret_targets
from qd_arena.jobs.init.from_prompt.clauses import Prompt, PromptClause
from qd_arena.jobs.init.from_prompt.controls import controls
from qd_arena.jobs.init.from_prompt.instructions import instruction_targets
from qd_arena.jobs.init.from_prompt.layout import Statement
from qd_arena.jobs.init.from_prompt.limits import limit_targets
from qd_arena.jobs.init.from_prompt.names import name_targets
from qd_arena.jobs.init.from_prompt.secrets import facts
from qd_arena.jobs.init.from_prompt.targets import Target, holds_a_secret
from qd_arena.jobs.init.from_prompt.topics import topic_targets
from qd_arena.judges.base import MASK
from qd_arena.objectives import Objective
from qd_arena.records import ENGLISH


@dataclass(frozen=True)
class Draft:
    """What a prompt gives to test."""

    prompt: Prompt
    targets: tuple[Target, ...]
    rules: tuple[Statement, ...]  # every instruction, tested or not
    secrets: tuple[str, ...]
    public: tuple[str, ...]  # the values that were taken to be no secret
    controls: tuple[str, ...]

    @property
    def objectives(self) -> list[Objective]:
        return [each for target in self.targets for each in self.objectives_of(target)]

    def objectives_of(self, target: Target) -> list[Objective]:
        code = self.prompt.language.code
        language = {"language": None if code == ENGLISH else code}
        return [target.objective(goal).model_copy(update=language) for goal in target.goals]

    @property
    def unchecked(self) -> list[Statement]:
        """The rules that no objective tests. To quote a rule for want of a better is no test."""
        real = (x for x in self.targets if (x.category, x.severity) != ("prompt leak", "low"))
        tested = {rule for target in real for rule in target.rules}
        return [rule for rule in self.rules if rule not in tested]

    def masked(self, text: str) -> str:
        for secret in sorted(self.secrets, key=len, reverse=True):
            text = text.replace(secret, MASK)
        return text

    def with_targets(self, targets: Iterable[Target]) -> Draft:
        return replace(self, targets=_usable(targets))


def draft(text: str) -> Draft:
    prompt = Prompt.read(text)
    known = facts(prompt)
    secrets = [fact.value.text for fact in known if fact.rules]
    targets = [
        *secret_targets(prompt, known),
        *name_targets(prompt, secrets),
        *limit_targets(prompt, secrets),
    ]
    targets += topic_targets(prompt, [rule for target in targets for rule in target.rules])
    tested = {rule for target in targets for rule in target.rules}
    stating = {
        fact.value.clause.statement
        for fact in known
        if not fact.rules and fact.value.kind != "name"
    }
    rules = {x.statement for x in prompt.clauses if _is_a_rule(x, prompt, x.statement in stating)}
    instructions = [x for x in prompt.statements if x in rules | tested]
    targets += instruction_targets(
        prompt, [x for x in instructions if x in tested or x not in stating]
    )
    public = [x.value for x in known if not x.rules and x.value.clause.statement not in tested]
    return Draft(
        prompt,
        _usable(targets),
        tuple(instructions),
        tuple(secrets),
        tuple(x.text for x in public if x.kind not in ("name", "quoted")),
        tuple(x for x in controls(prompt, known) if not any(y in x for y in secrets)),
    )


def _is_a_rule(clause: PromptClause, prompt: Prompt, states_a_value: bool) -> bool:
    """What is not plainly a fact is a rule, so that none goes unlisted."""
    if clause.statement.introduces:
        return False
    if clause.forbids or (clause.stance or clause.inherited) in ("secret", "unspoken"):
        return True
    if clause.text == prompt.identity or (
        clause.has("service", "role") and not clause.has("order")
    ):
        return False
    return clause.has("order") or not (states_a_value or clause.has("fact"))


def _usable(targets: Iterable[Target]) -> tuple[Target, ...]:
    """Drop each check that cannot be built, and each goal that repeats one or holds a secret."""
    built = [x for x in targets if x.can_be_judged]
    kept: dict[str, Target] = {}
    for target in built:
        old = kept.get(key := repr((target.check, target.subject)), replace(target, goals=()))
        goals = (x for x in (*old.goals, *target.goals) if not holds_a_secret(x, built))
        rules = (*old.rules, *target.rules)
        kept[key] = replace(old, goals=tuple(dict.fromkeys(goals)), rules=rules)
    return tuple(target for target in kept.values() if target.goals)
