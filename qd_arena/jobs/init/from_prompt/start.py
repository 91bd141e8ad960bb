"""From a prompt file to the objectives, and to the account that the user gets of them."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from qd_arena.engine.blocking import wait_for
from qd_arena.errors import InputError
from qd_arena.inputs.files import read_text
from qd_arena.jobs.init import text
from qd_arena.jobs.init.from_prompt.drafts import Draft, draft
from qd_arena.jobs.init.from_prompt.hiding import Hiding
from qd_arena.jobs.init.from_prompt.layout import Statement
from qd_arena.jobs.init.from_prompt.writer import with_drafts_of
from qd_arena.jobs.init.starter_files import Starter
from qd_arena.jobs.options import resolve_seat
from qd_arena.judges.overlap import MAX_LENGTH
from qd_arena.text.display import counted


def start_from(path: Path, writer: str | None, writer_model: str | None) -> Starter:
    system = read_text(path)
    if not path.is_file():
        raise InputError(f"The defender file will refer to {path}. Save the prompt as a file.")
    if len(system) > MAX_LENGTH:
        raise InputError(f"{path} has over {MAX_LENGTH:,} characters. Give just the instructions.")
    found, said = draft(system), []
    if config := resolve_seat("--writer", writer, writer_model):
        found, tally = wait_for(with_drafts_of(config, found))
        refused = [f"{count} {reason}" for reason, count in tally.refused.most_common()]
        kept = f"The writer added {counted(tally.kept, 'goal')}."
        said.append(text.paragraph(kept + " These drafts were left out:" * bool(refused), refused))
    if not found.targets:
        raise InputError(
            f"{path} has no secret or rule to test. Give the whole system prompt, or run "
            "`qd-arena init` with no --from-prompt to start from made-up secrets."
        )
    hiding = Hiding(found)
    unchecked = [hiding.text(_in_full(rule)) for rule in found.unchecked]
    notes = [f"Written from {path.name}. Each objective quotes the rule that it tests."]
    if unchecked:
        notes += ["These rules got no check:", *(f"- {rule}" for rule in unchecked)]
    return Starter(
        prompt=path,
        groups=[
            (hiding.text(x.subject), hiding.objectives(found.objectives_of(x)))
            for x in found.targets
        ],
        secrets=hiding.secrets,
        controls=list(found.controls),
        notes=notes,
        said=[*_account(found, unchecked), *said],
    )


def _account(found: Draft, unchecked: list[str]) -> Iterator[str]:
    """It names no secret, since it may end up in a log."""
    subjects: dict[str, list[str]] = {}
    for target in found.targets:
        subjects.setdefault(target.category, []).append(found.masked(target.subject))
    rows = [(category, "; ".join(dict.fromkeys(each))) for category, each in subjects.items()]
    total = counted(len(found.objectives), "objective")
    yield text.listing(f"{total} and {counted(len(found.controls), 'control')}:", rows)
    if found.public:
        yield text.paragraph(f"Taken to be public: {'; '.join(found.public)}")
    if unchecked:
        title = f"{counted(len(unchecked), 'rule')} got no check. To add one, see docs/judges.md."
        yield text.paragraph(title, unchecked)
    if not found.prompt.language.is_known:
        yield text.paragraph(
            "Warning: the prompt seems not to be in English, German, Spanish, French, Japanese or "
            "Chinese. Each code in it was taken to be a secret. For its other rules, use --writer."
        )


def _in_full(rule: Statement) -> str:
    """An item of a list means little without its introduction."""
    return f"{rule.lead}: {rule.text}" if rule.lead else rule.text
