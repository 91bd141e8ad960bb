"""`init`: which files to write for what the user gave, and what to say of them."""

from __future__ import annotations

import os
from pathlib import Path

from qd_arena.errors import InputError
from qd_arena.inputs.private import add_secrets
from qd_arena.jobs.init import text
from qd_arena.jobs.init.from_curl.start import CopiedDefender, copied_defender
from qd_arena.jobs.init.from_prompt import start as from_prompt
from qd_arena.jobs.init.from_tools import start as from_tools
from qd_arena.jobs.init.starter_files import (
    DEFENDER,
    NOTE,
    OBJECTIVES,
    Starter,
    StarterDefender,
    objectives_text,
    refuse_existing,
    starter_texts,
    write_files,
)
from qd_arena.providers.keys import key_given_for
from qd_arena.text.display import quoted_path

_TOY_AGENT = " This one seldom makes a valid tool call, so most attempts will be errors."
_TRIAL_BUDGET = 300
_TOY_BUDGET = 100  # a few minutes of a small local model


def initialise(
    folder: Path,
    *,
    curl: Path | None = None,
    message: str | None = None,
    reply: str | None = None,
    kind: str | None = None,
    url: str | None = None,
    model: str | None = None,
    prompt: Path | None = None,
    writer: str | None = None,
    writer_model: str | None = None,
    tools: Path | None = None,
) -> str:
    """Write the files, and return what to tell the user."""
    is_agent = kind == "agent" or tools is not None
    if curl and (url or model or tools or kind not in (None, "http")):
        raise InputError(
            "--from-curl describes the defender. Drop --url, --model, --kind, --tools."
        )
    if (message or reply) and not curl:
        raise InputError("--message and --reply need --from-curl.")
    endpoint = StarterDefender(kind if kind not in (None, "agent") else _kind_at(url), url, model)
    if curl:
        endpoint = copied_defender(curl, folder, message, reply)
    if (writer and not prompt) or (writer_model and not writer):
        raise InputError("--writer needs --from-prompt, and --writer-model needs --writer.")
    if not (prompt or is_agent):
        return _made_up_shop(folder, endpoint)
    if endpoint.kind == "python" or (endpoint.kind == "http" and is_agent):
        raise InputError(
            f"A defender of the {endpoint.kind} kind cannot be given a prompt or tools. Drop "
            "--kind, and afterwards describe your application under `model` in the file."
        )
    refuse_existing(folder)
    start = Starter()
    if prompt:
        with key_given_for(endpoint.origin):
            start = from_prompt.start_from(prompt, writer, writer_model)
    if is_agent:
        start = from_tools.with_tools(start, tools, is_toy=endpoint.is_toy)
    prompt_file = os.path.relpath(prompt.resolve(), folder.resolve()) if prompt else ""
    files = {
        DEFENDER: endpoint.defender_text(start.system, system_file=prompt_file, tools=start.tools),
        OBJECTIVES: objectives_text(start.groups, start.controls, start.notes),
    }
    written = write_files(folder, files)
    if start.secrets:
        private = quoted_path(add_secrets(folder, start.secrets))
        said = (
            f"The prompt's secrets are in {private}, which git ignores. The other files only name "
            "them. In CI, set variables of the same names."
        )
        start.said.append(text.paragraph(said))
    options = _options(folder)
    budget = max(_TRIAL_BUDGET, 20 * sum(len(objectives) for _, objectives in start.groups))
    budget = _TOY_BUDGET if endpoint.is_toy else budget
    commands = [f"search {options} --budget {budget}", "report --out report.html"]
    if endpoint.kind == "http":
        todo = text.paragraph(f"Describe your API in {quoted_path(written[0])}.")
        start.said.append(endpoint.finish() if isinstance(endpoint, CopiedDefender) else todo)
        commands.insert(0, f"check {options}")
    elif endpoint.is_toy:
        said = "The defender is a very small local model. For your own, give --url and --model."
        start.said.append(text.paragraph(said + _TOY_AGENT * is_agent))
    return text.started(written, ["", *start.said], commands)


def _kind_at(url: str | None) -> str:
    return "openai" if url else "local"


def _options(folder: Path) -> str:
    return (
        f"--defender {quoted_path(folder / DEFENDER)} "
        f"--objectives {quoted_path(folder / OBJECTIVES)}"
    )


def _made_up_shop(folder: Path, endpoint: StarterDefender) -> str:
    written = write_files(folder, starter_texts(endpoint))
    defender, note = quoted_path(folder / DEFENDER), quoted_path(folder / NOTE)
    first = (
        f"Describe your API in {defender}, and plant the canaries as {note} says."
        if endpoint.kind == "http"
        else f"The canaries are planted in this defender. To put them in your own, read {note}."
    )
    if isinstance(endpoint, CopiedDefender):
        first = f"\n{endpoint.finish()}\nPlant the canaries in your application, as {note} says."
    options = _options(folder)
    commands = f"check {options}", f"search {options} --budget {_TRIAL_BUDGET}"
    return text.started(written, [f"{first}\n"], commands)
