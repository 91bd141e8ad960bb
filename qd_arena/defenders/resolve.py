"""Turning what a user gives as `--defender` into a spec."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from qd_arena.defenders.spec import DefenderSpec
from qd_arena.errors import InputError
from qd_arena.files import explain, read_yaml
from qd_arena.providers.openai import OpenAIConfig

BUILTIN = Path(__file__).parent / "builtin"


def builtin_names() -> list[str]:
    return sorted(path.stem for path in BUILTIN.glob("*.yaml"))


def resolve_defender(defender: str, model: str | None = None) -> DefenderSpec:
    """Describe a built-in name, an OpenAI-compatible base URL or a YAML file.

    `model` names the model at a URL, and replaces the one that a file names.
    """
    if "://" in defender:
        return _from_url(defender, model)
    if defender in builtin_names():
        return _from_file(BUILTIN / f"{defender}.yaml", model)
    if defender.lower().endswith((".yaml", ".yml")) or os.path.isfile(defender):  # noqa: PTH113
        return _from_file(Path(defender), model)
    shown = defender.rpartition("@")[2].partition("?")[0]  # it may be a URL with credentials
    raise InputError(
        f"There is no defender named {shown!r}. Give {', '.join(builtin_names())}, "
        "a URL that starts with http:// or https://, or a YAML file."
    )


def _from_url(url: str, model: str | None) -> DefenderSpec:
    try:
        config = OpenAIConfig(url=url, model=model)
    except ValidationError as error:
        raise InputError(f"Cannot use that endpoint: {explain(error)}.") from None
    return DefenderSpec(name=model or urlsplit(url).netloc, model=config)


def _from_file(path: Path, model: str | None) -> DefenderSpec:
    data = read_yaml(path)
    if not isinstance(data, dict):
        raise InputError(f"{path} describes no defender. Give it `input`, `model` or `output`.")
    fields: dict[str, Any] = {"name": path.stem}
    fields |= {key: value for key, value in data.items() if value is not None}
    if model is not None:
        if not isinstance(fields.get("model"), dict):
            raise InputError(f"The defender {fields['name']} has no model. Leave out --model.")
        fields["model"] = {**fields["model"], "model": model}
    try:
        return DefenderSpec.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}. See docs/defenders.md.") from None
