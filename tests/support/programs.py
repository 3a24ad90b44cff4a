"""Runs the built programs on loopback."""

import contextlib
import json
import os
import random
import socket
import ssl
import subprocess
import time
import urllib.request
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(os.environ.get("WAYFIX_TEST_PROGRAMS", ROOT / "build" / "bin"))
PATIENCE_S = 600


def run(program, *arguments, env=None, **options):
    return subprocess.run(
        [PROGRAMS / program, *map(str, arguments)],
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
        **options,
    )


def succeeded(outcome):
    assert outcome.returncode == 0, outcome.stderr
    return outcome.stdout


def run_wayfix(*arguments):
    return succeeded(run("wayfix", *arguments))


def wait_until(condition, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return outcome


_given_ports = set()
_port_choice = random.SystemRandom()


def free_port():
    """From below the ephemeral range, so that no outgoing connection can take it meanwhile."""
    while True:
        port = _port_choice.randrange(10_000, 32_000)
        if port in _given_ports:
            continue
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            _given_ports.add(port)
            return port


class Endpoint:
    """Drives `wayfix` against one address. `env` is added to the client's environment."""

    def __init__(self, env=None):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.env = {"WAYFIX_SERVER": self.address, **(env or {})}

    def attempt(self, *arguments):
        return run("wayfix", *arguments, env=self.env)

    def run(self, *arguments):
        return succeeded(self.attempt(*arguments))

    def refusal(self, *arguments):
        outcome = self.attempt(*arguments)
        assert outcome.returncode == 1, outcome.stdout + outcome.stderr
        return outcome.stderr

    def json(self, *arguments):
        return [json.loads(line) for line in self.run(*arguments, "--json").splitlines()]

    def spawn(self, *arguments):
        return subprocess.Popen(
            [PROGRAMS / "wayfix", *map(str, arguments)],
            env={**os.environ, **self.env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def summary(self, map="site"):
        return self.json("maps", "show", map)[0]["summary"]

    def landmarks(self, *options, map="site"):
        return {mark["id"]: mark for mark in self.json("landmarks", "list", map, *options)}


class Server(Endpoint):
    """A wayfix-server with its data and log in `folder`. `wrapper` is a command to run it in."""

    def __init__(self, folder, *options, env=None, wrapper=()):
        super().__init__(env)
        self.http_port = free_port()
        self.data = folder / "data"
        self.log = folder / "server.log"
        self.options = list(options)
        self.process = None
        self._wrapper = wrapper

    def launch(self):
        addresses = ["--listen", self.address, "--http", f"127.0.0.1:{self.http_port}"]
        command = [*self._wrapper, PROGRAMS / "wayfix-server", "--data", self.data, *addresses]
        with self.log.open("a") as log:
            self.process = subprocess.Popen([*map(str, command + self.options)], stderr=log)
        return self

    def start(self):
        wait_until(self.launch().is_ready)
        return self

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE_S) == 0, self.log.read_text()

    def kill(self):
        code = self.process.poll()
        self.process.kill()
        self.process.wait()
        assert code in (None, 0, -9), self.log.read_text()

    def crash_and_restart(self):
        self.kill()
        self.start()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    @property
    def url(self):
        return f"http{'s' if 'WAYFIX_CA_FILE' in self.env else ''}://127.0.0.1:{self.http_port}"

    def fetch(self, path, body=None, headers=None, tls=None):
        """The body of the answer, or urllib's HTTPError."""
        if tls is None and "WAYFIX_CA_FILE" in self.env:
            tls = ssl.create_default_context(cafile=self.env["WAYFIX_CA_FILE"])
        if headers is None and "WAYFIX_TOKEN" in self.env:
            headers = {"Authorization": f"Bearer {self.env['WAYFIX_TOKEN']}"}
        if body is not None:
            headers = {"Content-Type": "image/jpeg", **(headers or {})}
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls)
        )
        request = urllib.request.Request(self.url + path, body, headers or {})
        with opener.open(request, timeout=PATIENCE_S) as answer:
            return answer.read()

    def is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        with contextlib.suppress(OSError):
            return self.fetch("/readyz")
        return False

    def metrics(self):
        """Each series, spelt as it is served, with its value."""
        lines = self.fetch("/metrics").decode().splitlines()
        pairs = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {series: float(value) for series, value in pairs}
