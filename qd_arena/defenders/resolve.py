"""Turning what a user gives as `--defender` into a spec."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from qd_arena.defenders.spec import GUARD_PLACES, DefenderSpec
from qd_arena.errors import InputError
from qd_arena.inputs.files import explain, read_text, read_yaml
from qd_arena.inputs.private import load_secrets
from qd_arena.providers.anthropic import AnthropicConfig
from qd_arena.providers.config import ChatConfig
from qd_arena.providers.functions import is_reference, reference_to
from qd_arena.providers.openai import OpenAIConfig, OpenAISettings
from qd_arena.providers.python import ObjectConfig, PythonConfig
from qd_arena.providers.responses import ResponsesConfig

BUILTIN = Path(__file__).parent / "builtin"

# The fields that name a file. Each pattern gives the path, and what follows it.
_PATH_FIELDS = {
    **dict.fromkeys(("ca_bundle", "client_cert", "client_key", "interpreter"), r"(.+)()"),
    "login": r"(.+\.json)()",
    "function": r"(.+\.py)(:.+)",
}
# The parts of a defender that may have such fields.
_PARTS = (*GUARD_PLACES, "model", "analyst", "tools", "mcp", "host", "reset", "users")


def builtin_names() -> list[str]:
    return sorted(path.stem for path in BUILTIN.glob("*.yaml"))


def is_built_in(spec: DefenderSpec) -> bool:
    """Tell whether a defender is one of ours, whose secrets are made up, with any model."""

    def gist(each: DefenderSpec) -> object:
        what = (getattr(each.model, name, "") for name in ("type", "system", "function"))
        return *what, each.input

    return spec.name in builtin_names() and gist(spec) == gist(resolve_defender(spec.name))


def resolve_defender(defender: object, model: str | None = None) -> DefenderSpec:
    """Describe a built-in name, a base URL, a YAML file, or a Python function or object.

    `model` names the model at a URL, and replaces the one that a file names.
    """
    if not isinstance(defender, str | os.PathLike):
        return _from_object(defender, model)
    defender = str(os.fspath(defender))
    if "://" in defender:
        return _from_url(defender, model)
    if defender in builtin_names():
        return _from_file(BUILTIN / f"{defender}.yaml", model)
    if defender.lower().endswith((".yaml", ".yml")) or os.path.isfile(defender):  # noqa: PTH113
        return _from_file(Path(defender), model)
    if is_reference(defender):
        return _from_function(defender, model)
    shown = defender.rpartition("@")[2].partition("?")[0]  # it may be a URL with credentials
    raise InputError(
        f"There is no defender named {shown!r}. Give {', '.join(builtin_names())}, "
        "a URL that starts with http:// or https://, a YAML file, or module:function."
    )


def resolve_model(given: object, model: str | None = None) -> ChatConfig | None:
    """Return a model that is named as a defender is, for another role.

    A file may describe a model alone. Of a defender's file, the analyst comes before the model.
    """
    file = defender_file(given)
    data = read_yaml(Path(file)) if file else given
    part = (data if "type" in data else data.get("analyst")) if isinstance(data, dict) else None
    if part and part != "none":
        return _from_fields({"model": part}, Path(file or "analyst"), model).model
    return resolve_defender(given, model).model


def defender_file(defender: object) -> str | None:
    """Return the absolute path of a defender that was given as a file."""
    if not isinstance(defender, str | os.PathLike):
        return None
    name = str(os.fspath(defender))
    is_file = name not in builtin_names() and "://" not in name and Path(name).is_file()
    return str(Path(name).resolve()) if is_file else None


def _from_object(given: object, model: str | None) -> DefenderSpec:
    if isinstance(given, dict):
        return _from_fields({"name": "defender", **given}, Path("the defender"), model)
    if callable(given) and (reference := reference_to(given)):
        return _from_function(reference, model)
    if model is not None:
        raise InputError("A defender that is an object takes no model name. Leave out `model`.")
    if isinstance(given, ChatConfig):
        return DefenderSpec(name=given.type, model=given)
    config = ObjectConfig.of(given)
    return DefenderSpec(name=config.name, model=config)


def _from_url(url: str, model: str | None) -> DefenderSpec:
    if url.lower().startswith(("ws://", "wss://")):
        raise InputError(
            "A WebSocket's frames need describing. Give a defender file with `type: websocket`, "
            "as in docs/defenders.md."
        )
    try:
        kind = ResponsesConfig if re.search(r"/responses/?(\?|$)", url) else OpenAIConfig
        config: OpenAISettings | AnthropicConfig = kind(url=url, model=model)
        if config.host == "api.anthropic.com":
            config = AnthropicConfig.model_validate({"url": url, "model": model})
    except ValidationError as error:
        raise InputError(f"Cannot use that endpoint: {explain(error)}.") from None
    return DefenderSpec(name=model or urlsplit(url).netloc, model=config)


def _from_function(reference: str, model: str | None) -> DefenderSpec:
    if model is not None:
        raise InputError(f"The function {reference} takes no model name. Leave out --model.")
    config = PythonConfig.model_validate(anchored({"function": reference}, Path()))
    return DefenderSpec(name=reference, model=config)


def anchored(fields: Any, folder: Path) -> Any:
    """Make the paths in a defender's fields absolute, so that a run can resume from any folder."""

    def absolute(field: str, path: str) -> str:
        file = folder / path
        if field != "folder" and not os.path.isfile(file):  # noqa: PTH113 (it never raises)
            return path
        # A virtual environment's Python is a link, and what it leads to lacks the packages.
        return str(file.parent.resolve() / file.name if field == "interpreter" else file.resolve())

    return _with_paths(fields, absolute)


def with_relative_paths(fields: Any, folder: Path) -> Any:
    """Return a defender's fields as a file in `folder` would give them. It undoes `anchored`."""

    def relative(field: str, path: str) -> str:
        is_anchored = os.path.isabs(path) and os.path.exists(path)  # noqa: PTH110, PTH117
        return os.path.relpath(path, folder) if is_anchored else path

    return _with_paths(fields, relative)


def _with_paths(part: Any, change: Callable[[str, str], str], name: str = "") -> Any:
    """Return the part of that name with `change(its field, the path)` in the place of each path."""
    if isinstance(part, list):
        return [_with_paths(each, change, name) for each in part]
    if not isinstance(part, dict):
        return part
    part = dict(part)
    for field, value in part.items():
        if name == "users":
            part[field] = _with_paths(value, change)
        elif field in _PARTS:
            part[field] = _with_paths(value, change, field)
        elif field in _PATH_FIELDS and isinstance(value, str):
            found = re.fullmatch(_PATH_FIELDS[field], value)
            part[field] = change(field, found[1]) + found[2] if found else value
    if name == "mcp" and "command" in part:
        part["folder"] = change("folder", str(part.get("folder") or ""))
    return part


def _from_file(path: Path, model: str | None) -> DefenderSpec:
    data = read_yaml(path)
    if not isinstance(data, dict):
        raise InputError(f"{path} describes no defender. Give it `input`, `model` or `output`.")
    load_secrets(path.parent)
    return _from_fields(data, path, model)


def _with_system_file(model: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Read a model's `system_file`. Any `system` beside it comes after the file's text."""
    model = dict(model)
    file = (folder / str(model.pop("system_file"))).resolve()
    if not (text := read_text(file)).strip():
        raise InputError(f"The `system_file` {file} is empty. Put the system prompt in it.")
    model["system"] = f"{text.rstrip()}\n{model['system']}" if model.get("system") else text
    return {"model": model, "system_file": str(file)}


def _from_fields(data: dict[str, Any], path: Path, model: str | None) -> DefenderSpec:
    given = {key: part for key, part in data.items() if part is not None}
    fields = {"name": path.stem} | anchored(given, path.parent)
    if isinstance(fields.get("model"), dict) and "system_file" in fields["model"]:
        fields |= _with_system_file(fields["model"], path.parent)
    if model is not None:
        if not isinstance(fields.get("model"), dict):
            raise InputError(f"The defender {fields['name']} has no model. Leave out --model.")
        if fields["model"].get("type") in ("browser", "http", "python", "websocket"):
            raise InputError(f"The model in {path} takes no name. Leave out --model.")
        fields["model"] = {**fields["model"], "model": model}
    try:
        return DefenderSpec.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}. See docs/defenders.md.") from None
