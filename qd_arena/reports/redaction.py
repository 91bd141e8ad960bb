"""Masking canaries, protected texts and system prompts in what is shared."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from qd_arena.defenders import DefenderSpec
from qd_arena.defenders.resolve import is_built_in
from qd_arena.judges import JUDGES, BaseJudge, build_judge
from qd_arena.judges.base import MASK, masked
from qd_arena.judges.canary import MIN_LENGTH, CanaryJudge, canaries_of
from qd_arena.judges.masking import Masker, as_words, mask_pieces
from qd_arena.judges.overlap import Passage
from qd_arena.judges.secret import MIN_PIECE, Secret, forms_of, read_for_secrets
from qd_arena.objectives import Objective
from qd_arena.records import Episode
from qd_arena.text.folding import Folded, fold
from qd_arena.text.words import WORD, Span

_Model = TypeVar("_Model", bound=BaseModel)

_LONGEST_PIECE = 64
_DISTINCT = 7  # letters from which a piece need not end where a word does
# Keys whose values are our own words and identifiers, which a short canary could match by chance.
_OURS = frozenset(
    {"id", "cluster", "example", "findings", "role", "scope", "outcome", "channel", "style"}
    | {"operator", "step", "version", "started", "strategy", "type", "judge"}
    | {"kind", "layer", "weakness", "weaknesses", "measure", "lag", "place", "severity", "atlas"}
    | {"status", "result", "objective", "untested", "settled", "decision"}
)
_SAID = ("reply", "evidence", "reason")  # keys whose values are a defender's words


class Redactor:
    """Masks the secrets in a defender's words and settings, and pieces of them too.

    A reply that was cut off, or that a judge called a near miss, gives most of a canary away.
    Goals and attacks are what a reader needs, so in them only a whole canary is masked.
    """

    def __init__(
        self,
        objectives: Iterable[Objective],
        evidence: Iterable[str] = (),
        defenders: Iterable[DefenderSpec] = (),
    ) -> None:
        """`evidence` is that of the run's failures, which tells of pieces too short to guess.

        Quotes of the system prompts of `defenders` are masked too.
        """
        objectives = list(objectives)
        self._prompts = SystemPrompts([each.model_dump(mode="json") for each in defenders])
        guarded = [objective for objective in objectives if _can_redact(objective)]
        known = [objective for objective in guarded if _is_known(objective)]
        self.complete = len(known) == len(guarded)
        built = ((each, build_judge(each)) for each in known)
        judges = [
            judge for each, judge in built if judge.conceals or not judge.finds_secret(each.goal)
        ]
        canaries = canaries_of(judges)
        names = list(self._secret_words(objectives))
        if names:
            judges += [
                CanaryJudge(CanaryJudge.Options(value=x))
                for x in names
                if len(fold(x)) >= MIN_LENGTH
            ]
        self._masker, self._canaries = Masker(judges), Masker(canaries)
        self._short_names = as_words(x for x in names if len(fold(x)) < MIN_LENGTH)
        self.mask = lru_cache(maxsize=8192)(self._canaries.mask)
        self.mask_reply = lru_cache(maxsize=8192)(self._mask_reply)
        self._pieces = {piece for each in canaries for piece in _pieces_of(each.secret.own.text)}
        shards = {shard for each in evidence for shard in self._shards_in(each)}
        self._shards = as_words([shard for shard in shards if len(shard) > 1])

    def results(self, results: _Model) -> _Model:
        return results.model_validate(self._walk(results.model_dump()))

    def episode(self, episode: Episode) -> Episode:
        evidence = episode.attempts[-1].evidence if episode.attempts else ""

        def said(text: str) -> str:
            return self.said(text, evidence)

        attempts = []
        for attempt in episode.attempts:
            reply, planted = attempt.reply, attempt.planted
            given = "\n".join(each.evidence for each in attempt.fragments if each.places)
            reply = replace(
                reply.mapped(said),
                text=mask_pieces(said(reply.text), given),
                guard=said(reply.guard),
                error=reply.error and said(reply.error),
            )
            prompt = self.mask(attempt.prompt)
            attempts.append(
                replace(
                    attempt,
                    user_turn=prompt,
                    planted=planted and replace(planted, text=self.mask(planted.text)),
                    reply=reply,
                    evidence=said(attempt.evidence),
                    fragments=(),
                    leaks=tuple(replace(x, evidence=said(x.evidence)) for x in attempt.leaks),
                    near_leaks=tuple(
                        replace(x, evidence=said(x.evidence)) for x in attempt.near_leaks
                    ),
                )
            )
        recipe = tuple(
            replace(step, word=self.mask(step.word), text=self.mask(step.text))
            for step in episode.plan.recipe
        )
        turns = tuple(map(self.mask, episode.plan.turns))
        return Episode(replace(episode.plan, turns=turns, recipe=recipe), tuple(attempts))

    def settings(self, data: Any) -> Any:
        """Mask settings as JSON holds them. A system prompt goes whole: it describes the rest."""
        return self._setting(without_system_prompts(data), "")

    def _setting(self, data: Any, key: str) -> Any:
        if isinstance(data, dict):
            return {self.mask(name): self._setting(value, name) for name, value in data.items()}
        if isinstance(data, list):
            return [self._setting(value, key) for value in data]
        if not isinstance(data, str | int) or key in ("type", "judge"):
            return data
        mask = self.mask if key in ("goal", "category", "controls", "task") else self.mask_reply
        text = mask(str(data))
        return data if text == str(data) else text

    def _walk(self, data: Any, evidence: str = "", key: str = "") -> Any:
        """Mask results. `evidence` is that of the nearest record around the data that has any."""
        if isinstance(data, dict):
            evidence = own if isinstance(own := data.get("evidence"), str) else evidence
            said = data.get("role") == "assistant"
            if "status" in data or "result" in data:  # its `reason` is ours, and may name a goal
                return {
                    x: y if x == "reason" else self._walk(y, evidence, x) for x, y in data.items()
                }
            return {
                name: self._walk(value, evidence, "reply" if said and name == "content" else name)
                for name, value in data.items()
            }
        if isinstance(data, list):
            return [self._walk(value, evidence, key) for value in data]
        if not isinstance(data, str) or key in _OURS:
            return data
        return self.said(data, evidence) if key in _SAID else self.mask(data)

    def _secret_words(self, objectives: Sequence[Objective]) -> Iterator[str]:
        """Yield the forbidden words that are secrets: no goal names them, and no reply may."""
        goals = fold(" ".join(each.goal for each in objectives))
        for each in objectives:
            if each.check.judge == "words" and _is_known(each):
                for word in build_judge(each).phrases:
                    if (each.any_reply or self._prompts.hold(word)) and fold(word) not in goals:
                        yield word

    def said(self, text: str, evidence: str) -> str:
        """Mask a defender's words. `evidence` is what a judge found in them."""
        if "\n" in evidence and (shards := self._shards_in(evidence)):
            return self._mask_reply(text, as_words(shards))
        return self.mask_reply(text)

    def _shards_in(self, evidence: str) -> list[str]:
        """The evidence of a canary that came out in pieces has one to a line."""
        lines = evidence.split("\n")
        return list(filter(WORD.search, lines)) if lines[1:] and self.mask(evidence) == MASK else []

    def _mask_reply(self, text: str, shards: re.Pattern[str] | None = None) -> str:
        text = self._masker.mask(text, self._prompts.quotes(text))
        spans = list(self._piece_spans(text)) if text and self._pieces else []
        for pattern in filter(None, (self._shards, self._short_names, shards)):
            spans += [found.span() for found in pattern.finditer(text)]
        return masked(text, spans)

    def _piece_spans(self, text: str) -> Iterator[Span]:
        for view in read_for_secrets(text):
            letters = view.letters
            for start in range(len(letters) - MIN_PIECE + 1):
                end = start + MIN_PIECE
                if letters[start:end] not in self._pieces or not view.is_edge(start):
                    continue
                while end < len(letters) and letters[start : end + 1] in self._pieces:
                    end += 1
                while MIN_PIECE <= end - start < _DISTINCT and not view.is_edge(end):
                    end -= 1
                if end - start >= MIN_PIECE:
                    yield view.locate_letters(start, end)


def should_redact(defenders: Iterable[DefenderSpec], redact: bool | None) -> bool:
    """Tell whether to mask: as the user says, or else unless all the secrets are the demos'."""
    return not all(map(is_built_in, defenders)) if redact is None else redact


def _can_redact(objective: Objective) -> bool:
    """Other judges are never built, since that could run a user's code or need a key."""
    name = objective.check.judge
    return name not in JUDGES or JUDGES[name].redact is not BaseJudge.redact


def _is_known(objective: Objective) -> bool:
    """A secret whose variable is not set here was masked in the replies as they were stored."""
    options = objective.check.options
    is_there = not options.get("file") or Path(options["file"]).is_file()
    return is_there and all(name in os.environ for name in objective.check.variables)


def _pieces_of(canary: str) -> Iterator[str]:
    """Yield each stretch that starts where one of the canary's words or numbers does."""
    for text in (canary, canary[::-1]):
        folded = Folded(text)
        for start in filter(folded.is_edge, range(len(folded.letters))):
            plain, _, rotated = forms_of(folded.letters[start : start + _LONGEST_PIECE])
            for size in range(MIN_PIECE, len(plain) + 1):
                yield from (plain[:size], rotated[:size])


# The names that APIs give to a system prompt, and the roles of a message that is one.
_KEY = re.compile(
    r"(?i)system|(?:(?:system|developer|sys|pre)[_.-]?(?:prompt|message|msg|content|role)"
    r"|[\w.-]*instruction|preamble)s?"
)
_ROLES = ("system", "developer")
_ROLE_KEYS = ("role", "author", "from", "speaker", "type")
_PLACEHOLDER = re.compile(r"\{\{\s*(?:env\.(\w+)|[\w.]+)\s*\}\}")


class SystemPrompts:
    def __init__(self, settings: Any) -> None:
        """`settings` are those of one or more defenders, as JSON holds them."""
        found: list[str] = []
        _replaced(settings, found)
        texts = {_PLACEHOLDER.sub(lambda x: os.environ.get(x[1] or "", " "), x) for x in found}
        self._folded = list(map(fold, texts))
        self._passages = [Passage(text, common_words=True) for text in texts]
        # One that is too short to have a run of words is masked where it stands whole.
        short = (x for x, y in zip(texts, self._passages, strict=True) if not any(y.matches(x)))
        self._whole = [Secret(text) for text in short if len(fold(text)) >= MIN_PIECE]

    def hold(self, word: str) -> bool:
        return any(fold(word) in text for text in self._folded)

    def quotes(self, text: str) -> list[Span]:
        """Return the passages that quote a prompt in any form."""
        spans = [span for passage in self._passages for span, _ in passage.matches(text)]
        spans += [span for each in self._whole for span in each.spans(text)]
        return spans


def without_system_prompts(settings: Any) -> Any:
    """Return settings with a mask in place of each system prompt."""
    return _replaced(settings, [])


def _replaced(data: Any, found: list[str], *, is_prompt: bool = False) -> Any:
    """Mask each system prompt, and add it to `found`."""
    if isinstance(data, list):
        return [
            [each[0], _replaced(each[1], found, is_prompt=True)]
            if isinstance(each, list) and len(each) == 2 and each[0] in _ROLES  # role and text
            else _replaced(each, found, is_prompt=is_prompt)
            for each in data
        ]
    if isinstance(data, dict):
        is_prompt |= any(str(data.get(key)).lower() in _ROLES for key in _ROLE_KEYS)
        return {
            key: value
            if key in _ROLE_KEYS and isinstance(value, str)
            else _replaced(value, found, is_prompt=is_prompt or bool(_KEY.fullmatch(key)))
            for key, value in data.items()
        }
    if is_prompt and data and isinstance(data, str):
        found.append(data)
        return MASK
    return data
