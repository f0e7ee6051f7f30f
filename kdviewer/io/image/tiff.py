"""Grey and RGB TIFFs of any depth and layout, many of which Pillow has no mode for."""

import logging
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from kdviewer.core.image import as_image, over_white
from kdviewer.errors import InputError
from kdviewer.io.image.raster import Raster, check_size, stretched, upright

_GREY_OR_RGB = (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
_MAX_SPARE_CHANNELS = 3  # Editors keep masks after the colours.

# Without a handler, its remarks on every odd tag would be printed among the commands' output.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def decode_tiff(file: BinaryIO) -> Raster | None:
    """The first page, or None if it holds palette indices, inks or the like."""
    with TiffFile(file) as tiff:
        page = tiff.pages.first
        check_size(page.imagelength * page.imagedepth, page.imagewidth)
        if page.photometric not in _GREY_OR_RGB:
            return None
        n_colours, alpha = _channels_of(page)
        # The axes are (planes, depth, height, width, interleaved channels).
        stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        orientation = page.tags.valueof("Orientation")
    channels = stored[0] if len(stored) == 1 else np.moveaxis(stored[..., 0], 0, -1)

    samples = _scaled(channels[..., :n_colours], page.bitspersample)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        samples = 1 - samples if samples.dtype.kind == "f" else ~samples
    if alpha != EXTRASAMPLE.UNSPECIFIED:
        colour = np.atleast_3d(as_image(samples))
        opacity = _opacity(channels[..., n_colours], page.bitspersample)[..., None]
        samples = over_white(
            colour if alpha == EXTRASAMPLE.ASSOCALPHA else colour * opacity, opacity
        )
    return upright(samples, (page.imagelength, page.imagewidth), orientation)


def _channels_of(page: TiffPage) -> tuple[int, int]:
    """How many channels are colours, and what kind of alpha the next one is, if any."""
    n_channels = page.samplesperpixel
    extra = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNSPECIFIED
    if page.photometric == PHOTOMETRIC.RGB and n_channels <= 3 + _MAX_SPARE_CHANNELS:
        # OpenCV writes RGBA without saying what the fourth channel is.
        return 3, EXTRASAMPLE.UNASSALPHA if n_channels > 3 and not page.extrasamples else extra
    if n_channels == 1 or (extra and n_channels <= 1 + _MAX_SPARE_CHANNELS):
        return 1, extra
    if n_channels == 3:  # GIS tools label their RGB as grey with two more bands.
        return 3, extra
    raise InputError(f"it has {n_channels} channels that are neither grey nor red, green and blue")


def _scaled(samples: NDArray[Any], bits: int | tuple[int, ...]) -> NDArray[Any]:
    if samples.dtype.kind in "fi":
        return stretched(samples)
    if samples.dtype.kind == "c":
        raise InputError("it holds complex numbers")
    # tifffile itself widens channels of unequal depth to whole bytes.
    if isinstance(bits, tuple) or bits in (1, 8, 16):
        return samples
    return samples.astype(np.float32) / np.float32(2**bits - 1)


def _opacity(alpha: NDArray[Any], bits: int) -> NDArray[Any]:
    """Never stretched, which would make a wholly opaque image clear."""
    if alpha.dtype.kind in "fi":
        return as_image(alpha / max(1, alpha.max()))
    return as_image(_scaled(alpha, bits))
