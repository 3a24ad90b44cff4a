"""The heaviest requests that the limits allow, and many clients that send them at once."""

import contextlib
import functools
import socket
import struct
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.programs import PATIENCE_S
from wayfix.v1 import localization_service_pb2 as api
from wayfix.v1.frame_pb2 import Frame

LOCALIZE = "/wayfix.v1.LocalizationService/Localize"
LOCALIZE_FRAME = "/wayfix.v1.LocalizationService/LocalizeFrame"
HEALTH_CHECK = "/grpc.health.v1.Health/Check"


def peak_megabytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return round(int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6)


def field(number, payload):
    """A length-delimited field on the wire. Joining two messages merges them."""
    length, prefix = len(payload), bytearray([number << 3 | 2])
    while length >= 0x80:
        prefix.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*prefix, length]) + payload


def empty_elements(number, mebibytes):
    return field(number, b"") * (mebibytes << 19)


def frame_of_empty_particles(mebibytes=63, **fields):
    return field(7, field(3, empty_elements(1, mebibytes))) + Frame(**fields).SerializeToString()


def raw_frame(width=5000, height=4000):
    """57 MiB, by default."""
    image = {"encoding": "bgr8", "width": width, "height": height}
    return Frame(image={**image, "data": bytes(3 * width * height)})


def png_of(width, height, depth, color_type, compressed_rows, interlaced=False):
    header = struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, interlaced)
    chunks = [b"IHDR" + header, b"IDAT" + compressed_rows, b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


@functools.cache
def huge_png(channels):
    """64 megapixels of 16-bit black: grey for 1 channel, and colour with alpha for 4."""
    side = 8000
    packer = zlib.compressobj(1)
    # After a full flush a block stands alone, so one row can be repeated.
    row = bytes(1 + 2 * channels * side)
    first, other = (packer.compress(row) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    adler = (len(row) * side % 65521) << 16 | 1
    rows = first + other * (side - 1) + b"\x03\x00" + struct.pack(">I", adler)
    return png_of(side, side, 16, {1: 0, 4: 6}[channels], rows)


def huge_frame():
    depth = {"kind": "KIND_DEPTH", "unit": 0.001, "image": {"data": huge_png(1)}}
    return Frame(image={"data": huge_png(4)}, range=depth)


def open_stream(channel, requests, go=None, map="site", pacing=api.PACING_BATCH, **start):
    """Sends serialized `requests` once `go` is set. Returns the call, past its first response."""

    def send():
        first = api.LocalizeRequest(start={"map": map, "pacing": pacing, **start})
        yield first.SerializeToString()
        if go:
            go.wait()
        yield from requests

    method = channel.stream_stream(LOCALIZE, response_deserializer=api.LocalizeResponse.FromString)
    call = method(send(), timeout=PATIENCE_S)
    next(call)
    return call


def burst(channels, frame, frames_each=1, **start):
    """Opens a stream on each channel, has all send at once, and returns their results."""
    go = threading.Event()
    requests = [field(2, frame)] * frames_each
    calls = [open_stream(channel, requests, go, **start) for channel in channels]
    go.set()
    return [response.result for call in calls for response in call]


def at_once(*jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [future.result() for future in [pool.submit(job) for job in jobs]]


DATA, HEADERS, SETTINGS, WINDOW_UPDATE = 0, 1, 4, 8  # Kinds of HTTP/2 frame.


def begin_calls(server, path, count, length):
    """A connection whose calls have each announced a message of `length` bytes, and sent none."""

    def frame(kind, flags, stream, payload):
        return struct.pack(">IBI", len(payload) << 8 | kind, flags, stream) + payload

    fields = {":method": "POST", ":scheme": "http", ":path": path, ":authority": "test"}
    fields |= {"content-type": "application/grpc", "te": "trailers"}
    headers = b"".join(
        bytes([0, len(name), *name.encode(), len(value), *value.encode()])
        for name, value in fields.items()
    )
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=PATIENCE_S)
    connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(SETTINGS, 0, 0, b""))
    for stream in range(1, 2 * count, 2):
        prefix = frame(DATA, int(length == 0), stream, struct.pack(">BI", 0, length))
        connection.sendall(frame(HEADERS, 4, stream, headers) + prefix)
    return connection


def first_frames(connection, kind, count):
    """The payload of the first frame of that kind on each of `count` streams."""
    payloads = {}
    with connection.makefile("rb") as reader:
        while len(payloads) < count:
            length_and_kind, _, stream = struct.unpack(">IBI", reader.read(9))
            payload = reader.read(length_and_kind >> 8)
            if length_and_kind & 0xFF == kind and stream != 0:
                payloads.setdefault(stream, payload)
    return list(payloads.values())


@contextlib.contextmanager
def stalled_messages(server, count, length, path=LOCALIZE_FRAME):
    """Calls that announce a message and never send it, as over a failing link.

    Yields the bytes that the server first invited from each.
    """
    with begin_calls(server, path, count, length) as connection:
        updates = first_frames(connection, WINDOW_UPDATE, count)
        yield [int.from_bytes(update, "big") for update in updates]
