"""Playing a conversation against a WebSocket defender."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from qd_arena.providers.http.chat import HttpChat, Query
from qd_arena.providers.http.template import Template
from qd_arena.providers.transport import Request, Result, Transport
from qd_arena.providers.websocket.settings import WebSocketSettings
from qd_arena.providers.websocket.wire import SessionLostError, SocketTurn, SocketWire
from qd_arena.records import Message, Reply


class WebSocketChat(HttpChat):
    """A `Defender` whose turns go over a WebSocket. Its other requests are plain HTTP."""

    def __init__(self, config: WebSocketSettings) -> None:
        super().__init__(config, Transport(config, partial(SocketWire, config)))
        self._has_sessions |= config.keeps_connections

    def _request(self, template: Template, values: Mapping[str, Any], query: Query) -> Request:
        request = super()._request(template, values, query)
        if template is not self._config:
            return request
        headers = {name: value for name, value in request.headers.items() if name != "content-type"}
        return SocketTurn(
            "GET", request.url, headers, request.body, session=query.session, values=values
        )

    async def _converse(
        self, query: Query, messages: Sequence[Message], *, is_new: bool
    ) -> Result[Reply]:
        """A conversation that has lost its connection begins again, even with no `retries`."""
        restarts = max(self._config.retries, 1)
        while True:
            try:
                return await super()._converse(query, messages, is_new=is_new)
            except SessionLostError as error:
                if not restarts:
                    return Result(None, self._http.quote(str(error)), query.retries)
                restarts, is_new = restarts - 1, True
                query.retries += 1
