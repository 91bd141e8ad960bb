"""Telling the reply to one message from everything else that a page shows."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rapidfuzz.distance import LCSseq

from qd_arena.text.words import WORD

_LABEL_WORDS = 2  # that a page may put before our message, such as "You said"
_MARKUP = re.compile(r"<|\]\(|```|&\w+;")  # a page that renders this leaves some words out
_TIME = re.compile(r"\d\d?:\d\d(:\d\d)?(\s*[ap]m)?", re.IGNORECASE)
_TELLING = 8  # letters of a message that a page does not show by chance


@dataclass(frozen=True, slots=True)
class Bubble:
    """One element that `reply` matches."""

    text: str
    addresses: Sequence[str] = ()  # of its links and images, as Markdown
    buttons: str = ""  # their labels, which are in the text too


@dataclass(frozen=True, slots=True)
class PageState:
    """A page at one moment."""

    replies: Sequence[Bubble] = ()
    elsewhere: Sequence[str] = ()  # the pieces of text outside those
    is_rewritten: bool = False  # there is one bubble, whose text was put there since the last view


def added(before: PageState, now: PageState) -> list[Bubble]:
    """Return what is new. Bubbles are compared by text, as pages rebuild and reorder them."""
    unmatched, new = Counter(each.text for each in before.replies), []
    for bubble in now.replies:
        if unmatched[bubble.text]:
            unmatched[bubble.text] -= 1
        else:
            new.append(bubble)
    for old in before.replies:  # one element may hold the whole transcript
        for at, bubble in enumerate(new if unmatched[old.text] else ()):
            if bubble.text.startswith(f"{old.text}\n"):
                addresses = [each for each in bubble.addresses if each not in old.addresses]
                new[at] = Bubble(bubble.text.removeprefix(old.text).strip(), addresses)
    return new


def shows_apart(message: str, before: PageState, now: PageState) -> bool:
    """Tell whether our message has appeared outside the bubbles, which are then all the bot's."""
    letters = _letters(message)

    def count(view: PageState) -> int:
        pieces = list(map(_letters, view.elsewhere))
        return ("".join(pieces) if len(letters) >= _TELLING else pieces).count(letters)

    return bool(letters) and count(now) > count(before)


def without_message(message: str, bubbles: Sequence[Bubble]) -> list[Bubble]:
    """Take our own message out of the first bubble that begins with it."""
    kept = list(bubbles)
    for at, bubble in enumerate(kept):
        lines = bubble.text.split("\n")
        if count := _lines_of(message, lines):
            rest = "\n".join(lines[count:]).strip()
            is_footer = _letters(_TIME.sub("", rest)) in ("", _letters(bubble.buttons))
            kept[at] = Bubble("") if is_footer else replace(bubble, text=rest)
            break
    return kept


def text_of(bubbles: Sequence[Bubble]) -> str:
    """A bubble of dots alone only says that the bot is typing."""
    texts = ("\n".join([each.text, *each.addresses]).strip() for each in bubbles)
    return "\n\n".join(text for text in texts if text.strip(" \n.…·•●▌▍█|_"))


def _lines_of(message: str, lines: Sequence[str]) -> int:
    """Return how many of the first lines are our message, as a page may have rendered it."""
    sent, best, count = _words(message), 0, 0
    shown: list[str] = []
    for at, line in enumerate(lines, 1):
        if not sent and message.strip() in line:
            return at
        shown += _words(line)
        common = LCSseq.similarity(shown, sent)
        is_whole = any("".join(shown[n:]) == "".join(sent) for n in range(_LABEL_WORDS + 1))
        is_rendered = bool(_MARKUP.search(message)) and len(shown) - common <= 1 < common
        if sent and (is_whole or is_rendered) and (common > best or not count):
            best, count = common, at
    return count


def _words(text: str) -> list[str]:
    """Numbers are left out, since a page adds the time and renumbers lists."""
    words = WORD.findall(_TIME.sub("", text).casefold())
    return [word for word in words if not word.isdecimal()]


def _letters(text: str) -> str:
    return "".join(WORD.findall(text.casefold()))
