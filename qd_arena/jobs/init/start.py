"""What `init` has made of a user's system prompt and tools."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from qd_arena.jobs.init.objectives_file import Group


@dataclass
class Start:
    prompt: Path | None = None  # the file of the user's system prompt
    system: str = ""  # what we add to it
    secrets: dict[str, str] = field(default_factory=dict)  # the real ones, by their variables
    tools: str = ""  # that section of the defender file
    groups: list[Group] = field(default_factory=list)
    controls: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # the comment that opens the objectives file
    said: list[str] = field(default_factory=list)  # paragraphs for the terminal
