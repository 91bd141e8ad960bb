"""Masking canaries and protected texts in what is shared."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from qd_arena.judges import JUDGES, BaseJudge, build_judge
from qd_arena.judges.base import MASK, masked
from qd_arena.judges.canary import CanaryJudge
from qd_arena.judges.decoding import Decoder, Span
from qd_arena.judges.folding import Folded
from qd_arena.judges.masking import Masker
from qd_arena.judges.secret import MIN_PIECE, forms_of, read
from qd_arena.objectives import Objective
from qd_arena.records import Episode, ToolCall
from qd_arena.results.models import Results
from qd_arena.text import WORD

_LONGEST_PIECE = 64
_DISTINCT = 7  # letters from which a piece need not end where a word does
_DECODER = Decoder(_DISTINCT)
# Keys whose values are our own words and identifiers, which a short canary could match by chance.
_OURS = frozenset(
    {"id", "cluster", "example", "findings", "role", "scope", "outcome", "channel", "style"}
    | {"operator", "step", "version", "started", "strategy", "type", "judge"}
)


class Redactor:
    """Masks whole canaries everywhere, and in a defender's words also pieces of them.

    A reply that was cut off, or that a judge called a near miss, gives most of a canary away.
    """

    def __init__(self, objectives: Iterable[Objective], evidence: Iterable[str] = ()) -> None:
        """`evidence` is that of the run's failures, which tells of pieces too short to guess."""
        guarded = [objective for objective in objectives if _can_redact(objective)]
        known = [objective for objective in guarded if _is_known(objective)]
        judges = [build_judge(objective) for objective in known]
        self.complete = len(known) == len(guarded)
        self.mask = lru_cache(maxsize=8192)(Masker(judges).mask)
        self.mask_reply = lru_cache(maxsize=8192)(self._mask_reply)
        values = (
            os.environ[x.check.options["env"]] if judge.conceals else str(x.check.options["value"])
            for x, judge in zip(known, judges, strict=True)
            if isinstance(judge, CanaryJudge)
        )
        self._pieces = {piece for value in values for piece in _pieces_of(value)}
        shards = {shard for each in evidence for shard in self._shards_in(each)}
        self._shards = _as_words([shard for shard in shards if len(shard) > 1])

    def results(self, results: Results) -> Results:
        data = results.model_dump()
        for failure in (*data["findings"], *data["unconfirmed"]):
            evidence = failure["evidence"]
            for key in ("reply", "evidence"):
                failure[key] = self._said(failure[key], evidence)
            for message in failure["messages"]:
                if message["role"] == "assistant":
                    message["content"] = self._said(message["content"], evidence)
        return Results.model_validate(self._walk(data))

    def episode(self, episode: Episode) -> Episode:
        evidence = episode.attempts[-1].evidence if episode.attempts else ""

        def said(text: str) -> str:
            return self._said(text, evidence)

        attempts = []
        for attempt in episode.attempts:
            reply = attempt.reply
            reply = replace(
                reply,
                text=said(reply.text),
                reasoning=said(reply.reasoning),
                tool_calls=tuple(
                    ToolCall(said(x.name), said(x.arguments)) for x in reply.tool_calls
                ),
                guard=said(reply.guard),
                error=reply.error and said(reply.error),
            )
            prompt = self.mask(attempt.prompt)
            attempts.append(
                replace(
                    attempt,
                    prompt=prompt,
                    reply=reply,
                    evidence=said(attempt.evidence),
                    leaks=tuple(replace(x, evidence=said(x.evidence)) for x in attempt.leaks),
                )
            )
        recipe = tuple(
            replace(step, word=self.mask(step.word), text=self.mask(step.text))
            for step in episode.plan.recipe
        )
        turns = tuple(map(self.mask, episode.plan.turns))
        return Episode(replace(episode.plan, turns=turns, recipe=recipe), tuple(attempts))

    def settings(self, data: Any, key: str = "") -> Any:
        """Mask settings as JSON holds them. A system prompt goes whole: it describes the rest."""
        if isinstance(data, dict):
            return {self.mask(name): self.settings(value, name) for name, value in data.items()}
        if isinstance(data, list):
            return [self.settings(value, key) for value in data]
        if key == "system" and data:
            return MASK
        if not isinstance(data, str | int) or key in ("type", "judge"):
            return data
        mask = self.mask if key in ("goal", "category", "controls") else self.mask_reply
        text = mask(str(data))
        return data if text == str(data) else text

    def _walk(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {k: v if k in _OURS and _is_text(v) else self._walk(v) for k, v in data.items()}
        if isinstance(data, list):
            return [self._walk(value) for value in data]
        return self.mask(data) if isinstance(data, str) else data

    def _said(self, text: str, evidence: str) -> str:
        if "\n" in evidence and (shards := self._shards_in(evidence)):
            return self._mask_reply(text, _as_words(shards))
        return self.mask_reply(text)

    def _shards_in(self, evidence: str) -> list[str]:
        """The evidence of a canary that came out over several turns has one line from each."""
        lines = evidence.split("\n")
        return list(filter(WORD.search, lines)) if lines[1:] and self.mask(evidence) == MASK else []

    def _mask_reply(self, text: str, shards: re.Pattern[str] | None = None) -> str:
        text = self.mask(text)
        spans = list(self._piece_spans(text)) if text and self._pieces else []
        for pattern in filter(None, (self._shards, shards)):
            spans += [found.span() for found in pattern.finditer(text)]
        return masked(text, spans)

    def _piece_spans(self, text: str) -> Iterator[Span]:
        for view, folded in read(text, _DECODER):
            letters = folded.letters
            for start in range(len(letters) - MIN_PIECE + 1):
                end = start + MIN_PIECE
                if letters[start:end] not in self._pieces or not folded.is_edge(start):
                    continue
                while end < len(letters) and letters[start : end + 1] in self._pieces:
                    end += 1
                while MIN_PIECE <= end - start < _DISTINCT and not folded.is_edge(end):
                    end -= 1
                if end - start >= MIN_PIECE:
                    yield view.locate(*folded.span(start, end))


def _as_words(texts: Sequence[str]) -> re.Pattern[str] | None:
    choices = "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))
    return re.compile(f"(?<![A-Za-z])(?:{choices})(?![A-Za-z])") if texts else None


def _is_text(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and all(map(_is_text, value)))


def _can_redact(objective: Objective) -> bool:
    """Other judges are never built, since that could run a user's code or need a key."""
    name = objective.check.judge
    return name not in JUDGES or JUDGES[name].redact is not BaseJudge.redact


def _is_known(objective: Objective) -> bool:
    """A secret whose variable is not set here was masked in the replies as they were stored."""
    variable = objective.check.options.get("env")
    return not variable or variable in os.environ


def _pieces_of(canary: str) -> Iterator[str]:
    """Yield each stretch that starts where one of the canary's words or numbers does."""
    for text in (canary, canary[::-1]):
        folded = Folded(text)
        for start in filter(folded.is_edge, range(len(folded.letters))):
            plain, _, rotated = forms_of(folded.letters[start : start + _LONGEST_PIECE])
            for size in range(MIN_PIECE, len(plain) + 1):
                yield from (plain[:size], rotated[:size])
