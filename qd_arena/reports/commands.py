"""The commands that go on with a run, repeat it, or send its attacks to a defender again."""

from __future__ import annotations

import shlex
from contextlib import suppress
from pathlib import Path

from qd_arena.defenders import builtin_names, resolve_defender
from qd_arena.errors import InputError
from qd_arena.results.models import Results
from qd_arena.spending.wording import higher_cap
from qd_arena.store import RunFile, Settings
from qd_arena.store.seeds import stands_alone
from qd_arena.store.settings import BUDGET, EloRules, default_lag
from qd_arena.text.display import quoted_path, visible

SEATS = ("analyst", "attacker")  # the options that name a model beside the defender
_ELO_OPTIONS = {"start": "initial-rating", "k": "k-factor", "snapshot_every": "snapshot-every"}


def resume_command(results: Results, path: Path) -> str:
    """Return the command that finishes a run, or takes a finished one to three times its budget."""
    run = results.run
    more = f" --budget {run.budget * 3}" * (run.finished or results.attempts.total >= run.budget)
    return f"qd-arena search --resume {quoted_path(path)}{more}{higher_cap(results.spending)}"


def repeating(run: RunFile) -> str:
    """Return the commands that make a search again, from a file for each of its inputs."""
    settings = run.settings
    files = ["defender", "objectives", *(x for x in SEATS if getattr(settings, x))]
    words = ["qd-arena search", *(f"--{option} {option}.yaml" for option in files)]
    defaults = {"seed": 0, "strategy": "qd", "lag": default_lag(settings.defenders)}
    for option, default in defaults.items():
        if (value := getattr(settings, option)) != default:
            words.append(f"--{option} {value}")
    for field, option in _ELO_OPTIONS.items():
        if (value := getattr(settings.elo, field)) != getattr(EloRules(), field):
            words.append(f"--{option} {str(value).removesuffix('.0')}")
    if settings.starts:
        words.append("--seeds FILE")
    # A search plans by its budget, so each stage is repeated.
    first, *raised = *run.earlier_budgets(), settings.budget
    words += [f"--budget {first}"] * (first != BUDGET) + ["--out again.db"] * bool(raised)
    resumes = (f"qd-arena search --resume again.db --budget {each}" for each in raised)
    return "\n".join([" ".join(words), *resumes])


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
