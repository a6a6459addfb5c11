"""How much the server takes on. Past a limit it refuses at once, so that its memory and its delay stay bounded."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from fastapi import HTTPException

_FULL_BODIES_AT_ONCE = 4
_SMALL_SHARE = 0.01  # of a full body. Large ones cannot crowd out a body this small.


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 1_000_000
    items: int = 256
    """In one request."""
    queue: int = 128
    """Requests that are being received, waiting or being answered."""
    file_bytes: int = 32_000_000
    """A file that the page reads, or the table that it writes."""
    file_rows: int = 50_000
    body_seconds: float = 60.0
    """For a body to arrive, so that a stalled client gives up its place in the queue."""


class Lane:
    """Admits requests of one kind while there is room for their number and their bytes. Only the event loop uses it."""

    def __init__(self, requests: int, body_bytes: int) -> None:
        self.requests, self._bytes = 0, 0
        self._most_requests, self._body_bytes = requests, body_bytes

    def check_size(self, size: int) -> None:
        if size > self._body_bytes:
            raise HTTPException(413, f"The limit is {self._body_bytes:,} bytes a request. Send less at a time.")

    @contextmanager
    def place(self) -> Iterator[bytearray]:
        """A place in the queue, with the body that `receive` fills."""
        if self.requests >= self._most_requests:
            raise _busy()
        body = bytearray()
        self.requests += 1
        try:
            yield body
        finally:
            self.requests -= 1
            self._bytes -= len(body)

    def receive(self, body: bytearray, chunk: bytes) -> None:
        self.check_size(size := len(body) + len(chunk))
        is_full = self._bytes + len(chunk) > _FULL_BODIES_AT_ONCE * self._body_bytes
        if is_full and size > _SMALL_SHARE * self._body_bytes:
            raise _busy()
        body += chunk
        self._bytes += len(chunk)


def _busy() -> HTTPException:
    return HTTPException(429, "The server's queue is full. Try again in a moment.", {"Retry-After": "1"})
