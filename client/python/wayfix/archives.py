"""A map's archive, between a file and the chunks of a call."""

import os
import uuid
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import grpc

from wayfix.calls import Calls
from wayfix.connection import WayfixError, retrying
from wayfix.v1.map_pb2 import MapSummary
from wayfix.v1.map_service_pb2 import ArchiveChunk, ImportMapRequest, MapRequest
from wayfix.v1.map_service_pb2_grpc import MapServiceStub

_CHUNK_BYTES = 1 << 20


def export_map(calls: Calls, map: str, path: Path) -> None:
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")

    def download() -> None:
        with partial.open("wb") as file:
            method = MapServiceStub(calls.channel).ExportMap
            calls.follow(method, MapRequest(map=map), map, lambda chunk: _append(file, chunk))
            file.flush()
            os.fsync(file.fileno())

    try:
        retrying(download, calls.patience_s)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _append(file: BinaryIO, chunk: ArchiveChunk) -> None:
    if zlib.crc32(chunk.data) != chunk.crc32:
        raise WayfixError(grpc.StatusCode.DATA_LOSS, "the archive was damaged on its way")
    file.write(chunk.data)


def import_map(calls: Calls, map: str, path: Path, replace: bool) -> MapSummary:
    def requests(file: BinaryIO) -> Iterator[ImportMapRequest]:
        yield ImportMapRequest(start=ImportMapRequest.Start(map=map, replace=replace))
        while data := file.read(_CHUNK_BYTES):
            yield ImportMapRequest(chunk=ArchiveChunk(data=data, crc32=zlib.crc32(data)))

    with path.open("rb") as file:
        return calls.upload(MapServiceStub(calls.channel).ImportMap, requests(file), map)
