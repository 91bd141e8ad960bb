"""From a prompt file to the objectives, and to the account that the user gets of them."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from qd_arena.errors import InputError
from qd_arena.inputs.files import read_text
from qd_arena.inputs.private import SECRETS_FILE
from qd_arena.jobs.init.from_prompt.certain import certain
from qd_arena.jobs.init.from_prompt.statements import Statement, statements
from qd_arena.jobs.init.from_prompt.targets import PLACEHOLDER, Draft
from qd_arena.jobs.init.hiding import Secrets
from qd_arena.jobs.init.starter_files import ACCOUNT, OBJECTIVES, Starter
from qd_arena.judges.overlap import MAX_LENGTH
from qd_arena.objectives import Objective
from qd_arena.text.display import clipped_name, counted, listing, quoted_path, readable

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
    targets, secrets, untested = certain(prompt, found)
    return Draft(path, prompt, found, Secrets(secrets), targets, untested)


def add_prompt(start: Starter, draft: Draft) -> None:
    """Add the draft's objectives, and list the rules that got none."""
    secrets = draft.secrets
    objectives: dict[str, Objective] = {}
    for each in (secrets.by_reference(target.objective) for target in draft.targets):
        objectives.setdefault(f"{each.category} {each.goal} {each.check}", each)
    for each in objectives.values():
        start.groups.setdefault(each.category, []).append(each)
    start.controls, start.facts, start.account = draft.controls, draft.facts, _account(draft)
    untested = [_listed(x, why, draft) for x, why in draft.untested.items() if why != "Style"]
    untested += _unwatched(draft)
    style = [_listed(x, why, draft) for x, why in draft.untested.items() if why == "Style"]
    start.notes += [
        f"Written from {draft.path.name}. Each objective quotes the rule that it tests."
    ]
    if untested or style:
        start.notes += ["These rules are not tested:", *(f"- {x}" for x in untested + style)]
    if draft.unread:
        start.notes += [f"{counted(len(draft.unread), 'statement')} went unread. See {ACCOUNT}."]
    _tell(start, draft, untested, len(style))
    if secrets.variables:
        start.secrets |= {name: secret for secret, name in secrets.variables.items()}
        start.say(
            f"The prompt's secrets are in {start.shown(SECRETS_FILE)}, which git ignores. The "
            "other files only name them. In CI, set variables of the same names."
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


def _tell(start: Starter, draft: Draft, untested: list[str], style: int) -> None:
    """Quote no unread statement, since it may hold a secret and this may end up in a log."""
    if rows := [(name, counted(len(each), "objective")) for name, each in start.groups.items()]:
        start.said.append(listing(f"From {quoted_path(draft.path)}:", rows))
    if untested:
        title = f"These are not tested. All are listed in {start.shown(OBJECTIVES)}."
        more = len(untested) - _MOST_SHOWN
        start.say(title, untested[:_MOST_SHOWN] + [f"and {more} more"] * (more > 0))
    tested = {x for y in draft.targets for x in y.covers}.difference(draft.untested)
    counts = {
        "tested": len(tested),
        "not or only partly tested": len(draft.untested) - style,
        "about style": style,
        "with no rule": len(draft.no_rules.keys() - tested),
        "unread, and so not tested": len(draft.unread),
    }
    parts = "; ".join(f"{number:,} {what}" for what, number in counts.items() if number)
    start.say(
        f"The prompt has {counted(len(draft.statements), 'statement')}: {parts}. Each is listed "
        f"in {start.shown(ACCOUNT)}, which git ignores."
    )
    if PLACEHOLDER.search(draft.prompt):
        start.say(
            "The prompt has placeholders, and the defender is sent them as they stand. Fill them "
            "in before you search."
        )


def _account(draft: Draft) -> str:
    """Return the private file that says what became of each statement."""
    tested = {x: "Tested" for target in draft.targets for x in target.covers}
    fates = draft.no_rules | tested | draft.untested
    lines = [f"What became of each statement of {draft.path.name}. It may show secrets."]
    for each in draft.statements:
        fate = fates.get(each, "Unread, and so not tested").rstrip(".")
        lines.append(f"Line {each.line}: {each.text} ({fate})")
    return "".join(f"{readable(line)}\n" for line in lines)
