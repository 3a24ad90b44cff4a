"""Debian's PostgreSQL and HAProxy, on loopback."""

import contextlib
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from support.programs import ROOT, Endpoint, free_port, wait_until


class Postgres:
    """A database of its own, or a streaming standby of `primary`."""

    def __init__(self, primary=None):
        self._primary = primary
        self._programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        self.folder = Path(tempfile.mkdtemp(prefix="wayfix-postgres-"))
        self.port = free_port()
        self.password = primary.password if primary else secrets.token_hex(8)
        self.url = f"postgresql://wayfix:{self.password}@127.0.0.1:{self.port}/postgres"

    def _run(self, program, *arguments, check=True):
        command = [self._programs / program, *arguments]
        return subprocess.run(
            command, user=self._user, cwd=self.folder, check=check, capture_output=True, text=True
        ).stdout

    def __enter__(self):
        (self.folder / "password").write_text(self.password)
        if self._user:
            shutil.chown(self.folder, self._user)
        if self._primary:
            source = ["-d", self._primary.url, "--checkpoint=fast", "--write-recovery-conf"]
            self._run("pg_basebackup", "-D", "data", "--no-sync", *source)
        else:
            owner = ["-U", "wayfix", "-A", "md5", "--pwfile=password"]
            self._run("initdb", "data", "--no-sync", *owner)
        self.start()
        return self

    def __exit__(self, *_):
        self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate", check=False)
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k ''"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def promote(self):
        self._run("pg_ctl", "promote", "-D", "data")

    def require_standbys(self, names):
        self.query(f"ALTER SYSTEM SET synchronous_standby_names = '{names}'")
        self.query("SELECT pg_reload_conf()")
        wait_until(lambda: self.query("SHOW synchronous_standby_names") == names)

    @contextlib.contextmanager
    def frozen(self):
        """Its sockets stay open, and nothing answers."""
        postmaster = (self.folder / "data" / "postmaster.pid").read_text().split()[0]
        backends = self.query("SELECT pid FROM pg_stat_activity WHERE application_name = 'wayfix'")

        def send(number):
            for pid in [postmaster, *backends.split()]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(int(pid), number)

        send(signal.SIGSTOP)
        try:
            yield
        finally:
            send(signal.SIGCONT)

    def restore(self, dump):
        """Runs what pg_dump wrote."""
        (self.folder / "dump.sql").write_bytes(dump)
        self._run("psql", self.url, "-v", "ON_ERROR_STOP=1", "-f", "dump.sql")

    def query(self, sql):
        return self._run("psql", self.url, "-Atc", sql).strip()


class Proxy(Endpoint):
    """HAProxy, with the configuration that is shipped, in front of three servers."""

    def __init__(self, servers):
        super().__init__()
        self._settings = {"PROXY_BIND": f"{self.address} proto h2", "SERVER_TRANSPORT": "proto h2"}
        for number, server in enumerate(servers, 1):
            self._settings[f"SERVER_{number}"] = server.address
            self._settings[f"CHECK_PORT_{number}"] = str(server.http_port)

    def __enter__(self):
        command = ["/usr/sbin/haproxy", "-db", "-q", "-f", ROOT / "deploy/haproxy/haproxy.cfg"]
        self._process = subprocess.Popen(command, env=self._settings, stdout=subprocess.DEVNULL)
        wait_until(self._listens)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def _listens(self):
        assert self._process.poll() is None, "HAProxy has stopped"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
