"""Video packets, as a camera's encoder sends them."""

import fractions

import av
import numpy as np


def packets(encoder, b_frames):
    """Twelve pictures, of which number i has the brightness 20 i, with a key frame every six."""
    context = av.CodecContext.create(encoder, "w")
    context.width, context.height, context.pix_fmt = 64, 48, "yuv420p"
    context.time_base = fractions.Fraction(1, 10)
    settings = f"keyint=6:min-keyint=6:scenecut=0:bframes={b_frames}:b-adapt=0:qp=10"
    context.options = {f"{encoder[3:]}-params": settings}
    encoded = []
    for index in range(12):
        frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 20 * index, np.uint8), "bgr24")
        frame.pts = index
        encoded += context.encode(frame)
    return [(packet.pts, bytes(packet)) for packet in encoded + context.encode(None)]
