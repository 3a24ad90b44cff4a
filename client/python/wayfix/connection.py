"""The channel to a server, its errors, and when to try again."""

import ipaddress
import random
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote, urlsplit

import grpc

from wayfix import cancellation
from wayfix.text import printable

_T = TypeVar("_T")

_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    # gRPC's own back-off grows to two minutes, which a robot cannot wait.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.use_local_subchannel_pool", 1),
    # A proxy in the environment is for the internet, not for the site's network.
    ("grpc.enable_http_proxy", 0),
]


class WayfixError(Exception):
    """A call failed as a whole. A bad frame is no error: its result says what is wrong."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{printable(self.message)} ({self.code.name})"

    @classmethod
    def of(cls, error: grpc.RpcError) -> "WayfixError":
        return cls(error.code(), error.details() or "")

    @property
    def transient(self) -> bool:
        """Whether the same call may succeed later. Proxies report a cut as CANCELLED."""
        return self.code.name in ("UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED")


def _is_loopback(server: str) -> bool:
    host = urlsplit(f"//{server}").hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _read(path: str | Path | None) -> bytes | None:
    return Path(path).read_bytes() if path else None


class Connection:
    """Where a server is and how to be let in. TLS is on unless the server is on loopback."""

    def __init__(
        self,
        server: str,
        *,
        token: str | None,
        ca_file: str | Path | None,
        cert_file: str | Path | None,
        key_file: str | Path | None,
        plaintext: bool,
    ) -> None:
        self._server = server
        self._token = (("authorization", f"Bearer {token.strip()}"),) if token else ()
        if bool(cert_file) != bool(key_file):
            raise ValueError("give both cert_file and key_file, or neither")
        self._credentials = None
        if ca_file or cert_file or not (plaintext or _is_loopback(server)):
            self._credentials = grpc.ssl_channel_credentials(
                _read(ca_file), _read(key_file), _read(cert_file)
            )

    def metadata_for(self, affinity: str) -> tuple[tuple[str, str], ...]:
        """A proxy sends calls of one `affinity`, a robot's or a map's name, to one server."""
        return (*self._token, ("x-robot-id", quote(affinity, safe=""))) if affinity else self._token

    def open_channel(self) -> grpc.Channel:
        if self._credentials is None:
            return grpc.insecure_channel(self._server, _CHANNEL_OPTIONS)
        return grpc.secure_channel(self._server, self._credentials, _CHANNEL_OPTIONS)


def pauses() -> Iterator[float]:
    """Seconds between attempts: doubling, and jittered so that a fleet does not return at once."""
    pause = 0.1
    while True:
        yield pause * random.uniform(0.5, 1)
        pause = min(2 * pause, 2)


def retrying(
    attempt: Callable[[], _T],
    patience_s: float,
    is_transient: Callable[[WayfixError], bool] = lambda error: error.transient,
) -> _T:
    """Repeats `attempt` through transient errors, until `patience_s` after the first."""
    deadline = None
    waits = pauses()
    while True:
        try:
            return attempt()
        except grpc.RpcError as failure:
            error = WayfixError.of(failure)
        deadline = deadline or time.monotonic() + patience_s
        if not is_transient(error) or time.monotonic() >= deadline:
            raise error
        cancellation.sleep(next(waits))
