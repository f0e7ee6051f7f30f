"""TIFFs of any depth and layout, with the axes that ImageJ, OME, LSM and tifffile record."""

import logging
from dataclasses import replace
from functools import partial
from math import prod
from typing import Any, BinaryIO
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage, TiffPageSeries

from kdviewer.errors import InputError
from kdviewer.io.image.axes import Axes, Index, ends_in_channels
from kdviewer.io.image.channels import with_doubtful_extra
from kdviewer.io.image.profiles import in_srgb
from kdviewer.io.image.raster import Raster, unit_range
from kdviewer.params.image import ImageParams

_RGB = (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
_MOST_SPARE = 3  # Editors keep masks after the colours.
_PREVIEW = "A flagged preview is passed over for the full image"
_FILLED = "Pixels declared as no-data are filled from their nearest neighbours"

# Without a handler, its remarks on every odd tag would be printed among the commands' output.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def decode_tiff(file: BinaryIO, params: ImageParams) -> Raster | None:
    """One plane with all its channels, or None if the file holds inks or the like."""
    # Each file of a multi-file OME set is an image of its own here.
    with TiffFile(file, _multifile=False) as tiff:
        series = _main_series(tiff, params)
        page = series.keyframe
        if not _is_supported(page):
            return None
        axes, remarks = _axes(series, params), set[str]()
        missing = page.tags.valueof("GDAL_NODATA") if params.scale == "set" else None
        samples = axes.read(partial(_take, tiff, series), params.plane)
        if missing is not None and (holes := _holes(samples, float(missing))).any():
            samples, remarks = _filled(samples, holes), {_FILLED}
        if tiff.pages.first.is_reduced and not page.is_reduced:
            remarks.add(_PREVIEW)
        raster = _with_channels(_as_raster(samples, page), page, axes, tiff).with_contents(
            *axes.all_remarks,
            *sorted(remarks),
            n_planes=axes.length("Z"),
            declared_bits=_declared_bits(tiff, page),
        )
        profile = page.iccprofile if params.profile else None
        return in_srgb(raster, profile).upright(page.tags.valueof("Orientation"))


def _main_series(tiff: TiffFile, params: ImageParams) -> TiffPageSeries:
    if (params.channels, params.plane) != ("first", 1):
        full = (series for series in tiff.series if not series.keyframe.is_reduced)
        if (series := next(full, None)) and all(page is not None for page in series):
            return series
    first = tiff.pages.first
    return TiffPageSeries([first], first.shape, first.dtype, first.axes)


def _is_supported(page: TiffPage) -> bool:
    if page.photometric == PHOTOMETRIC.YCBCR:  # Only the JPEG decoder turns it into RGB.
        return page.compression == COMPRESSION.JPEG
    return page.photometric <= PHOTOMETRIC.PALETTE


def _axes(series: TiffPageSeries, params: ImageParams) -> Axes:
    names, shape = series.axes.upper(), series.shape
    if series.kind == "shaped" and names == "QYX" and ends_in_channels(shape):
        names = "YXC"  # Unless told otherwise, tifffile takes the last two axes for the page.
    if not {"Y", "X"} <= set(names):
        raise InputError(f"its axes {names} have no rows and columns")
    return Axes(names.replace("C", "Q") if params.channels == "first" else names, shape)


def _take(tiff: TiffFile, series: TiffPageSeries, index: Index) -> NDArray[Any]:
    """`series.asarray()[index]`, reading only the pages that it needs."""
    shape = series.shape
    split = next((k for k in range(len(shape)) if prod(shape[k:]) == series.keyframe.size), 0)
    if len(series) == 1 or len(series) != prod(shape[:split]):
        return series.asarray(maxworkers=1).reshape(shape)[index]
    wanted = np.arange(len(series)).reshape(shape[:split])[index[:split]]
    pages = tiff.asarray(wanted.ravel().tolist(), series=series, maxworkers=1)
    return pages.reshape(*wanted.shape, *shape[split:])[..., *index[split:]]


def _holes(samples: NDArray[Any], missing: float) -> NDArray[np.bool_]:
    """An unsigned pixel is missing only if all its channels are, since 0 is a usual marker."""
    if samples.dtype.kind != "f":
        marked = samples == missing
        return marked.all(axis=2) if samples.dtype.kind == "u" else marked.any(axis=2)
    # The tag is text, and may have fewer digits than the value.
    return (np.isclose(samples, np.float64(missing), 1e-5, 0) | np.isnan(samples)).any(axis=2)


def _filled(samples: NDArray[Any], holes: NDArray[np.bool_]) -> NDArray[Any]:
    """From the nearest valid pixel, so that a hole's rim makes no edge."""
    from scipy.ndimage import distance_transform_edt

    if holes.all():
        raise InputError("all its pixels are declared as no-data")
    nearest = distance_transform_edt(holes, return_distances=False, return_indices=True)
    return samples[tuple(nearest)]


def _as_raster(samples: NDArray[Any], page: TiffPage) -> Raster:
    if page.photometric == PHOTOMETRIC.PALETTE and samples.shape[2] == 1:
        colors = np.asarray(page.colormap).T
        # A map that is too short for the samples only says how a viewer should tint them.
        if len(colors) >= 2**page.bitspersample:
            return Raster.of(_palette(colors)[samples[..., 0].astype(np.intp)])
    # tifffile itself widens channels of unequal depth to whole bytes.
    bits = page.bitspersample
    is_packed = samples.dtype.kind == "u" and isinstance(bits, int) and bits != 8 * samples.itemsize
    raster = Raster.of(unit_range(samples, bits), bits=bits) if is_packed else Raster.of(samples)
    if page.photometric != PHOTOMETRIC.MINISWHITE:
        return raster
    inverted = raster.samples.copy()
    grey = inverted[..., :1] if any(page.extrasamples) else inverted
    grey[:] = 1 - grey if grey.dtype.kind == "f" else ~grey
    return replace(raster, samples=inverted)


def _palette(colors: NDArray[Any]) -> NDArray[Any]:
    if colors.max() < 256:  # The map should run to 65,535, but some programs write bytes.
        return colors.astype(np.uint8)
    return colors if len(colors) > 256 else (colors >> 8).astype(np.uint8)


def _with_channels(raster: Raster, page: TiffPage, axes: Axes, tiff: TiffFile) -> Raster:
    count, is_rgb = raster.samples.shape[2], page.photometric in _RGB
    extra = page.extrasamples[0] if page.extrasamples else None
    if axes.length("C") == 1 and 0 < count - (3 if is_rgb else 1) <= _MOST_SPARE:
        if not is_rgb and extra:
            raster = replace(raster, samples=raster.samples[..., :2])
        if extra == EXTRASAMPLE.ASSOCALPHA:
            return replace(raster, extra="premultiplied")
        # OpenCV writes RGBA without saying what the fourth channel is.
        if extra or (is_rgb and extra is None):
            return with_doubtful_extra(raster, "alpha")
        if is_rgb:
            return with_doubtful_extra(raster, "mask")
    is_plain = count in (1, 3) and axes.length("C") == 1
    return raster if is_plain else raster.with_contents(channels=_channel_names(tiff, count))


def _channel_names(tiff: TiffFile, count: int) -> tuple[str, ...]:
    names = [channel.get("Name", "") for channel in _ome_elements(tiff, "Channel")]
    labels = (tiff.imagej_metadata or {}).get("Labels")
    names = names or (labels if isinstance(labels, list) else [])
    return (*(str(name)[:40] for name in names), *[""] * count)[:count]


def _declared_bits(tiff: TiffFile, page: TiffPage) -> int:
    for pixels in _ome_elements(tiff, "Pixels"):
        if (bits := pixels.get("SignificantBits", "")).isdecimal():
            return int(bits)
    # Many programs write the image's own maximum here, which says nothing of the camera.
    white = int(np.max(page.tags.valueof("MaxSampleValue", 0)))
    return white.bit_length() if white in (1023, 4095, 16383) else 0


def _ome_elements(tiff: TiffFile, name: str) -> list[ElementTree.Element]:
    """Those of the first image."""
    if not (tiff.is_ome and tiff.series[0].kind == "ome"):
        return []
    return ElementTree.fromstring(str(tiff.ome_metadata)).findall(f"{{*}}Image[1]//{{*}}{name}")
