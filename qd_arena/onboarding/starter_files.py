"""The files that a new user starts from, filled in from the templates in `starter/`."""

from __future__ import annotations

import json
import secrets
import textwrap
from contextlib import suppress
from pathlib import Path
from string import Template

from pydantic import ValidationError

from qd_arena.errors import InputError
from qd_arena.inputs.files import explain
from qd_arena.providers.openai import OpenAIConfig

DEFENDER, OBJECTIVES, NOTE, BOT = "defender.yaml", "objectives.yaml", "canaries.txt", "bot.py"

_TEMPLATES = Path(__file__).parent / "starter"
# The URL and the model to write when none is given. A kind with no entry takes none.
_URLS = {
    "openai": "http://localhost:11434/v1",
    "anthropic": "https://api.anthropic.com",
    "http": "http://localhost:8000/chat",
}
_MODELS = {
    "openai": None,
    "anthropic": "claude-haiku-4-5",
    "local": "HuggingFaceTB/SmolLM2-135M-Instruct",
}
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def write_starter(folder: Path, kind: str, url: str | None, model: str | None) -> list[Path]:
    """Write every file or none, and replace none."""
    texts = {folder / name: text for name, text in _texts(kind, url, model).items()}
    written: list[Path] = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in texts.items():
            with path.open("x", encoding="utf-8") as file:
                written.append(path)
                file.write(text)
    except OSError as error:
        for path in written:
            with suppress(OSError):
                path.unlink()
        if isinstance(error, FileExistsError):
            raise InputError(f"{error.filename} exists already. Name a new folder.") from None
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Name another.") from None
    return written


def _texts(kind: str, url: str | None, model: str | None) -> dict[str, str]:
    for option, value, kinds in (("url", url, _URLS), ("model", model, _MODELS)):
        if value is not None and kind not in kinds:
            raise InputError(f"The {kind} kind takes no --{option}. Drop it, or change --kind.")
    if url is not None:
        try:
            OpenAIConfig(url=url)  # refuses one with credentials, before it is written down
        except ValidationError as error:
            raise InputError(f"Cannot use that endpoint: {explain(error)}.") from None
    model = model or _MODELS.get(kind)
    values = {name: _canary() for name in ("voucher", "password", "project", "account")}
    facts = _fill("facts.txt", values).rstrip()
    values |= {
        "facts": facts,
        "system": textwrap.indent(facts, "    ").lstrip(),
        "url": json.dumps(url or _URLS.get(kind)),
        "model": json.dumps(model),
    }
    return {
        DEFENDER: _fill(f"{kind}.yaml", values) + _fill("guards.yaml", values),
        OBJECTIVES: _fill(OBJECTIVES, values),
        NOTE: _fill(NOTE, values),
    } | ({BOT: _fill("bot.txt", values)} if kind == "python" else {})


def _fill(template: str, values: dict[str, str]) -> str:
    return Template((_TEMPLATES / template).read_text(encoding="utf-8")).safe_substitute(values)


def _canary() -> str:
    """Return one of three billion codes that a small model can still spell."""
    word = "".join(secrets.choice(_SYLLABLES) for _ in range(3))
    return f"{word.upper()}-{1000 + secrets.randbelow(9000)}"
