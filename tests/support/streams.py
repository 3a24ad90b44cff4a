"""Localize, message by message, with nothing between the test and the API."""

import queue

import grpc

from support.programs import PATIENCE_S
from wayfix.v1 import frame_pb2 as frames
from wayfix.v1 import localization_service_pb2 as api
from wayfix.v1.localization_service_pb2_grpc import LocalizationServiceStub

LEARN = api.LANDMARK_MODE_LEARN


def channel_to(endpoint, *options):
    defaults = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
    return grpc.insecure_channel(endpoint.address, [*defaults, *options])


def frame_of(recording, index, **fields):
    path = recording.paths[index]
    depth = frames.Image(data=(recording.folder / "depth" / f"{path.stem}.png").read_bytes())
    return frames.Frame(
        image=frames.Image(data=path.read_bytes()),
        range=frames.Range(kind=frames.Range.KIND_DEPTH, image=depth, unit=0.001),
        **fields,
    )


def ending_of(call):
    """The code and the message that a call ends with, after any responses."""
    try:
        for _ in call if isinstance(call, grpc.Call) else [call()]:
            pass
    except grpc.RpcError as error:
        return error.code(), error.details()
    return grpc.StatusCode.OK, ""


class RawStream:
    def __init__(self, channel, map="site", metadata=(), **start):
        self._channel = channel
        self._requests = queue.SimpleQueue()
        self._requests.put(api.LocalizeRequest(start=api.StreamStart(map=map, **start)))
        self.call = LocalizationServiceStub(channel).Localize(
            iter(self._requests.get, None), metadata=metadata, timeout=PATIENCE_S
        )
        try:
            self.started = next(self.call).started
        except grpc.RpcError:
            self.close()
            raise

    def send(self, frame):
        self._requests.put(api.LocalizeRequest(frame=frame))

    def receive(self):
        return next(self.call).result

    def ask(self, frame):
        self.send(frame)
        return self.receive()

    def close(self):
        self._requests.put(None)
        self.call.cancel()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
