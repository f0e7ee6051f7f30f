"""From an image file's bytes to its pixels: Pillow, except where it would drop bits or be slow."""

import io
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile

from kdviewer.core.image import shrunk_size
from kdviewer.errors import InputError
from kdviewer.io.image import jpeg
from kdviewer.io.image.npy import decode_npy
from kdviewer.io.image.profiles import in_srgb
from kdviewer.io.image.raster import MAX_PIXELS, Raster, check_size
from kdviewer.params.image import ImageParams

# Content decides the format, not the name. Pillow's other formats include some that run programs.
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "GIF", "PPM", "WEBP", "AVIF", "HEIF", "JPEG2000")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_DEPTH_OFFSET = 24
_HEAD_BYTES = 2**16
_LARGE_PIXELS = 2_000_000
_DRAFT_MARGIN = 3  # A coarse decode keeps at least this many pixels for each one wanted.
_limit_lock = threading.Lock()

Image.init()
pillow_heif.register_heif_opener()


def decode(file: BinaryIO, params: ImageParams, max_size: int | None = None) -> Raster:
    """One plane of the file. Given `max_size`, a large 8-bit image may come back shrunk."""
    head = file.read(_HEAD_BYTES)
    if len(head) < _HEAD_BYTES and (raster := jpeg.decode_plain(head, _LARGE_PIXELS)):
        return raster
    if head.startswith(np.lib.format.MAGIC_PREFIX):
        return decode_npy(file)
    if head.startswith(_TIFF_SIGNATURES):
        from kdviewer.io.image.tiff import decode_tiff  # tifffile is slow to import.

        file.seek(0)
        if raster := decode_tiff(file, params):
            return raster

    try:
        picture = _open(file, head)
    except SyntaxError:
        if not head.startswith(jpeg.START):
            raise
        file.seek(0)
        raster, picture = jpeg.decode_deep(file.read())
    else:
        raster = _raster_of(picture, file, head, max_size)
    if params.profile and picture.mode != "CMYK":
        raster = in_srgb(raster, picture.info.get("icc_profile"))
    if orientation := _orientation(picture):
        raster = raster.upright(orientation)
    return raster.with_plain_alpha()


def _raster_of(
    picture: ImageFile.ImageFile, file: BinaryIO, head: bytes, max_size: int | None
) -> Raster:
    size = picture.height, picture.width
    check_size(*size)
    if picture.format == "PNG" and _needs_libpng(picture, head[_PNG_DEPTH_OFFSET]):
        file.seek(0)
        return Raster.of(imagecodecs.png_decode(file.read()))
    if picture.format == "PPM" and picture.tile[0].codec_name == "ppm":
        return _netpbm_raster(picture, file)
    if picture.format == "TIFF":
        with _own_pixel_limit():
            picture.load()
    return Raster.of(_pillow_samples(picture, max_size), size)


def _open(file: BinaryIO, head: bytes) -> ImageFile.ImageFile:
    """`Image.open` without its pixel limit, which is global and lower than a phone's photos."""
    failure: Exception = InputError("it is not an image, or not in a format that kdviewer reads")
    for name in _FORMATS:
        opener, accepts = Image.OPEN[name]
        if accepts and accepts(head[:16]) is True:
            file.seek(0)
            try:
                with _own_pixel_limit():
                    return opener(file, "")
            except SyntaxError as error:  # AVIF and HEIF files can begin alike.
                failure = error
    raise failure


@contextmanager
def _own_pixel_limit() -> Iterator[None]:
    """Pillow's limit also guards the program that imports kdviewer, so it is put back."""
    with _limit_lock:
        usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
        try:
            yield
        except Image.DecompressionBombError:
            raise InputError(f"it is over the limit of {MAX_PIXELS // 10**6} megapixels") from None
        finally:
            Image.MAX_IMAGE_PIXELS = usual


def _pillow_samples(picture: Image.Image, max_size: int | None) -> NDArray[Any]:
    if picture.mode == "F":
        return np.asarray(picture)
    if picture.mode.startswith("I"):
        return np.asarray(picture).astype(np.uint16)
    if max_size is None or picture.width * picture.height <= _LARGE_PIXELS:
        return np.asarray(_in_plain_mode(picture))
    width, height = shrunk_size(picture.size, max_size)
    coarse = _DRAFT_MARGIN * width, _DRAFT_MARGIN * height
    # A HEIF's draft is its embedded thumbnail, which need not show the same pixels.
    draft = None if picture.format == "HEIF" else picture.draft(None, coarse)
    shrunk = _in_plain_mode(picture).resize(
        (width, height), Image.Resampling.BICUBIC, draft[1] if draft else None, reducing_gap=3
    )
    return np.asarray(shrunk)


def _in_plain_mode(picture: Image.Image) -> Image.Image:
    """As L, LA, RGB or RGBA."""
    if picture.mode == "CMYK" and (profile := picture.info.get("icc_profile")):
        from PIL import ImageCms

        screen = ImageCms.createProfile("sRGB")
        with suppress(ImageCms.PyCMSError):  # Viewers also pass over a profile that does not fit.
            inks_to_screen = ImageCms.buildTransform(io.BytesIO(profile), screen, "CMYK", "RGB")
            return inks_to_screen.apply(picture)
    mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    if picture.has_transparency_data:
        mode += "A"
    return picture if picture.mode == mode else picture.convert(mode)


def _needs_libpng(picture: Image.Image, depth: int) -> bool:
    """Pillow keeps only 8 bits of colour, and can miss the clear grey of a shallow file."""
    return depth == 16 or (picture.mode in ("1", "L") and picture.has_transparency_data)


def _netpbm_raster(picture: ImageFile.ImageFile, file: BinaryIO) -> Raster:
    """Binary PGM and PPM whose white is not 255, which Pillow rounds pixel by pixel in Python."""
    tile: Any = picture.tile[0]
    white = tile.args[-1]
    file.seek(tile.offset)
    shape = picture.height, picture.width, len(picture.getbands())
    samples = np.frombuffer(file.read(), ">u2" if white > 255 else "u1", np.prod(shape))
    image = samples.reshape(shape).clip(max=white).astype(np.float32) / np.float32(white)
    return Raster.of(image, bits=white.bit_length())


def _orientation(picture: Image.Image) -> object:
    if picture.format == "TIFF":
        return None  # Pillow has turned it.
    try:
        return picture.getexif().get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError, struct.error):
        return None  # Viewers show a picture whose metadata is damaged.
