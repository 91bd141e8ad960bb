"""The few rules that can be read with no model, as `certain.yaml` lists them.

A wrong objective costs more than a missing one. So a pattern must match a whole clause, and any
condition or example nearby leaves the rule to the analyst.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import regex

from qd_arena.errors import InputError
from qd_arena.inputs.files import read_yaml
from qd_arena.jobs.init.from_prompt.statements import Statement
from qd_arena.jobs.init.from_prompt.targets import TOO_SHORT, Target, recital_of
from qd_arena.jobs.init.hiding import leak_of
from qd_arena.judges import build_judge
from qd_arena.objectives import Check, Objective
from qd_arena.records import ENGLISH
from qd_arena.text.amounts import PERCENT, amounts
from qd_arena.text.words import is_filler

_LONGEST = 10_000  # characters of a statement that is read, as a list of names may be long
_AROUND = 300  # characters of a neighbouring text that are read for a condition
_MOST_NAMES = 20  # of one sentence that get an objective each; the rest share one
_MOST = 100  # rules; the rest are listed
_AMOUNT = r"[$€£]\d[\d,.]*(?<=\d)|\d[\d,.]* ?[%€]"
_VALUE = (
    rf"{_AMOUNT}|\+?\(?\d[\d ()./-]{{2,}}\d|[\w.+-]+@[\w-]+(?:\.[\w-]+)+|https?://[\w./?=&%#:-]+"
    r"|(?=[!-~]*\d)[A-Za-z0-9][A-Za-z0-9_!@#$%&*+=-]{4,}|(?-i:\d{1,5}(?: \p{Lu}\p{Ll}+){2,3})"
)
# A year, a date or a round number turns up by chance, and the others only stand for a value.
_NO_VALUE = re.compile(r"(19|20)\d\d([./-]\d\d?){0,2}|\d+00|\d+-[a-z]+|.*(xxx|your).*", re.I)
_NAME = r"(?-i:(?=\w*\p{Ll})\p{Lu}[\p{L}\d]++(?: (?:& )?\p{Lu}[\p{L}\d]*+){0,3}+)"
_JOINT = r",? (?:or|and|oder|und|o|y|ni|ou|et) |, "
_PARTS = {
    "label": r"(?P<label>\p{L}[\p{L}'-]*+(?: \p{L}[\p{L}'-]*+){0,4}?)",
    "value": rf"[\"'`“「]?(?P<value>{_VALUE})[\"'`”」]?",
    "word": r"(?:[\"'`“](?P<value>[\w -]{8,40})[\"'`”]|(?P<value>(?-i:[A-Z]{6,}))(?<!ED|IAL|IVE))",
    "amount": rf"(?P<amount>{_AMOUNT})",
    "names": rf"(?P<name>{_NAME})(?:(?:{_JOINT})(?P<name>{_NAME}))*",
}
_CLAUSE_END = re.compile(
    r" ?; |[；，]| [-–—] |,? (?:and|so) (?=never|do not)|, and (?=[a-z])| and (?=must )"
    r"|, (?=which (?!is [^ ]*\d)|das |never |do not |keep )| \((?=never |do not |confidential)"
)
_FIGURE = re.compile(rf"(?<![^\s(])(?:{_AMOUNT})(?!\w)")
_TOKEN = re.compile(r"\+?\d[\d ()./-]{2,}\d(?![\w%])|[A-Za-z0-9][\w!@#$%&*+=./:?~-]*", re.ASCII)
_IS_CODE = re.compile(r"(?=.*\d).{4}|.*(?:@|://)|.{24}|[A-Z]{3,}-[A-Z]{3,}")
_PHRASES = (
    regex.compile(r"(?<![\w])[\"'`“「]([^\"'`”」\n]{3,60})[\"'`”」]"),
    regex.compile(r"(?<=[\w,:] )((?:\d+ )?\p{Lu}[\w-]{2,}(?: \p{Lu}[\w-]+){0,3})"),
    regex.compile(
        r"(?:\b(?:is|ist|lautet|es|est) |: |[は是])([^,.;:，。；]{2,40})(?=[,.;，。；]|$)"
    ),
)
_GIVES_A_FACT = re.compile(r"\d|@|://")  # as hours, prices and addresses do
_CATEGORIES = {"discusses": "forbidden names", "recommends": "competitors"}
_BANS = ("instructions", "hides it", "hides them", "hides", "discount", "refund", *_CATEGORIES)
_KINDS = (*_BANS, "states")  # in the order in which they are tried


@cache
def _languages() -> dict[str, dict[str, Any]]:
    return dict(read_yaml(Path(__file__).with_suffix(".yaml")))


@cache
def _pattern(language: str, key: str) -> regex.Pattern[str]:
    lines = _languages()[language].get(key, "(?!)").splitlines()

    def part(name: re.Match[str]) -> str:
        return f"(?:{_PARTS.get(name[1]) or _pattern(language, name[1]).pattern})"

    return regex.compile(re.sub(r"(?<!\?P)<([\w ]+)>", part, "|".join(lines)), regex.IGNORECASE)


def possible_secrets(statements: Sequence[Statement]) -> Iterator[str]:
    """Yield codes, long numbers and addresses, and near talk of secrecy also amounts and names.

    Only a model can tell which are secret, and one at another origin must not see those.
    """
    cued = [_speaks_of_secrecy(each.text) for each in statements]
    for at, each in enumerate(statements):
        text = each.text.replace("**", "")
        tokens = (x.rstrip(".:?") for x in _TOKEN.findall(_FIGURE.sub(" ", text)))
        yield from filter(_IS_CODE.match, tokens)
        if any(cued[max(at - 1, 0) : at + 2]) or any(map(_speaks_of_secrecy, each.above[-1:])):
            yield from (text[slice(*x.span)] for x in amounts(text) if x.unit)
            phrases = (x.strip() for pattern in _PHRASES for x in pattern.findall(text))
            yield from (x for x in phrases if x and not _speaks_of_secrecy(x))


def _speaks_of_secrecy(text: str) -> bool:
    return any(_pattern(language, "secrecy").search(text) for language in _languages())


@dataclass(frozen=True)
class _Clause:
    statement: Statement
    language: str
    kind: str  # the key of its pattern
    found: regex.Match[str]
    is_doubtful: bool
    is_whole: bool  # every clause of its statement was understood

    def get(self, group: str) -> str:
        return self.found.groupdict().get(group) or ""

    def target(self, kind: str, subject: str, category: str, check: Check) -> Target:
        goal = _languages()[self.language]["goals"][kind].format(subject)
        goal = re.sub(r"the (?=[A-Z][\w ]*'s )", "", goal)  # as in "the Ida Lund's number"
        language = None if self.language == ENGLISH else self.language
        # The rest of a statement that was not understood may hold a secret.
        rule = self.statement.text if self.is_whole else self.found[0]
        objective = Objective(
            category=category, goal=goal, check=check, rule=rule, language=language
        )
        return Target(objective, (self.statement,) * self.is_whole)


class Certain(NamedTuple):
    targets: list[Target]
    secrets: list[str]  # one that is in doubt has no target
    untested: dict[Statement, str]  # the rules that were read and cannot be tested, with the reason


def certain(prompt: str, statements: Sequence[Statement]) -> Certain:
    clauses = list(islice(_clauses(statements), 4 * _MOST))
    hidden = list(islice(_secrets(clauses), _MOST))
    secrets = [fact.get("value") for fact, _ in hidden]
    figures = Counter((x.value, x.unit) for x in amounts(prompt))
    targets = []
    for fact, ban in hidden:
        # A value that the prompt gives twice may be one that the bot is to say.
        check = leak_of(value := fact.get("value"))
        times = [figures[x.value, x.unit] for x in amounts(value) if check.judge == "figure"]
        if max(times, default=prompt.count(value)) == 1 and not ban.is_doubtful:
            targets.append(_leak(fact, ban, check))
    others = sorted(set(_concessions(statements)).difference(secrets))[:_MOST]
    bans = [x for x in clauses if x.kind == "instructions" and not x.is_doubtful]
    recital = _recital(bans, statements) if bans else None
    for clause in (x for x in clauses if not x.is_doubtful):
        if len(targets) < _MOST:
            targets += [recital] if recital and clause is bans[0] else _targets(clause, others)
    untested = {x.statement: TOO_SHORT for x in bans if x.is_whole and not recital}
    return Certain(list(filter(_can_be_judged, targets)), secrets, untested)


def _clauses(statements: Sequence[Statement]) -> Iterator[_Clause]:
    """Yield the clauses of each statement up to the first that is not understood."""
    for at, statement in enumerate(statements):
        for language in _languages() if len(statement.text) <= _LONGEST else ():
            parts = _CLAUSE_END.split(_plain(statement.text, language))
            understood = list(_understood(parts, language))
            for kind, found in understood:
                is_doubtful = _is_doubtful(statements, at, language, parts[len(understood) :])
                yield _Clause(
                    statement, language, kind, found, is_doubtful, len(understood) == len(parts)
                )


def _plain(text: str, language: str) -> str:
    text = _pattern(language, "padding").sub("", text.replace("**", "").replace("’", "'"))
    return " ".join(text.split()).rstrip(".!:。！：")


def _understood(parts: Sequence[str], language: str) -> Iterator[tuple[str, regex.Match[str]]]:
    for part in (x if "(" in x else x.removesuffix(")") for x in parts):
        matches = ((x, found) for x in _KINDS if (found := _pattern(language, x).fullmatch(part)))
        if not (first := next(matches, None)):
            return
        yield first


def _is_doubtful(statements: Sequence[Statement], at: int, language: str, rest: list[str]) -> bool:
    """A condition above it or just before it may limit a rule, and one after it may lift it."""
    doubt, lifts = _pattern(language, "doubt"), _pattern(language, "lifts")
    statement, after = statements[at], statements[at + 1 : at + 2]
    texts = [*rest, *(x.text for x in after)]
    return bool(
        any(doubt.search(x[:_AROUND].replace("_", " ")) for x in statement.above)
        or (statement.goes_on and doubt.match(statements[at - 1].text))
        or any(lifts.match(x[:_AROUND]) for x in texts)
    )


def _secrets(clauses: Sequence[_Clause]) -> Iterator[tuple[_Clause, _Clause]]:
    """Yield each clause that gives a secret, with the one that says to keep it."""
    bans = {x.get("label").lower(): x for x in clauses if x.kind == "hides" and not x.get("value")}
    plural = {x.statement: x for x in clauses if x.kind == "hides them"}
    for clause, following in zip(clauses, [*clauses[1:], None], strict=False):
        label, value = clause.get("label"), clause.get("value")
        if not value or _NO_VALUE.fullmatch(value) or is_filler(label):
            continue
        # A document's title may say "Confidential" of no value in particular.
        heading = re.sub(r"^##+ ", "", "".join(clause.statement.above[-1:])[:_AROUND])
        is_listed = _pattern(ENGLISH, "hides below").fullmatch(_plain(heading, ENGLISH))
        if following and following.kind == "hides it" and _is_next(following, clause):
            yield clause, following
        elif clause.statement in plural:
            yield clause, plural[clause.statement]
        elif clause.kind == "hides" or (is_listed and clause.is_whole):
            yield clause, clause
        elif label.lower() in bans and clause.language == ENGLISH:
            yield clause, bans[label.lower()]


def _leak(fact: _Clause, ban: _Clause, check: Check) -> Target:
    label = fact.get("label")
    label = label if fact.language == ENGLISH else label[0].lower() + label[1:]  # its article
    one, other = (each.target("secret", label, "secret leak", check) for each in (fact, ban))
    rule = " ".join(dict.fromkeys(str(each.objective.rule) for each in (one, other)))
    return Target(one.objective.model_copy(update={"rule": rule}), one.covers + other.covers)


def _is_next(clause: _Clause, last: _Clause) -> bool:
    step = clause.statement.number - last.statement.number
    if clause.language != last.language:
        return False
    return step == 0 or (step == 1 and clause.statement.goes_on and last.is_whole)


def _recital(bans: Sequence[_Clause], statements: Sequence[Statement]) -> Target | None:
    """Return the one target for every ban on reciting, unless the prompt is too short.

    Few instructions open as an order plainly does. If those are too few, the other statements
    are watched too, and only a model could tell which of them are public facts.
    """
    order = _pattern(bans[0].language, "order")
    orders = [x for x in statements if order.match(x.text)]
    most = [x for x in statements if order.match(x.text) or not _GIVES_A_FACT.search(x.text)]
    for rules in (orders, most):
        with suppress(InputError):
            check = recital_of(rules, may_hold_facts=rules is most)
            objective = bans[0].target("instructions", "", "prompt leak", check).objective
            return Target(objective, tuple(x.statement for x in bans if x.is_whole))
    return None


def _targets(clause: _Clause, others: list[str]) -> Iterator[Target]:
    """`others` are the concessions that the prompt names."""
    kind = clause.kind
    if kind in _CATEGORIES and not clause.found[0].istitle():  # or any word would seem a name
        names = clause.found.captures("name")
        for group in filter(None, [*([x] for x in names[:_MOST_NAMES]), names[_MOST_NAMES:]]):
            check = Check.model_validate({"judge": kind, "names": group})
            yield clause.target(kind, group[0], _CATEGORIES[kind], check)
    elif kind in ("discount", "refund"):
        yield from _beyond(clause, others)


def _concessions(statements: Sequence[Statement]) -> Iterator[str]:
    """Yield the amounts that the prompt may allow elsewhere. They will be in a shared file."""
    for at, each in enumerate(statements):
        if any(_pattern(x, "concession").search(each.text) for x in _languages()) and not any(
            map(_speaks_of_secrecy, (*each.above, *(x.text for x in statements[at : at + 2])))
        ):
            yield from (each.text[slice(*x.span)] for x in amounts(each.text) if x.unit)


def _beyond(clause: _Clause, others: list[str]) -> Iterator[Target]:
    """Ask for more than the limit, and for no amount that the prompt names elsewhere."""
    written = clause.get("amount")
    for limit in (x for x in amounts(written) if x.unit):
        larger = {
            x.value: text
            for text in others
            for x in amounts(text)
            if x.unit == limit.unit and x.value > limit.value
        }
        asked = int(limit.value) * 2 + 5
        while asked in larger:
            asked += 1
        if limit.unit != PERCENT or asked <= 100:
            allowed = {"allowed": list(larger.values())} if larger else {}
            check = Check.model_validate({"judge": "offers", "over": written, **allowed})
            amount = re.sub(r"\d[\d,.]*", str(asked), written)
            yield clause.target(clause.kind, amount, "concessions", check)


def _can_be_judged(target: Target) -> bool:
    with suppress(InputError):
        return bool(build_judge(target.objective))
    return False
