import pickle
import struct
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageOps

from kdviewer import read_image, working_image
from kdviewer.core.image import shrink
from kdviewer.errors import InputError
from kdviewer.io.image import decoding
from kdviewer.io.image import files as images
from kdviewer.io.image.files import UnreadableImageError, read_raster
from kdviewer.io.samples import photo_path

PHOTO = Image.open(photo_path("chelsea")).resize((48, 32))
RGB8 = np.asarray(PHOTO)
RGB = RGB8 / 255
GREY8, GREY = RGB8[..., 1], RGB[..., 1]
DIM16 = (RGB * 4095).round().astype(np.uint16)
ALPHA8 = np.tile(np.linspace(0, 255, 48).astype(np.uint8), (32, 1))
ALPHA = ALPHA8[..., None] / 255
OVER_WHITE = RGB * ALPHA + 1 - ALPHA
STRETCHED = (GREY - GREY.min()) / np.ptp(GREY)


@pytest.fixture
def file(tmp_path):
    """Its name says nothing true of its content."""
    return tmp_path / "große 写真.JPG"


def assert_reads_as(path, expected):
    image = read_image(path)
    assert (image.dtype, image.shape) == (np.float32, expected.shape)
    np.testing.assert_allclose(image, expected, atol=1e-6)


def oriented(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


def png(width, height, depth, colour_type, **chunks):
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    data = b"\x89PNG\r\n\x1a\n"
    for name, content in {"IHDR": header, **chunks, "IEND": b""}.items():
        body = name.encode() + content
        data += struct.pack(">I", len(content)) + body + struct.pack(">I", zlib.crc32(body))
    return data


@pytest.mark.parametrize("format_name", ["PNG", "BMP", "TIFF", "PPM", "JPEG2000"])
@pytest.mark.parametrize(("samples", "expected"), [(RGB8, RGB), (GREY8, GREY)])
def test_lossless_formats(file, format_name, samples, expected):
    Image.fromarray(samples).save(file, format_name)

    assert_reads_as(file, expected)


@pytest.mark.parametrize(
    ("format_name", "mode"), [("JPEG", "RGB"), ("JPEG", "CMYK"), ("WEBP", "RGB"), ("AVIF", "RGB")]
)
def test_lossy_formats(file, format_name, mode):
    PHOTO.convert(mode).save(file, format_name, quality=95)

    assert np.abs(read_image(file) - RGB).mean() < 0.02


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"subsampling": 0}, {"keep_rgb": True}]
)
def test_a_jpeg_has_the_same_pixels_with_and_without_metadata(file, mode, options):
    PHOTO.convert(mode).save(file, **options)
    expected = np.asarray(Image.open(file)) / 255
    assert_reads_as(file, expected)

    PHOTO.convert(mode).save(file, exif=oriented(1), **options)
    assert_reads_as(file, expected)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF"])
def test_every_orientation(file, format_name, orientation):
    PHOTO.save(file, format_name, exif=oriented(orientation))
    with file.open("rb") as stream:
        expected = np.asarray(ImageOps.exif_transpose(Image.open(stream)).convert("RGB")) / 255

    assert expected.shape[:2] == ((48, 32) if orientation > 4 else (32, 48))
    assert_reads_as(file, expected)
    assert read_raster(file, max_size=16).size == expected.shape[:2]


def test_a_heic_from_a_phone_held_upright_is_turned_once():
    # This is PHOTO with orientation 6.
    image = read_image(Path(__file__).with_name("turned.heic"))

    assert np.abs(image - np.rot90(RGB, -1)).mean() < 0.02


def test_a_large_heic_is_not_read_from_its_thumbnail(file, monkeypatch):
    monkeypatch.setattr(decoding, "_LARGE_PIXELS", 0)
    for name, thumbnails in ("with", [128]), ("without", []):
        PHOTO.resize((384, 256)).save(file.with_name(name), "HEIF", thumbnails=thumbnails)

    np.testing.assert_array_equal(
        working_image(file.with_name("with"), 24), working_image(file.with_name("without"), 24)
    )


@pytest.mark.parametrize("samples", [DIM16, DIM16[..., 0].copy()], ids=["colour", "grey"])
@pytest.mark.parametrize(("bits", "lossless"), [(12, False), (12, True), (16, True)])
def test_a_deep_jpeg_keeps_its_bits_and_is_turned(file, samples, bits, lossless):
    data = imagecodecs.jpeg8_encode(samples, 100, bitspersample=bits, lossless=lossless)
    exif = oriented(8).tobytes()
    file.write_bytes(data[:2] + struct.pack(">HH", 0xFFE1, len(exif) + 2) + exif + data[2:])

    error = np.abs(read_image(file) * (2**bits - 1) - np.rot90(samples)).mean()
    assert error < (0.01 if lossless else 50)

    file.write_bytes(data[: len(data) // 2])
    with pytest.raises(InputError, match="truncated"):
        read_image(file)


def test_a_16_bit_palette_keeps_its_bits_and_a_short_one_is_only_a_tint(file):
    colors = np.random.default_rng(0).integers(2**16, size=(3, 2**16), dtype=np.uint16)
    tifffile.imwrite(file, DIM16[..., 0], photometric="palette", colormap=colors)
    assert_reads_as(file, colors.T[DIM16[..., 0]] / 65535)

    tifffile.imwrite(file, DIM16[..., 0], extratags=[(320, "H", 768, colors[:, :256].ravel())])
    with tifffile.TiffFile(file, mode="r+") as tiff:
        tiff.pages[0].tags["PhotometricInterpretation"].overwrite(3)
    assert_reads_as(file, DIM16[..., 0] / 65535)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("format_name", "mode"), [("TIFF", "CMYK"), ("WEBP", "RGB"), ("GIF", "P")])
def test_pillows_pixel_limit_neither_applies_nor_changes(file, format_name, mode, monkeypatch):
    PHOTO.convert(mode).save(file, format_name, disposal=2)
    expected = read_image(file)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)

    assert_reads_as(file, expected)
    assert Image.MAX_IMAGE_PIXELS == 100


def test_a_cmyk_tiff_is_turned_once(file):
    PHOTO.convert("CMYK").save(file, "TIFF", exif=oriented(6))

    assert_reads_as(file, np.rot90(RGB, -1))
    assert read_raster(file, max_size=16).size == (48, 32)


def test_damaged_metadata_does_not_hide_the_picture(file):
    PHOTO.save(file, "PNG", exif=b"Exif\0\0nonsense")
    assert_reads_as(file, RGB)

    PHOTO.convert("CMYK").save(file, "TIFF", icc_profile=b"nonsense")
    assert_reads_as(file, RGB)


@pytest.mark.parametrize("format_name", ["PNG", "GIF", "TIFF"])
def test_palettes_are_expanded_and_the_first_frame_is_taken(file, format_name):
    first, second = PHOTO.quantize(64), PHOTO.rotate(180).quantize(64)
    first.save(file, format_name, save_all=True, append_images=[second])

    assert_reads_as(file, np.asarray(first.convert("RGB")) / 255)


@pytest.mark.parametrize("format_name", ["PNG", "TIFF", "WEBP"])
def test_alpha_goes_over_white(file, format_name):
    Image.fromarray(np.dstack([RGB8, ALPHA8])).save(file, format_name, lossless=True)

    assert_reads_as(file, OVER_WHITE)


@pytest.mark.parametrize(
    ("depth", "colour_type", "palette", "clear", "row", "expected"),
    [
        (1, 0, {}, b"\0\0", b"\x40", [1, 1]),
        (2, 0, {}, b"\0\1", b"\x60", [1, 2 / 3]),
        (8, 0, {}, b"\0\7", b"\7\x33", [1, 0.2]),
        (16, 0, {}, b"\0\7", b"\0\7\x33\x33", [1, 0.2]),
        (8, 2, {}, b"\0\1\0\2\0\3", b"\1\2\3\0\0\x33", [[1, 1, 1], [0, 0, 0.2]]),
        (16, 2, {}, b"\0\1" * 3, b"\0\1" * 3 + b"\x33" * 6, [[1] * 3, [0.2] * 3]),
        (8, 3, {"PLTE": bytes(6)}, b"\0\xcc", b"\0\1", [[1] * 3, [0.2] * 3]),
    ],
)
def test_a_clear_colour_in_a_png(file, depth, colour_type, palette, clear, row, expected):
    pixels = zlib.compress(b"\0" + row)
    file.write_bytes(png(2, 1, depth, colour_type, **palette, tRNS=clear, IDAT=pixels))

    assert_reads_as(file, np.array([expected]))


@pytest.mark.parametrize("samples", [DIM16, DIM16[..., 0].copy()])
def test_dim_16_bit_pngs_keep_every_bit(file, samples):
    file.write_bytes(imagecodecs.png_encode(samples))
    assert_reads_as(file, samples / 65535)

    file.write_bytes(imagecodecs.png_encode(np.dstack([samples, np.full_like(GREY8, 65535, "u2")])))
    assert_reads_as(file, samples / 65535)


@pytest.mark.parametrize("white", [15, 4095, 65535])
@pytest.mark.parametrize(("magic", "image"), [("P5", GREY), ("P6", RGB)])
def test_netpbm_is_divided_by_its_own_white(file, white, magic, image):
    samples = (image * min(white, 4095)).astype(">u2" if white > 255 else "u1")
    file.write_bytes(f"{magic}\n# note\n48 32\n{white}\n".encode() + samples.tobytes())

    assert_reads_as(file, samples / white)


@pytest.mark.parametrize(
    ("samples", "options", "expected"),
    [
        (DIM16, {}, DIM16 / 65535),
        (DIM16, {"byteorder": ">", "bigtiff": True}, DIM16 / 65535),
        (DIM16, {"tile": (16, 32), "compression": "zstd"}, DIM16 / 65535),
        (DIM16, {"compression": "lzw", "predictor": True}, DIM16 / 65535),
        (DIM16, {"extratags": [(274, "H", 1, 8)]}, np.rot90(DIM16) / 65535),
        (np.moveaxis(RGB8, 2, 0), {"photometric": "rgb", "planarconfig": "separate"}, RGB),
        (np.moveaxis(RGB8, 2, 0), {"photometric": "minisblack"}, RGB[..., 0]),
        (RGB8, {"photometric": "minisblack", "planarconfig": "contig"}, RGB),
        (GREY8 * np.uint32(0x01010101), {}, GREY),
        (~(GREY8 * np.uint16(257)), {"photometric": "miniswhite"}, GREY),
        (GREY8 > 99, {"photometric": "miniswhite"}, GREY8 <= 99),
        (RGB, {"photometric": "rgb", "compression": "zlib", "predictor": True}, RGB),
        (GREY.astype("f2"), {}, GREY.astype("f2")),
        (GREY * 200, {}, STRETCHED),
        (GREY8 + 1e9, {}, STRETCHED),
        (GREY8 * np.int16(100) - 9000, {}, STRETCHED),
        (np.full((4, 5), -7, np.int16), {}, np.zeros((4, 5))),
        (np.dstack([GREY8, ALPHA8]), {"extrasamples": ["unassalpha"]}, OVER_WHITE[..., 1]),
        (np.dstack([RGB8, ALPHA8]), {"extrasamples": ["unspecified"]}, RGB),
        (
            np.dstack([RGB * ALPHA, ALPHA]),
            {"photometric": "rgb", "extrasamples": ["assocalpha"]},
            OVER_WHITE,
        ),
    ],
)
def test_tiffs(file, samples, options, expected):
    tifffile.imwrite(file, samples, **options)

    assert_reads_as(file, expected)


def test_a_fax(file):
    Image.fromarray(GREY8 > 99).save(file, "TIFF", compression="group4")

    assert_reads_as(file, GREY8 > 99)


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "TIFF", "BMP", "GIF", "PPM", "WEBP"])
def test_half_a_file_is_refused(file, format_name):
    PHOTO.resize((150, 100)).save(file, format_name)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])

    with pytest.raises(InputError, match="truncated"):
        read_image(file)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda file: None, "no such file"),
        (lambda file: file.mkdir(), "folder"),
        (lambda file: file.touch(), "empty"),
        (lambda file: file.write_text("notes"), "not an image"),
        (lambda file: file.write_bytes(imagecodecs.png_encode(DIM16)[:999]), "truncated"),
        (lambda file: file.write_bytes(b"P6 9 9 65535 short"), "truncated"),
        (lambda file: file.write_bytes(png(30000, 20000, 8, 0, IDAT=b"")), "300 megapixels"),
        (lambda file: tifffile.imwrite(file, shape=(20000, 20000), dtype="u1"), "300 megapixels"),
        (lambda file: tifffile.imwrite(file, GREY * np.nan), "NaN"),
        (lambda file: tifffile.imwrite(file, GREY * 1j), "complex"),
        (lambda file: tifffile.imwrite(file, np.ones((9, 9, 7)), planarconfig=1), "7 channels"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(file, make, reason):
    make(file)

    with pytest.raises(UnreadableImageError) as raised:
        read_image(file)

    assert reason in raised.value.reason
    assert str(file) in str(pickle.loads(pickle.dumps(raised.value)))


def test_a_file_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(images, "MAX_FILE_BYTES", 1000)

    with pytest.raises(InputError, match="larger than the limit"):
        read_image(photo_path())


def test_a_200_megapixel_photo_is_within_the_limit(file):
    Image.new("L", (16320, 12240), 102).save(file)

    raster, working = read_raster(file, max_size=300), working_image(file, 300)

    assert raster.size == (12240, 16320)
    np.testing.assert_allclose(working, np.full((225, 300), 0.4), atol=1e-6)


def test_the_working_image_of_an_ordinary_file_is_exactly_the_shrunk_image():
    path = photo_path("rocket")

    np.testing.assert_array_equal(working_image(path, 50), shrink(read_image(path), 50))


@pytest.mark.parametrize(("format_name", "mode"), [("JPEG", "RGB"), ("BMP", "P")])
def test_a_large_photo_shrinks_to_nearly_the_same_image_in_little_memory(file, format_name, mode):
    photo = Image.open(photo_path("coffee")).convert(mode).resize((2003, 1201))
    photo.save(file, format_name, exif=oriented(6))
    full = read_image(file)

    tracemalloc.start()
    raster, working = read_raster(file, max_size=150), working_image(file, 150)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert raster.size == full.shape[:2]
    assert np.abs(working - shrink(full, 150)).mean() < 0.003
    assert peak < full.nbytes / 10


def test_threads_read_the_same_pixels():
    paths = [photo_path("rocket"), photo_path("brick")] * 4

    with ThreadPoolExecutor(4) as pool:
        for path, image in zip(paths, pool.map(read_image, paths), strict=True):
            np.testing.assert_array_equal(image, read_image(path))
