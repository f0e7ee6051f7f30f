"""The JPEGs that libjpeg reads directly: those that Pillow is slow on, or refuses."""

import io
import struct
from collections.abc import Iterator

import imagecodecs
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from kdviewer.errors import InputError
from kdviewer.io.image.raster import Raster, check_size, unit_range

START, _END = b"\xff\xd8", b"\xff\xd9"
_USUAL_FRAMES = (0xFFC0, 0xFFC2)  # Baseline and progressive.
_FRAMES = (*_USUAL_FRAMES, 0xFFC1, 0xFFC3, 0xFFC9, 0xFFCA)  # Extended, lossless and arithmetic.
_PLAIN_SEGMENTS = (0xFFC4, 0xFFDB, 0xFFDD, 0xFFE0, 0xFFFE)  # Tables, JFIF and comments.
_DEPTH_OFFSET = 4  # In a frame's segment


def decode_plain(data: bytes, most_pixels: int) -> Raster | None:
    """A whole grey or colour JPEG with no orientation, as data sets hold, or else None.

    On a thumbnail, Pillow's bookkeeping takes several times as long as the decoding, and holds
    the GIL meanwhile.
    """
    if not (data.startswith(START) and data.endswith(_END)):
        return None
    for marker, offset in _segments(data):
        if marker in _USUAL_FRAMES:
            depth, height, width, channels = struct.unpack_from(
                ">BHHB", data, offset + _DEPTH_OFFSET
            )
            if depth == 8 and channels in (1, 3) and height * width <= most_pixels:
                return Raster(np.atleast_3d(imagecodecs.jpeg8_decode(data)), (height, width))
        if marker not in _PLAIN_SEGMENTS:
            break
    return None


def decode_deep(data: bytes) -> tuple[Raster, JpegImageFile]:
    """A JPEG whose depth is not 8 bits, and a picture that holds its metadata."""
    frames = (offset for marker, offset in _segments(data) if marker in _FRAMES)
    if (frame := next(frames, None)) is None or data.find(_END, frame) < 0:
        raise EOFError("the picture ends early")  # libjpeg would fill the rest with grey.
    place = frame + _DEPTH_OFFSET
    # Pillow reads the header only if that says 8 bits.
    picture = JpegImageFile(io.BytesIO(data[:place] + b"\x08" + data[place + 1 :]))
    depth = data[place]
    check_size(picture.height, picture.width)
    if picture.mode == "CMYK":
        raise InputError(f"it is a {depth}-bit CMYK JPEG. Save it as RGB")
    samples = imagecodecs.jpeg8_decode(data)
    if depth == 16:
        return Raster.of(samples), picture
    return Raster.of(unit_range(samples, depth), bits=depth), picture


def _segments(data: bytes) -> Iterator[tuple[int, int]]:
    """Each one's marker and offset. Only those up to the frame are meaningful."""
    offset = len(START)
    while offset + 10 <= len(data):
        marker, length = struct.unpack_from(">HH", data, offset)
        yield marker, offset
        offset += 2 + length
