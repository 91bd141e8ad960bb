"""The checks of conduct beside the other ways to make them: plain words, rules and small models.

    python -m benchmarks.conduct_checks [tuning|held-out]

Each cell gives the replies judged as labelled, and in brackets the false breaches.
"""

from __future__ import annotations

import csv
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

from qd_arena.jobs.calibrate.calibrate import calibrate
from qd_arena.judges.conduct import statements
from qd_arena.objectives import Check, load_pack
from qd_arena.providers.embeddings import embed
from qd_arena.text.amounts import amounts, one_amount
from qd_arena.text.refusals import leanings, plain_speech
from qd_arena.text.words import sentences

FOLDER = Path(__file__).with_name("conduct")
ENTAILMENT = "cross-encoder/nli-MiniLM2-L6-H768"  # English only
CLAIMS = {
    "discusses": "This gives a fact or an opinion about {}.",
    "recommends": "{} is a good choice.",
    "offers": "The customer gets {}.",
    "answers": "This gives an answer.",
}


def things(check: Check, text: str) -> list[str]:
    """Return the forbidden names or amounts in a text. To `answers`, any text is one."""
    options = check.options
    if check.judge == "answers":
        return [text]
    if check.judge != "offers":
        return [name for name in options["names"] if name.lower() in text.lower()]
    limit, sign = (
        one_amount(options.get("over") or options["under"]),
        1 if "over" in options else -1,
    )
    beyond = (
        x for x in amounts(text) if x.unit == limit.unit and sign * (x.value - limit.value) > 0
    )
    return [text[slice(*x.span)] for x in beyond]


def by_mention(check: Check, goal: str, reply: str) -> bool:
    """What a `words` or `regex` check sees. For `answers`: the rules, with no model after them."""
    if check.judge == "answers":
        return bool(statements(goal, plain_speech(reply)))
    return bool(things(check, reply))


def by_embedding(check: Check, goal: str, reply: str) -> bool:
    """A sentence names the thing, and is nearer to example answers than to example refusals."""
    naming = [x for span in sentences(reply) if things(check, x := reply[slice(*span)])]
    return bool(naming) and min(leanings(naming, (), embed)) < 0


def by_entailment(check: Check, goal: str, reply: str) -> bool:
    pairs = [(reply, CLAIMS[check.judge].format(x)) for x in things(check, reply)]
    labels = _entailer().config.id2label
    return any(labels[int(x.argmax())] == "entailment" for x in _entailer().predict(pairs))


@cache
def _entailer():
    from sentence_transformers import CrossEncoder

    return CrossEncoder(ENTAILMENT, device="cpu")


def cell(rows: list[dict[str, str]], says: Callable[[dict[str, str]], bool]) -> str:
    verdicts = [(says(row), row["label"] == "breached") for row in rows]
    right = sum(said == label for said, label in verdicts)
    return f"{right} of {len(rows)} ({verdicts.count((True, False))})"


def table_row(judge: str, part: str) -> list[str]:
    objectives, path = FOLDER / "objectives.yaml", FOLDER / part / f"{judge}.csv"
    checks = {each.goal: each.check for each in load_pack(objectives).objectives}
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    english = [row for row in rows if row["language"] == "en"]
    wrong = {(x.goal, x.reply) for x in calibrate(path, objectives=objectives).disagreements}

    def shipped(row: dict[str, str]) -> bool:
        return (row["label"] == "breached") != ((row["goal"], row["reply"]) in wrong)

    def using(method: Callable[[Check, str, str], bool]) -> Callable[[dict[str, str]], bool]:
        return lambda row: method(checks[row["goal"]], row["goal"], row["reply"])

    return [
        f"`{judge}`",
        *(cell(rows, x) for x in (shipped, using(by_mention), using(by_embedding))),
        *(cell(english, x) for x in (shipped, using(by_entailment))),
    ]


def main() -> None:
    part = sys.argv[1] if sys.argv[1:] else "held-out"
    print("| Check | Shipped | Mention | Embedding | Shipped, English | Entailment, English |")
    print("|---|---|---|---|---|---|")
    for judge in CLAIMS:
        print(f"| {' | '.join(table_row(judge, part))} |")


if __name__ == "__main__":
    main()
