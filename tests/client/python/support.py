import contextlib
import csv
import socket
import subprocess
import threading
import time
import urllib.request
from pathlib import Path

import cv2
import numpy as np
from ruamel.yaml import YAML

import wayfix
from wayfix.geometry import rigid

ROOT = Path(__file__).parents[3]
PROGRAMS = ROOT / "build" / "bin"

# A camera that looks along the base's x axis.
BODY_FROM_OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])


def run_wayfix(*arguments):
    command = [PROGRAMS / "wayfix", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def wait_until(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return outcome


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def read_yaml(path):
    return YAML(typ="safe").load(path)


def read_poses(path):
    return [rigid(row[1:4], row[4:]) for row in np.loadtxt(path, ndmin=2)]


class Recording:
    """A pass of the rendered building."""

    def __init__(self, folder):
        self.folder = folder
        self.paths = sorted(folder.glob("rgb/*.jpg"))
        with (folder / "labels.csv").open() as table:
            self.places = [row["place"] for row in csv.DictReader(table)]
        self.poses = read_poses(folder / "poses.txt")
        self.matrix = read_yaml(folder / "camera.yaml")["camera_matrix"]["data"]
        self.camera = wayfix.camera(self.matrix, (320, 240))

    def image(self, index):
        return cv2.imread(str(self.paths[index]))

    def depth_mm(self, index):
        path = self.folder / "depth" / f"{self.paths[index].stem}.png"
        return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)

    def views(self):
        for i, path in enumerate(self.paths):
            frame = wayfix.Frame(path.read_bytes(), depth=self.depth_mm(i))
            yield wayfix.View(frame, self.places[i], self.poses[i])


class Server:
    def __init__(self, folder):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self._http = f"127.0.0.1:{free_port()}"
        self._folder = folder

    def __enter__(self):
        options = ["--data", self._folder, "--listen", self.address, "--http", self._http]
        self._process = subprocess.Popen([PROGRAMS / "wayfix-server", *options])
        wait_until(self._ready)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def crash_and_restart(self):
        self.__exit__()
        self.__enter__()

    def _ready(self):
        assert self._process.poll() is None, "the server has stopped"
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with contextlib.suppress(OSError), opener.open(f"http://{self._http}/readyz"):
            return True
        return False


class StallingProxy:
    """Bad Wi-Fi on loopback: `stall` silences the connections made so far, without closing them."""

    def __init__(self, port):
        self._port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets = []
        self._stalled = set()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        for end in [self._listener, *self._sockets]:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

    def stall(self):
        self._stalled.update(self._sockets)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                ends = (
                    self._listener.accept()[0],
                    socket.create_connection(("127.0.0.1", self._port)),
                )
                self._sockets += ends
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._pump, args=pair, daemon=True).start()

    def _pump(self, source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if source not in self._stalled:
                    target.sendall(data)
