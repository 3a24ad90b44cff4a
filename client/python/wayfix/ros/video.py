"""Topics that carry a video stream, one packet to a message."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from wayfix.ros.messages import Message, samples
from wayfix.v1.frame_pb2 import Image

# By a word in the format, which may name an encoder: libx264, hevc_nvenc, "h264;nv12;bgr8".
_CODECS = {
    "264": "H.264",
    "265": "H.265",
    "hevc": "H.265",
    "vp8": "VP8",
    "vp9": "VP9",
    "av1": "AV1",
}
_DECODERS = {"H.264": "h264", "H.265": "hevc", "VP8": "vp8", "VP9": "vp9", "AV1": "libdav1d"}
_START_CODE = b"\0\0\0\1"
# H.264 and H.265 hold back at most this many pictures to put them in order.
_MOST_HELD_BACK = 16


def codec_of(message: Message) -> str | None:
    """Of a CompressedImage, an FFMPEGPacket or Foxglove's CompressedVideo; None for a still."""
    if not hasattr(message, "format") and not hasattr(message, "pts"):
        return None
    form: str = message.format if hasattr(message, "format") else message.encoding
    unnamed = "H.264" if bytes(message.data[:4]) == _START_CODE else None
    return next((name for word, name in _CODECS.items() if word in form.lower()), unnamed)


def as_still(picture: Image, frame_id: str, time_ns: int) -> Message:
    """A decoded picture in the form of a CompressedImage, so that it stays light on the network."""
    import cv2  # Few topics need OpenCV, which a robot has from ROS.

    jpeg = cv2.imencode(".jpg", samples(picture, "u1", 3))[1].tobytes()
    stamp = SimpleNamespace(sec=time_ns // 10**9, nanosec=time_ns % 10**9)
    header = SimpleNamespace(stamp=stamp, frame_id=frame_id)
    return SimpleNamespace(header=header, format="jpeg", data=jpeg)


class VideoDecoder:
    """Takes every message of one topic, in order. Pictures begin at the first key frame."""

    def __init__(self, codec: str) -> None:
        try:
            import av
        except ModuleNotFoundError:
            raise ValueError(f"the images are {codec} video, which needs: pip install av") from None
        self._av = av
        self._context: Any = av.CodecContext.create(_DECODERS[codec], "r")
        # FFmpeg would otherwise paint over what is missing.
        self._context.options = {"err_detect": "explode"}
        self._packets = 0
        self._times_ns: dict[int, int] = {}  # By packet, until its picture is out.
        self._broken = False

    def add(self, message: Message, time_ns: int) -> list[tuple[int, Image]]:
        """The pictures that are now complete, each with its own time."""
        if not len(message.data):  # To FFmpeg, an empty packet ends the stream.
            return []
        packet = self._av.Packet(bytes(message.data))
        packet.pts = self._packets
        self._times_ns[self._packets] = time_ns
        self._packets += 1
        return list(self._decode(packet))

    def finish(self) -> list[tuple[int, Image]]:
        """The pictures that were still held back."""
        return list(self._decode(None))

    def _decode(self, packet: Any) -> Iterator[tuple[int, Image]]:
        try:
            frames = self._context.decode(packet)
        except self._av.FFmpegError:
            self._times_ns.pop(self._packets - 1, None)
            self._broken = True
            return
        for frame in frames:
            # Every picture up to the next key frame is predicted from a broken one.
            self._broken = frame.is_corrupt or (self._broken and not frame.key_frame)
            time_ns = self._take_time(frame)
            if time_ns is not None and not self._broken:
                pixels = frame.to_ndarray(format="bgr24").tobytes()
                size = {"width": frame.width, "height": frame.height}
                yield time_ns, Image(encoding="bgr8", data=pixels, **size)

    def _take_time(self, frame: Any) -> int | None:
        """With B-frames, some publishers stamp a packet with its picture's time and others in the
        order of sending. Either way, the next picture has the earliest time that is left."""
        if frame.pts not in self._times_ns:
            return None
        reordered = self._context.has_b_frames and not frame.key_frame
        first_alive = frame.pts - (_MOST_HELD_BACK if reordered else 0)
        times_ns = self._times_ns = {n: t for n, t in self._times_ns.items() if n >= first_alive}
        if reordered:
            earliest = min(times_ns, key=times_ns.__getitem__)
            times_ns[earliest], times_ns[frame.pts] = times_ns[frame.pts], times_ns[earliest]
        return times_ns.pop(frame.pts)
