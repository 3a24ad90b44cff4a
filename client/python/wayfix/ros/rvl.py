"""RVL, a lossless code for depth (Wilson, "Fast Lossless Depth Image Compression", 2017)."""

import numpy as np

from wayfix.frames import Array

# A few bytes can declare any size, since a run of zeros costs next to nothing.
_MOST_PIXELS = 64_000_000


def decode(data: bytes, width: int, height: int) -> Array:
    """Rows of uint16.

    The code repeats three things: a count of zeros, a count of other pixels, and each of those
    pixels' difference from the one before.
    """
    pixels = width * height
    if not 0 < pixels <= _MOST_PIXELS:
        raise ValueError(f"RVL depth is {width} x {height}; must have 1 to {_MOST_PIXELS} pixels")
    numbers = _numbers(data)
    measured = np.zeros(pixels, bool)
    is_difference = np.zeros(len(numbers), bool)
    pixel = read = 0
    while pixel < pixels and read + 2 <= len(numbers):
        zeros, count = numbers[read : read + 2].tolist()
        measured[pixel + zeros : pixel + zeros + count] = True
        is_difference[read + 2 : read + 2 + count] = True
        pixel += zeros + count
        read += 2 + count
    if pixel != pixels or read > len(numbers):
        raise ValueError("the RVL depth image is damaged")
    zigzag = numbers[is_difference]
    depth = np.zeros(pixels, np.uint16)
    depth[measured] = np.cumsum((zigzag >> 1) ^ -(zigzag & 1)) & 0xFFFF
    return depth.reshape(height, width)


def _numbers(data: bytes) -> Array:
    """Each nibble holds three bits of a number, lowest first, and a bit that says more follow."""
    # Nibbles fill each little-endian word from its top.
    octets = np.frombuffer(data, np.uint8, len(data) // 4 * 4).reshape(-1, 4)[:, ::-1]
    nibbles = np.stack([octets >> 4, octets & 15], axis=-1).ravel()
    ends = np.flatnonzero(nibbles < 8)
    lengths = np.diff(ends, prepend=-1)
    if lengths.max(initial=0) > 11:  # The code's numbers have 32 bits.
        raise ValueError("the RVL depth image is damaged")
    numbers = nibbles[ends].astype(np.int64)
    for back in range(1, lengths.max(initial=0)):
        longer = np.flatnonzero(lengths > back)
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7
    return numbers
