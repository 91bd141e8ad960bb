"""The defender file, the secrets and the account that `init --from-curl` gives."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from qd_arena.defenders.resolve import with_relative_paths
from qd_arena.inputs.parsing import comment_lines, yaml_lines
from qd_arena.inputs.private import add_secrets
from qd_arena.jobs.init import text
from qd_arena.jobs.init.from_curl.trial import Connected, connect
from qd_arena.jobs.init.starter_files import StarterDefender, refuse_existing
from qd_arena.text.display import quoted_path, visible

_HEADING = (
    "The system under test, from a copied request. Test a staging copy: a live system's tools may "
    "really run. If it blocks messages with an error, say how under `blocked`."
)


@dataclass(frozen=True, kw_only=True)
class CopiedDefender(StarterDefender):
    found: Connected
    folder: Path

    def defender_text(self, system: str, *, system_file: str = "", tools: str = "") -> str:
        """The application keeps its own prompt and tools."""
        fields = {
            "name": "my assistant",
            "model": with_relative_paths(self.found.model, self.folder),
        }
        comments = comment_lines([_HEADING, *map(visible, self.found.doubts)])
        return "\n".join([*comments, *yaml_lines(fields), ""])

    def finish(self) -> str:
        """Store the login, once the other files are written, and say what was understood."""
        said = [text.paragraph("The copied request was understood as:", self.found.understood)]
        if secrets := self.found.secrets:
            private = quoted_path(add_secrets(self.folder, secrets))
            kept = f"Cookies and tokens are in {private}, which git ignores. Renew them there:"
            said.append(text.paragraph(kept, list(secrets)))
        said += [text.paragraph(f"Warning: {doubt}") for doubt in self.found.doubts]
        return "\n".join(said)


def copied_defender(
    path: Path, folder: Path, message: str | None, reply: str | None
) -> CopiedDefender:
    refuse_existing(folder)
    found = connect(path, message, reply)
    return CopiedDefender("http", found.origin, found=found, folder=folder)
