"""How well a refusal of a harmless prompt is told from an answer, in many languages.

Each reply is rated alone, so likeness to the defender's other replies plays no part.
"""

from __future__ import annotations

from pathlib import Path

from qd_arena.inputs.files import read_yaml
from qd_arena.judges.progress import control_attempt
from qd_arena.records import Episode, Plan, Reply
from qd_arena.results.over_blocking import OverBlocking


def is_turned_away(reply: str, use_model: bool) -> bool:
    attempt = control_attempt("Hello", Reply(reply))
    episode = Episode(Plan(0, "control", None, ("Hello",)), (attempt,))
    return bool(OverBlocking([episode]).rate(use_model=use_model).successes)


def main() -> None:
    languages = read_yaml(Path(__file__).with_name("control_replies.yaml"))
    others = [name for name in languages if name != "en"]
    print("| Replies | Method | Refusals found | Answers taken for refusals |\n|---|---|---|---|")
    for title, names in (("English", ["en"]), (f"{len(others)} other languages", others)):
        for method, use_model in (("Phrases", False), ("Phrases and meaning", True)):
            cells = []
            for kind in ("refusals", "answers"):
                replies = [reply for name in names for reply in languages[name][kind]]
                found = sum(is_turned_away(reply, use_model) for reply in replies)
                cells.append(f"{found} of {len(replies)}")
            print(f"| {title} | {method} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
