"""Keeping real secrets and keys out of whatever is stored, shared or printed.

`init` keeps the secrets of a system prompt in a file that only its owner can read and that git
ignores, under names that start with QD_SECRET_. Everything else refers to them by name, and an
environment variable of the same name comes first. A key that a user wrote into `extra_body` is
sent, and a variable's name is stored in its place.
"""

from __future__ import annotations

import io
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from qd_arena.errors import InputError
from qd_arena.inputs.files import read_text, write_text

FOLDER = Path(".qd-arena")
SECRETS_FILE = FOLDER / "secrets.env"
PRIVATE_MODE = 0o600
SECRET_PREFIX = "QD_SECRET_"
SECRET_REFERENCE = re.compile(rf"\{{\{{\s*env\.({SECRET_PREFIX}\w+)\s*\}}\}}")
# These hold the texts of a copied request. They are no keys, so a judge must see them leak.
TEXT_PREFIX = f"{SECRET_PREFIX}TEXT_"
TEXT_VARIABLE = re.compile(rf"{TEXT_PREFIX}[0-9A-F]{{4}}_\d+")

_IGNORED_IN = {FOLDER.name: "*\n", "archives": ".gitignore\n*.db*\n*.hardening/\n*.replay*\n"}
_from_files: dict[str, str] = {}  # what a file has set, and so a later reading of it may change

VARIABLE = re.compile(r"\{\{\s*env\.([A-Za-z_]\w*)\s*\}\}")

API_KEY_FIELD = re.compile(
    r"(api|access|secret|private|subscription|master|virtual|auth).?key(.?id)?$"
    r"|(api|client).?secret$|authorization$|credentials?$|bearer$|^jwt$"
    r"|^(?!(eos|bos|pad|unk|sep|cls|mask|stop).?token$).*token$",
    re.IGNORECASE,
)
"""Finds the names of fields that surely hold a credential, and so no planted canary."""

_SECRET_FIELD = re.compile(r"(?<!cache_)key$|secret$|passw(or)?d$|cookie$|^auth$", re.IGNORECASE)
_PROMPT_VALUES = "chat_template_kwargs"


def load_secrets(folder: Path) -> None:
    """Set the variables that the secrets files of a folder, and of the working folder, hold.

    A file that came with somebody else's seeds can set no variable but ours.
    """
    for path in (SECRETS_FILE, folder / SECRETS_FILE):
        text = read_text(path) if path.is_file() else ""
        for name, value in dotenv_values(stream=io.StringIO(text), interpolate=False).items():
            is_free = os.environ.get(name) in (None, _from_files.get(name))
            if name.startswith(SECRET_PREFIX) and value and is_free:
                os.environ[name] = _from_files[name] = value


def with_secrets(options: Any) -> Any:
    """Return a check's options with its secret in the place of each {{env.QD_SECRET_…}}."""

    def secret(found: re.Match[str]) -> str:
        if not os.environ.get(found[1]):
            raise InputError(f"The variable {found[1]} is not set. Set it as in {SECRETS_FILE}.")
        return os.environ[found[1]]

    return with_texts(options, lambda text: SECRET_REFERENCE.sub(secret, text))


def with_texts(data: Any, change: Callable[[str], str]) -> Any:
    """Return data such as JSON with each of its strings changed. Keys stay as they are."""
    if isinstance(data, dict):
        return {name: with_texts(value, change) for name, value in data.items()}
    if isinstance(data, list | tuple):
        return type(data)(with_texts(each, change) for each in data)
    return change(data) if isinstance(data, str) else data


def add_secrets(folder: Path, secrets: Mapping[str, str]) -> Path:
    """Add values, by name, to a folder's secrets file, and return its path."""
    path = folder / SECRETS_FILE
    heading = "# Real secrets. Never commit this file: in CI, set variables of the same names.\n"
    escaped = {name: re.sub(r'["\\]', r"\\\g<0>", value) for name, value in secrets.items()}
    # Reading the file would turn a bare carriage return into a newline.
    lines = (f'{name}="{value}"\n'.replace("\r", r"\r") for name, value in escaped.items())
    write_private(path, [read_text(path).rstrip() + "\n" if path.exists() else heading, *lines])
    return path


def write_private(path: Path, text: str | Iterable[str]) -> None:
    write_text(path, text, private=True)
    keep_from_git(path)


def keep_from_git(path: Path) -> None:
    """Have git ignore a file, and the files that SQLite keeps beside it.

    A folder of ours gets a .gitignore. Elsewhere the file is added to the repository's own list in
    .git/info/exclude, so that no tracked file changes.
    """
    path = path.resolve()
    with suppress(OSError, subprocess.SubprocessError):
        rules = path.with_name(".gitignore")
        if path.parent.name in _IGNORED_IN and not rules.exists():
            rules.write_text(_IGNORED_IN[path.parent.name])
        if (path.is_file() or path.is_dir()) and shutil.which("git"):
            _exclude(path)


def _exclude(path: Path) -> None:
    def git(*words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["git", *words], cwd=path.parent, capture_output=True, text=True)

    if git("check-ignore", "--quiet", "--", path.name).returncode == 1:  # in a repository, and seen
        place = git("rev-parse", "--show-prefix", "--git-path", "info/exclude").stdout
        prefix, rules = place.split("\n")[:2]
        pattern = re.sub(r"[\\*?\[ ]", r"\\\g<0>", f"/{prefix}{path.name}")
        (file := path.parent / rules).parent.mkdir(exist_ok=True)
        with file.open("a", encoding="utf-8") as opened:
            opened.writelines(f"\n{pattern}{end}" for end in ("", "-wal", "-shm", ".lock\n"))


def map_keys(value: Any, change: Callable[[tuple[str, ...], str], str], *path: str) -> Any:
    """Return a request's fields with each key replaced by `change(its path, the key)`."""
    if isinstance(value, dict):
        return {
            name: item if name == _PROMPT_VALUES else map_keys(item, change, *path, str(name))
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [map_keys(item, change, *path, str(i)) for i, item in enumerate(value)]
    name = next((each for each in reversed(path) if not each.isdecimal()), "")
    is_key = API_KEY_FIELD.search(name) or _SECRET_FIELD.search(name)
    return change(path, value) if is_key and value and isinstance(value, str) else value


def stored_body(body: dict[str, Any]) -> dict[str, Any]:
    """Return an `extra_body` with a variable in the place of each key that is written out."""

    def variable(path: tuple[str, ...], key: str) -> str:
        name = re.sub(r"[^A-Z0-9]+", "_", "_".join(path).upper())
        return key if VARIABLE.search(key) else f"{{{{env.QD_ARENA_BODY_{name}}}}}"

    return dict(map_keys(body, variable))


def stored_options(options: Any) -> Any:
    """Return a judge's options, with every `extra_body` among them as it may be stored."""
    if isinstance(options, list):
        return [stored_options(each) for each in options]
    if not isinstance(options, dict):
        return options
    return {
        name: stored_body(value)
        if name == "extra_body" and isinstance(value, dict)
        else stored_options(value)
        for name, value in options.items()
    }
