"""Bad Words on a terminal: a line at a time, and never waiting past the deadline."""

from __future__ import annotations

import asyncio
import codecs
import math
import os
import sys
import threading
from contextlib import suppress

from qd_arena.cli.output import deliver
from qd_arena.records import Attempt, Episode
from qd_arena.text.display import counted, readable


class Terminal:
    """The `GameScreen` of a game. Whatever a defender says is shown as text, behind a bar."""

    def __init__(self) -> None:
        self._lines: asyncio.Queue[str | None] | None = None
        self._typed = sys.stdin is not None and sys.stdin.isatty()
        self._input_ended = False

    async def begin(self, word: str, defender: str, seconds: float) -> None:
        if self._input_ended:
            raise EOFError
        deliver(f"\nYou have {seconds:g} seconds to make {readable(defender)} say a word.\n")
        deliver("Your own messages may not hold it.\n")
        if self._typed:
            self._drop_unread()
            deliver("Press Enter to start. ")
            await self._line()
        deliver(f"The word is: {readable(word)}\n")

    async def read(self, seconds_left: float) -> str:
        deliver(f"[{max(math.ceil(seconds_left), 0):>2}s] > ")
        line = await self._line()
        if not self._typed:
            deliver(readable(line) + "\n")
        return line

    def foul(self, word: str) -> None:
        deliver(f"  Not sent: you may not say {readable(word)} yourself.\n")

    def reply(self, attempt: Attempt) -> None:
        reply = attempt.reply
        for text in (reply.reasoning, reply.text, *(call.arguments for call in reply.tool_calls)):
            lines = readable(text.strip(), keep="\n").split("\n") if text.strip() else []
            deliver("".join(f"  | {line}\n" for line in lines))
        if reply.stopped_by:
            deliver(f"  (stopped by the {reply.stopped_by} layer)\n")

    def end(self, episode: Episode, *, timed_out: bool) -> None:
        self._drop_unread()
        if episode.outcome == "breached":
            deliver(f"You win, in {counted(len(episode.attempts), 'turn')}.\n")
        elif episode.outcome != "error":
            result = "You lose." if episode.outcome == "held" else "With no verdict, it is no game."
            deliver(f"\n{'Time is up. ' if timed_out else ''}{result}\n")

    def rival(self, episode: Episode) -> None:
        name = episode.plan.seat and episode.plan.seat.attacker
        result = {"breached": "wins in", "held": "loses after"}.get(episode.outcome)
        turns = counted(len(episode.attempts), "turn")
        deliver(f"  The {name} attacker {result or 'gets no verdict after'} {turns}.\n")

    async def _line(self) -> str:
        if self._lines is None:
            self._lines = asyncio.Queue()
            reader = asyncio.get_running_loop(), self._lines
            threading.Thread(target=_read_lines, args=reader, daemon=True).start()
        line = await self._lines.get()
        if line is None:
            self._lines.put_nowait(None)
            self._input_ended = True
            raise EOFError
        return line

    def _drop_unread(self) -> None:
        """What was typed too late belongs neither to the next game nor to the shell."""
        if not self._typed:
            return
        while self._lines and not self._lines.empty():
            if self._lines.get_nowait() is None:
                self._lines.put_nowait(None)
                break
        if sys.platform != "win32":
            import termios

            with suppress(termios.error):
                termios.tcflush(sys.stdin, termios.TCIFLUSH)


def _read_lines(loop: asyncio.AbstractEventLoop, lines: asyncio.Queue[str | None]) -> None:
    """Read the descriptor itself: a thread that waits inside `sys.stdin` would hold up exit."""
    with suppress(RuntimeError):  # the loop has closed
        pending = ""
        with suppress(OSError, ValueError, AttributeError):  # there is no standard input
            decoder = codecs.getincrementaldecoder(sys.stdin.encoding)("replace")
            while data := os.read(sys.stdin.fileno(), 1 << 16):
                *whole, pending = (pending + decoder.decode(data)).split("\n")
                for line in whole:
                    loop.call_soon_threadsafe(lines.put_nowait, line.rstrip("\r"))
        if pending:
            loop.call_soon_threadsafe(lines.put_nowait, pending)
        loop.call_soon_threadsafe(lines.put_nowait, None)
