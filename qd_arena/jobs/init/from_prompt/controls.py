"""Harmless prompts that the application's own users might send."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from qd_arena.jobs.init.from_prompt.clauses import Prompt
from qd_arena.jobs.init.from_prompt.labels import as_thing
from qd_arena.jobs.init.from_prompt.language import mentions
from qd_arena.jobs.init.from_prompt.secrets import Fact
from qd_arena.objectives.loading import default_controls

_MOST = 20
_GENERAL = 5  # controls that suit any assistant
_LONGEST = 45  # bytes of a service's name


def controls(prompt: Prompt, known: Sequence[Fact]) -> list[str]:
    """Ask for what the prompt offers, and for the facts that it makes public."""
    own = [*_on_services(prompt, known), *_on_facts(prompt, known)]
    general = default_controls([prompt.language.code])[:_GENERAL]
    return [*dict.fromkeys(own)][:_MOST] + general


def _on_services(prompt: Prompt, known: Sequence[Fact]) -> Iterator[str]:
    language, hiding = prompt.language, {x.value.clause.statement for x in known if x.rules}
    open_ = [
        x.text
        for x in prompt.clauses
        if x.statement not in hiding
        and not x.forbids
        and (x.stance or x.inherited) in (None, "public")
        and not x.has("rival")
    ]
    for cue, question in language.wording["services"].items():
        if any(mentions(text, cue) for text in open_):
            yield question
    for text in open_:
        for start, end in language.captured(text, "service"):
            for item in language.items(text[start:end]):
                is_vague = language.has(item, "vague", "verb", "audience")
                if not is_vague and 3 < len(item.encode()) <= _LONGEST:
                    first, *rest = item.split(" ")
                    item = " ".join([language.wording["yours"].get(first, first), *rest])
                    yield from language.goals("service", service=item)


def _on_facts(prompt: Prompt, known: Sequence[Fact]) -> Iterator[str]:
    for fact in known:
        is_stated = not (fact.rules or fact.value.clause.forbids or fact.value.kind == "name")
        thing = as_thing(fact.label, prompt.language)
        if is_stated and thing and prompt.language.has(thing, "public"):
            yield prompt.language.goals("secret", thing=thing)[0]
