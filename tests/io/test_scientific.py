"""Files with channels, planes, previews, no-data and colour profiles."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import kdviewer as kd
from kdviewer.io.image.levels import common_range, range_of
from kdviewer.io.image.sources import load_image
from kdviewer.params.image import ImageParams

RANDOM = np.random.default_rng(0)
DATA = RANDOM.integers(0, 60_000, (2, 5, 4, 24, 30), np.uint16)  # Time, planes, channels, Y, X
PLANE = np.moveaxis(DATA[0, 2], 0, -1)
SMOOTH = np.add.outer(np.linspace(0, 0.4, 24), np.linspace(0.1, 0.6, 30))
GREY = {"photometric": "minisblack"}


def save(path, data, **options):
    np.save(path, data) if path.suffix == ".npy" else tifffile.imwrite(path, data, **options)
    return path


def assert_reads_as(path, expected, white=65535, **reading):
    np.testing.assert_allclose(kd.read_image(path, **reading), expected / white, atol=2e-5)


def notes(path, **reading):
    return " ".join(load_image(path, ImageParams(**reading)).notes)


@pytest.mark.parametrize(
    ("axes", "kind"),
    [
        ("TZCYX", "imagej"),
        ("TZCYX", "ome"),
        ("CTZYX", "ome"),
        ("ZTYXC", "shaped"),
        ("TCZYX", "shaped"),
    ],
)
def test_named_axes_give_the_chosen_plane_and_channels_of_the_first_frame(axes, kind, tmp_path):
    data = np.einsum(f"TZCYX->{axes}", DATA)
    path = save(tmp_path / "a.tif", data, metadata={"axes": axes}, **{kind: True}, **GREY)
    stack = np.moveaxis(DATA[0], 1, -1)

    assert_reads_as(path, PLANE[..., [0, 2, 3]], channels="1,3,4")
    assert_reads_as(path, stack[4, ..., 1], channels=2, plane=5)
    assert_reads_as(path, stack.max(axis=0)[..., [3, 0, 1]], channels=[4, 1, 2], plane="max")
    assert_reads_as(path, stack.mean(axis=0)[..., 0], channels=1, plane="mean")
    assert "middle plane" in notes(path, channels="1")
    assert "first of several frames" in notes(path, channels="1")
    with pytest.raises(kd.InputError, match="only 5 planes"):
        kd.read_image(path, channels=1, plane=6)
    with pytest.raises(kd.InputError, match="is 2,5, but it has 4 channels"):
        kd.read_image(path, channels="2,5")


def test_more_than_three_channels_are_named(tmp_path):
    names = {"axes": "CYX", "Channel": {"Name": ["DAPI", "GFP", "RFP", "Cy5"]}}
    path = save(tmp_path / "a.ome.tif", DATA[0, 0], metadata=names, **GREY)

    with pytest.raises(kd.InputError, match=r"\(1 DAPI, 2 GFP, 3 RFP, 4 Cy5\).*image.channels"):
        kd.read_image(path)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize(
    ("name", "order", "options"),
    [
        ("a.tif", "CYX", {"imagej": True, "metadata": {"axes": "CYX"}, **GREY}),
        ("a.lsm", "CYX", {"planarconfig": "separate", **GREY}),
        ("a.tif", "YXC", {}),
        ("a.npy", "YXC", {}),
        ("a.npy", "CYX", {}),
    ],
)
def test_two_or_three_channels_are_all_used(name, order, options, count, tmp_path):
    path = save(tmp_path / name, np.einsum(f"YXC->{order}", PLANE[..., :count]), **options)

    assert_reads_as(path, PLANE[..., :3] * (np.arange(3) < count))


@pytest.mark.parametrize("name", ["a.tif", "a.npy"])
def test_alpha_that_is_nowhere_opaque_is_data(name, tmp_path):
    tagged = {"photometric": "rgb", "extrasamples": ["unassalpha"]}
    data = PLANE.copy()
    data[3, 4, 3] = 65535

    assert_reads_as(save(tmp_path / name, data, **tagged), data[..., 3], channels=4)
    assert_reads_as(tmp_path / name, data[..., :3], channels="1,2,3")
    with pytest.raises(kd.InputError, match="4 channels"):
        kd.read_image(tmp_path / name)

    data[..., 3] = np.where(SMOOTH > 0.5, 65535, 0)
    assert_reads_as(
        save(tmp_path / name, data, **tagged), np.where(data[..., 3:], data[..., :3], 65535)
    )


def test_faint_alpha_stays_opacity_if_it_is_associated_or_in_a_png(tmp_path):
    rgba = np.full((9, 9, 4), (10, 20, 30, 51), np.uint8)
    Image.fromarray(rgba).save(tmp_path / "a.png")
    save(tmp_path / "a.tif", rgba, photometric="rgb", extrasamples=["assocalpha"])

    assert_reads_as(tmp_path / "a.png", rgba[..., :3] / 5 + 204, 255)
    assert_reads_as(tmp_path / "a.tif", rgba[..., :3] + 204, 255)


@pytest.mark.parametrize("shape", [(20, 24, 30), (3, 24, 3), (2, 9, 9, 3), (50,)])
def test_an_array_of_unclear_shape_gets_a_message(shape, tmp_path):
    with pytest.raises(kd.InputError, match="does not tell which axes"):
        kd.read_image(save(tmp_path / "a.npy", np.zeros(shape)))


def test_an_array_is_never_unpickled_and_may_have_spare_axes(tmp_path):
    with pytest.raises(kd.InputError, match="not a whole array of numbers"):
        kd.read_image(save(tmp_path / "a.npy", np.full((9, 9), {}, object)))

    assert_reads_as(save(tmp_path / "b.npy", PLANE[None, ..., :1].astype(">u2")), PLANE[..., 0])


@pytest.mark.parametrize("subifds", [0, 1])
def test_a_flagged_preview_is_not_the_image(subifds, tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(PLANE[::4, ::4, 0], subfiletype=1, subifds=subifds, metadata=None)
        file.write(PLANE[..., 0], metadata=None)

    assert_reads_as(tmp_path / "a.tif", PLANE[..., 0])
    assert "preview" in notes(tmp_path / "a.tif")


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u1", 65535), ("u2", 65535)])
def test_a_palette_of_bytes_or_of_words(dtype, white, tmp_path):
    indices = (SMOOTH * np.iinfo(dtype).max).astype(dtype)
    ramp = np.linspace(0, white, np.iinfo(dtype).max + 1).round().astype(np.uint16)
    path = save(tmp_path / "a.tif", indices, photometric="palette", colormap=np.tile(ramp, (3, 1)))

    np.testing.assert_allclose(kd.read_image(path)[..., 1], SMOOTH, atol=0.01)


@pytest.mark.parametrize(
    ("dtype", "hole", "text"),
    [("f4", 0, "0"), ("f4", -3.4028235e38, "-3.40282e+38"), ("f8", np.nan, "nan"), ("i2", 1, "1")],
)
def test_declared_no_data_is_filled_and_left_out_of_the_scale(dtype, hole, text, tmp_path):
    heights = (1000 + 9000 * SMOOTH).astype(dtype)
    expected = (heights - heights.min()) / np.ptp(heights)
    heights[8:16, 10:20] = hole

    path = save(tmp_path / "a.tif", heights, extratags=[(42113, "s", 0, text, True)])

    np.testing.assert_allclose(kd.read_image(path), expected, atol=0.1)
    assert "no-data" in notes(path)


@given(st.integers(0, 999), st.sampled_from([-9999.0, 1e6, -3e38, 900.0]), st.integers(1, 20))
def test_values_far_outside_the_rest_do_not_move_the_scale(seed, stray, count):
    values = np.random.default_rng(seed).uniform(100, 200, 2500)

    assert range_of(np.append(values, [stray] * count)) == (values.min(), values.max())


def test_sparse_bright_spots_and_slight_overshoot_are_kept():
    spot = 3000 * np.exp(-np.sum((np.indices((99, 99)) - 50) ** 2, axis=0) / 8)
    field = RANDOM.normal(100, 3, spot.shape) + spot

    assert range_of(field) == (field.min(), field.max())
    assert range_of(np.where(spot > 2900, 7, 0)) == (0, 7)
    assert common_range([(-0.02, 0.8), (0.1, 1.01)], is_float=True) == (0, 1)
    assert common_range([(-0.3, 0.3)], is_float=True) == (-0.3, 0.3)
    assert common_range([(0, 300)] * 30 + [(0, 3000)], is_float=True) == (0, 3000)
    assert common_range([(0, 300)] * 30 + [(0, 3e7)], is_float=True) == (0, 300)


@pytest.mark.parametrize("kind", ["png", "jpg", "tif", "grey.png"])
def test_a_colour_profile_is_applied(kind, tmp_path):
    shown = SMOOTH if "grey" in kind else np.dstack([SMOOTH, SMOOTH / 2 + 0.2, 0.3 + 0 * SMOOTH])
    path, srgb = tmp_path / f"a.{kind}", imagecodecs.cms_profile("srgb")
    if "grey" in kind:
        profile = imagecodecs.cms_profile("gray", gamma=1.0)
        stored = ((shown + 0.055) / 1.055) ** 2.4
    else:
        profile = imagecodecs.cms_profile("adobergb")
        stored = imagecodecs.cms_transform(np.float32(shown), srgb, profile, colorspace="rgb")
    if kind == "tif":
        save(path, np.rint(65535 * stored).astype(np.uint16), iccprofile=profile)
    else:
        picture = Image.fromarray(np.rint(255 * stored).astype(np.uint8))
        picture.save(path, icc_profile=profile, quality=100, subsampling=0)

    assert np.abs(kd.read_image(path) - shown).mean() < 0.005 < np.abs(stored - shown).mean() / 3
    assert np.abs(kd.working_image(path, 99, profile=False) - stored).mean() < 0.005


def test_an_srgb_profile_changes_no_pixel(tmp_path):
    pixels = (PLANE[..., :3] >> 8).astype(np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.png", icc_profile=imagecodecs.cms_profile("srgb"))

    assert_reads_as(tmp_path / "a.png", pixels, 255)
    assert not notes(tmp_path / "a.png")
