"""From an image file's bytes to its samples: Pillow, and other decoders where it would drop bits.

Samples are arrays that `as_image` accepts: uint8, uint16 or floats in [0, 1], alpha last.
"""

import io
import struct
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile

from kdviewer.errors import InputError
from kdviewer.io.pixels import as_image, shrunk_size

MAX_PIXELS = 300_000_000

# Content decides the format, not the name. Pillow's other formats include some that run programs.
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "GIF", "PPM", "WEBP", "AVIF", "HEIF", "JPEG2000")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_DEPTH_OFFSET = 24
_DRAFT_MARGIN = 2  # A coarse decode leaves at least this many pixels for each one wanted.

Image.init()
pi_heif.register_heif_opener()


@dataclass(frozen=True)
class Decoded:
    """Upright samples, and the (height, width) that they have at full size."""

    samples: NDArray[Any]
    size: tuple[int, int]


def decode(file: BinaryIO, max_size: int | None = None) -> Decoded:
    """The first frame. A photo far larger than `max_size` may come back already shrunk."""
    header = file.read(32)
    file.seek(0)
    if header.startswith(_TIFF_SIGNATURES) and (decoded := _decode_tiff(file)):
        return decoded
    picture = _open(file, header)
    _check_size(picture.height, picture.width)
    size = picture.height, picture.width
    if picture.format == "PNG" and _png_needs_libpng(picture, header[_PNG_DEPTH_OFFSET]):
        samples = _png_samples(file)
    elif picture.format == "PPM" and picture.tile[0].codec_name == "ppm":
        samples = _netpbm_samples(picture, file)
    else:
        samples = _pillow_samples(picture, max_size)
    return _upright(samples, size, _orientation(picture))


def _open(file: BinaryIO, header: bytes) -> ImageFile.ImageFile:
    """`Image.open` without its pixel limit, which is global and lower than a phone's photos."""
    for name in _FORMATS:
        opener, accepts = Image.OPEN[name]
        if accepts and accepts(header) is True:
            file.seek(0)
            return opener(file, "")
    raise InputError("it is not an image, or not in a format that kdviewer reads")


def _check_size(height: int, width: int, channels: int = 1) -> None:
    if height * width > MAX_PIXELS:
        raise InputError(
            f"it has {width}×{height} pixels, and the limit is {MAX_PIXELS // 10**6} megapixels"
        )
    if channels > 4:
        raise InputError(f"it has {channels} channels, and only grey and colour images are read")


def _pillow_samples(picture: Image.Image, max_size: int | None) -> NDArray[Any]:
    if picture.mode == "F":
        return _stretched(np.asarray(picture))
    if picture.mode.startswith("I"):
        return np.asarray(picture).astype(np.uint16)
    if max_size is None or max(picture.size) < 2 * _DRAFT_MARGIN * max_size:
        return np.asarray(_in_plain_mode(picture))
    width, height = shrunk_size(picture.size, max_size)
    draft = picture.draft(None, (_DRAFT_MARGIN * width, _DRAFT_MARGIN * height))
    shrunk = _in_plain_mode(picture).resize(
        (width, height), Image.Resampling.BICUBIC, draft[1] if draft else None, reducing_gap=3
    )
    return np.asarray(shrunk)


def _in_plain_mode(picture: Image.Image) -> Image.Image:
    """As L, LA, RGB or RGBA."""
    if picture.mode == "CMYK" and (profile := picture.info.get("icc_profile")):
        from PIL import ImageCms

        screen = ImageCms.createProfile("sRGB")
        inks_to_screen = ImageCms.buildTransform(io.BytesIO(profile), screen, "CMYK", "RGB")
        return inks_to_screen.apply(picture)
    mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    if picture.has_transparency_data:
        mode += "A"
    return picture if picture.mode == mode else picture.convert(mode)


def _png_needs_libpng(picture: Image.Image, depth: int) -> bool:
    """Pillow keeps 8 bits of colour, and misses the clear grey of files of other depths."""
    return depth == 16 or (picture.mode in ("1", "L") and picture.has_transparency_data)


def _png_samples(file: BinaryIO) -> NDArray[Any]:
    import imagecodecs

    file.seek(0)
    return np.asarray(imagecodecs.png_decode(file.read()))


def _netpbm_samples(picture: ImageFile.ImageFile, file: BinaryIO) -> NDArray[Any]:
    """Binary PGM and PPM whose white is not 255, which Pillow rounds pixel by pixel in Python."""
    tile: Any = picture.tile[0]
    white = tile.args[-1]
    file.seek(tile.offset)
    shape = picture.height, picture.width, len(picture.getbands())
    samples = np.fromfile(file, ">u2" if white > 255 else "u1", np.prod(shape)).reshape(shape)
    return np.divide(np.minimum(samples, white), white, dtype=np.float32)


def _decode_tiff(file: BinaryIO) -> Decoded | None:
    """Grey and RGB of any depth and layout. Palettes, inks and the like are left to Pillow."""
    import tifffile
    from tifffile import EXTRASAMPLE, PHOTOMETRIC

    with tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        _check_size(page.imagelength * page.imagedepth, page.imagewidth)
        if page.photometric not in (
            PHOTOMETRIC.MINISWHITE,
            PHOTOMETRIC.MINISBLACK,
            PHOTOMETRIC.RGB,
        ):
            return None
        _check_size(page.imagelength, page.imagewidth, page.samplesperpixel)
        # The axes are (planes, depth, height, width, interleaved samples).
        stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        orientation = page.tags.valueof("Orientation", 1)
    channels = stored[0] if len(stored) == 1 else np.moveaxis(stored[..., 0], 0, -1)

    has_alpha = bool(page.extrasamples) and page.extrasamples[-1] != EXTRASAMPLE.UNSPECIFIED
    n_colours = 3 if channels.shape[2] - has_alpha >= 3 else 1
    samples = _scaled(channels[..., :n_colours], page.bitspersample)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        samples = 1 - samples if samples.dtype.kind == "f" else ~samples
    if has_alpha:
        opacity = as_image(_scaled(channels[..., -1], page.bitspersample))[..., None]
        colour = np.atleast_3d(as_image(samples))
        if page.extrasamples[-1] == EXTRASAMPLE.UNASSALPHA:
            colour = colour * opacity
        samples = np.minimum(colour + (1 - opacity), 1)
    return _upright(samples, (page.imagelength, page.imagewidth), orientation)


def _scaled(samples: NDArray[Any], bits: int | tuple[int, ...]) -> NDArray[Any]:
    if samples.dtype.kind in "fi":
        return _stretched(samples)
    if samples.dtype.kind == "c":
        raise InputError("it holds complex numbers")
    # tifffile itself widens channels of unequal depth to whole bytes.
    if isinstance(bits, tuple) or bits in (1, 8, 16):
        return samples
    return np.divide(samples, 2.0**bits - 1, dtype=np.float32)


def _stretched(samples: NDArray[Any]) -> NDArray[Any]:
    """Signed and float data, which have no fixed black and white."""
    low, high = float(samples.min()), float(samples.max())
    if not np.isfinite(high - low):
        raise InputError("it holds NaN or infinite values")
    if samples.dtype.kind == "f" and low >= 0 and high <= 1:
        return samples.astype(np.float32)
    # Wide types need float64 until the offset is gone.
    shifted = np.subtract(samples, low, dtype=np.result_type(samples, np.float32))
    shifted /= high - low or 1
    return np.minimum(shifted, 1, dtype=np.float32)


def _orientation(picture: Image.Image) -> Any:
    if picture.format == "TIFF":
        return 1  # Pillow has turned it.
    try:
        return picture.getexif().get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError, struct.error):
        return 1  # Viewers show a picture whose metadata is damaged.


def _upright(samples: NDArray[Any], size: tuple[int, int], orientation: Any) -> Decoded:
    if orientation in (5, 6, 7, 8):
        samples, size = samples.swapaxes(0, 1), (size[1], size[0])
    if orientation in (2, 3, 6, 7):
        samples = samples[:, ::-1]
    if orientation in (3, 4, 7, 8):
        samples = samples[::-1]
    return Decoded(samples, size)
