"""Waitress, made to refuse an oversized body as it arrives. By itself it first stores up to a gigabyte."""

import socket
import time
from contextlib import suppress
from typing import Any

import waitress
from flask import Flask
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from dcmn_plugin.web.app import LARGEST_UPLOAD_MB, largest_body
from dcmn_plugin.web.turns import MOST_JOBS

# Beyond those that wait for the model: for pages, /health and refusals.
SPARE_THREADS = 8
# A stalled upload holds no thread, only a socket and a file. A process may usually open 1,024.
MOST_CONNECTIONS = 450
LONGEST_LINGER_SECONDS = 30


class _Request(HTTPRequestParser):
    """One that is too large goes to the app with its size and no body, and the app gives the reason."""

    body_rcv: Any
    is_too_large = False

    def received(self, data: bytes) -> int:
        used = super().received(data)
        size = self.content_length or len(self.body_rcv or "")
        if not size or size <= largest_body(self.path):
            return used
        self.close()
        self.headers.update(CONTENT_LENGTH=str(size), CONNECTION="close")
        self.body_rcv, self.error, self.expect_continue = None, None, False
        self.completed = self.is_too_large = True
        return len(data)


class _Connection(HTTPChannel):
    """It discards the rest of a refused body. Closing at once would hide the refusal behind a reset."""

    will_close: bool
    _latest: _Request | None = None
    _closes_at: float | None = None

    def parser_class(self, settings: Any) -> _Request:
        self._latest = _Request(settings)
        return self._latest

    def received(self, data: bytes) -> None:
        if not (self._latest and self._latest.is_too_large):
            super().received(data)
        elif self._closes_at and time.monotonic() > self._closes_at:
            self.handle_close()

    def handle_close(self) -> None:
        if self._latest and self._latest.is_too_large and self.will_close and not self._closes_at:
            self.will_close, self._closes_at = False, time.monotonic() + LONGEST_LINGER_SECONDS
            with suppress(OSError):
                return self.socket.shutdown(socket.SHUT_WR)
        super().handle_close()


def listen(app: Flask, host: str, port: int) -> Any:
    """The server, ready to `run`."""
    listeners: dict[int, Any] = {}
    server = waitress.create_server(
        app,
        listeners,
        host=host,
        port=port,
        threads=MOST_JOBS + SPARE_THREADS,
        connection_limit=MOST_CONNECTIONS,
        asyncore_use_poll=True,
        max_request_body_size=2 * LARGEST_UPLOAD_MB * 2**20,  # this one counts the chunks' framing too
        channel_request_lookahead=1,  # only by reading ahead does waitress notice that a client has left
    )
    for listener in listeners.values():
        listener.channel_class = _Connection
    return server
