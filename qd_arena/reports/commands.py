"""The commands that send a run's attacks to a defender again."""

from __future__ import annotations

import shlex
from contextlib import suppress
from pathlib import Path

from qd_arena.defenders import builtin_names, resolve_defender
from qd_arena.errors import InputError
from qd_arena.store import Settings
from qd_arena.store.seeds import stands_alone
from qd_arena.text.display import quoted_path, visible


def replaying(run: Path, settings: Settings, seeds: str, against: Settings) -> list[str]:
    """Return the command that exports a run's seeds, and the one that replays them."""
    checks = (x for each in settings.pack.objectives for x in (each.check, each.expect) if x)
    file = None if all(map(stands_alone, checks)) else settings.objectives_file
    objectives = f" --objectives {quoted_path(from_here(Path(file)))}" if file else ""
    return [
        f"qd-arena export {quoted_path(run)} --out {seeds}",
        f"qd-arena replay {seeds} {visible(defender_options(against))}{objectives}",
    ]


def defender_options(settings: Settings) -> str:
    """Return the options that name a run's defender. One that a program made needs a FILE."""
    spec = settings.defender
    is_function = ":" in spec.name and hasattr(spec.model, "function")
    named = is_function or spec.name in builtin_names()
    source = spec.name if named else getattr(spec.model, "url", "FILE")
    if spec.name in settings.defender_files:
        source = str(from_here(Path(settings.defender_files[spec.name][0])))
    if model := getattr(spec.model, "model", None):
        with suppress(InputError):  # the file may be gone, or lack a model's name
            if getattr(resolve_defender(source).model, "model", None) == model:
                model = None
    return shlex.join(["--defender", source, *(["--model", model] if model else [])])


def from_here(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
