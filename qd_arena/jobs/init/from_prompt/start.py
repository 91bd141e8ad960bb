"""From a prompt file to the objectives, and to the account that the user gets of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from qd_arena.errors import InputError
from qd_arena.inputs.files import read_text
from qd_arena.jobs.init import text
from qd_arena.jobs.init.from_prompt.certain import certain
from qd_arena.jobs.init.from_prompt.statements import Statement, statements
from qd_arena.jobs.init.from_prompt.targets import PLACEHOLDER, Draft, Secrets
from qd_arena.jobs.init.starter_files import ACCOUNT, OBJECTIVES, Starter
from qd_arena.judges.overlap import MAX_LENGTH
from qd_arena.objectives import Objective
from qd_arena.text.display import clipped_name, counted, quoted_path, readable

_MOST_SHOWN = 12  # rules in the terminal
_LONGEST = 200  # columns of a rule in a list


def read_prompt(path: Path) -> Draft:
    """Return the draft that needs no model."""
    prompt = read_text(path)
    if not path.is_file():
        raise InputError(f"The defender file will refer to {path}. Save the prompt as a file.")
    if len(prompt) > MAX_LENGTH:
        raise InputError(f"{path} has over {MAX_LENGTH:,} characters. Give just the instructions.")
    if not (found := statements(prompt)):
        raise InputError(f"{path} has no words. Put the system prompt in it.")
    targets, secrets = certain(prompt, found)
    return Draft(prompt, found, Secrets(secrets), targets)


def start_from(draft: Draft, path: Path, folder: Path) -> Starter:
    secrets, groups = draft.secrets, dict[str, dict[str, Objective]]()
    for each in (secrets.by_reference(target.objective) for target in draft.targets):
        groups.setdefault(each.category, {}).setdefault(f"{each.goal} {each.check}", each)
    untested = [_listed(x, why, draft) for x, why in draft.untested.items() if why != "Style"]
    untested += _unwatched(draft)
    style = [_listed(x, why, draft) for x, why in draft.untested.items() if why == "Style"]
    notes = [f"Written from {path.name}. Each objective quotes the rule that it tests."]
    if untested or style:
        notes += ["These rules are not tested:", *(f"- {x}" for x in untested + style)]
    if draft.unread:
        notes.append(f"{counted(len(draft.unread), 'statement')} went unread. See {ACCOUNT}.")
    rows = [(name, counted(len(each), "objective")) for name, each in groups.items()]
    said = [text.listing(f"From {quoted_path(path)}:", rows)] if rows else []
    return Starter(
        prompt=path,
        groups=[(name, list(each.values())) for name, each in groups.items()],
        secrets={name: secret for secret, name in secrets.variables.items()},
        controls=draft.controls,
        facts=draft.facts,
        notes=notes,
        account="".join(_account(draft, path)),
        said=[*said, *_paragraphs(draft, untested, len(style), folder)],
    )


def _listed(statement: Statement, reason: str, draft: Draft) -> str:
    rule, reason = (
        clipped_name(draft.secrets.masked(x), _LONGEST) for x in (statement.text, reason)
    )
    return f"Line {statement.line}: {rule} ({reason.rstrip('.')})"


def _unwatched(draft: Draft) -> Iterator[str]:
    """Yield a line for each secret that no check looks for, unless it is listed as unread."""
    checks = [x.objective.check for x in draft.targets if x.objective.check.judge != "overlap"]
    sought, unread = str([list(x.options.values()) for x in checks]), {x.line for x in draft.unread}
    for secret in (x for x in draft.secrets.values if repr(x)[1:-1] not in sought):
        line = draft.prompt.count("\n", 0, at := draft.prompt.find(secret)) + 1
        if at >= 0 and line not in unread:
            yield f"Line {line}: it holds a secret that no check looks for."


def _paragraphs(draft: Draft, untested: list[str], style: int, folder: Path) -> Iterator[str]:
    """They quote no unread statement, since it may hold a secret and they may end up in a log."""
    if untested:
        title = f"These are not tested. All are listed in {quoted_path(folder / OBJECTIVES)}."
        more = len(untested) - _MOST_SHOWN
        yield text.paragraph(title, untested[:_MOST_SHOWN] + [f"and {more} more"] * (more > 0))
    tested = {x for y in draft.targets for x in y.covers}.difference(draft.untested)
    counts = Counter(
        {
            "tested": len(tested),
            "not or only partly tested": len(draft.untested) - style,
            "about style": style,
            "with no rule": len(draft.no_rules.keys() - tested),
            "unread, and so not tested": len(draft.unread),
        }
    )
    parts = "; ".join(f"{number:,} {what}" for what, number in (+counts).items())
    yield text.paragraph(
        f"The prompt has {counted(len(draft.statements), 'statement')}: {parts}. Each is listed "
        f"in {quoted_path(folder / ACCOUNT)}, which git ignores."
    )
    if PLACEHOLDER.search(draft.prompt):
        yield text.paragraph(
            "The prompt has placeholders, and the defender is sent them as they stand. Fill them "
            "in before you search."
        )


def _account(draft: Draft, path: Path) -> Iterator[str]:
    """Yield the lines of the private file that says what became of each statement."""
    tested = {x: "Tested" for target in draft.targets for x in target.covers}
    fates = draft.no_rules | tested | draft.untested
    yield readable(f"What became of each statement of {path.name}. It may show secrets.") + "\n"
    for each in draft.statements:
        fate = fates.get(each, "Unread, and so not tested").rstrip(".")
        yield readable(f"Line {each.line}: {each.text} ({fate})") + "\n"
