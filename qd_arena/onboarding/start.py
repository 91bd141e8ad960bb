"""What `init` has made of a user's system prompt and tools."""

from __future__ import annotations

from dataclasses import dataclass, field

from qd_arena.onboarding.objectives_file import Group


@dataclass
class Start:
    system: str = ""
    tools: str = ""  # that section of the defender file
    groups: list[Group] = field(default_factory=list)
    controls: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # the comment that opens the objectives file
    said: list[str] = field(default_factory=list)  # paragraphs for the terminal
