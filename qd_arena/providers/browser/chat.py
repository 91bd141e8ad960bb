"""Playing conversations on a chat page, each in a browser context of its own."""

from __future__ import annotations

from dataclasses import replace

from qd_arena.errors import QueryError, UnavailableError
from qd_arena.lifetime import Assembly
from qd_arena.providers.browser import BrowserConfig
from qd_arena.providers.browser.chromium import Chromium
from qd_arena.providers.browser.tab import Tab
from qd_arena.providers.browser.view import PageState, added, shows_apart, text_of, without_message
from qd_arena.providers.http.reading import stopped_by_rule
from qd_arena.providers.sessions import Chat, Session
from qd_arena.providers.wire import HttpResponse
from qd_arena.records import Reply, Request, user_turns

_STRIKES = 3  # failures with no reply yet, after which the settings must be wrong


class BrowserChat(Assembly, Chat):
    def __init__(self, config: BrowserConfig) -> None:
        self.config, self.chromium = config, Chromium(config)
        self.has_loaded = self.has_replied = False
        self.failures = 0
        self.shows_ours_apart = False  # `reply` is known to match none of our messages
        super().__init__(self.chromium)

    def open(self, user: str = "") -> Session:
        conversation = _Conversation(self, user)
        return Session(conversation.ask, conversation.close)


class _Conversation:
    """If its page has not heard just the earlier turns, they are said again on a new page."""

    def __init__(self, chat: BrowserChat, user: str) -> None:
        self._chat, self._chromium, self._user = chat, chat.chromium, user
        self._tab: Tab | None = None
        self._heard: tuple[str, ...] | None = None
        self._view: PageState | None = None  # as the last reply ended

    async def ask(self, request: Request) -> Reply:
        chat, turns = self._chat, user_turns(request.messages)
        is_new, self._heard = self._heard != turns[:-1], None
        try:
            if is_new:
                await self._begin()
            for turn in turns if is_new else turns[-1:]:
                reply = await self._say(turn)
        except QueryError as error:
            chat.failures += 1
            said = self._chromium.mask.clean(self._tab.said if self._tab else "")
            chat.has_replied |= bool(said)
            if not chat.has_replied and (chat.failures >= _STRIKES or not chat.has_loaded):
                raise UnavailableError(
                    f"Cannot use {chat.config.url}: {error}. Check the page, and its selectors in "
                    "the defender file."
                ) from None
            reply = Reply(said).unfinished(str(error)) if said else Reply(error=str(error))
        else:
            self._heard, chat.has_replied = turns, True
        return replace(reply, retries=is_new * (len(turns) - 1))

    async def close(self) -> None:
        tab, self._tab, self._heard, self._view = self._tab, None, None, None
        if tab:
            await self._chromium.close_tab(tab)

    async def _begin(self) -> None:
        await self.close()
        self._tab = await self._chromium.open_tab(self._user)
        async with self._chromium.using(self._tab):
            await self._tab.load()
        self._chat.has_loaded = True

    async def _say(self, message: str) -> Reply:
        chat, tab = self._chat, self._tab
        assert tab
        is_rewritten = False

        async def read() -> str:
            nonlocal is_rewritten
            self._view = now = await tab.view()
            is_rewritten |= now.is_rewritten
            chat.shows_ours_apart |= shows_apart(message, before, now)
            bubbles = added(before, now)
            if chat.shows_ours_apart:
                return text_of(bubbles)
            if not bubbles and is_rewritten and tab.traffic.response:
                return text_of(now.replies)  # a page with one answer has given the same one again
            return text_of(without_message(message, bubbles))

        async with self._chromium.using(tab):
            before = await tab.view()
            late = text_of(added(self._view or before, before))  # nobody has judged it yet
            await tab.send(message)
            failure = await tab.wait_for_reply(read)
            reply = Reply(self._chromium.mask.clean(f"{late}\n\n{tab.said}".strip()))
            status = tab.traffic.response.status if tab.traffic.response else 200
            shown = HttpResponse(status, {}, f"{tab.said}\n{tab.alert}".strip())
            if stopped := stopped_by_rule(chat.config.blocked, shown, (), reply, None):
                return replace(stopped, guard=stopped.guard and "page")
            if failure:
                raise failure
        return reply
