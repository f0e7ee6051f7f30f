"""Match kernels summed pixel by pixel ([KDES] Eqs. 5, 7 and 8): what descriptors approximate."""

import numpy as np

from kdviewer.core.arrays import Floats, Ints
from kdviewer.core.compiling import compiled
from kdviewer.core.kdes.attributes import Attribute
from kdviewer.core.kdes.kernels import Gaussian
from kdviewer.core.kdes.pixels import Pixels
from kdviewer.core.simd import LANES, exp2, fma, load, splat, store
from kdviewer.core.threads import parallel_map
from kdviewer.errors import InputError

_BLOCK = 4 * LANES
_PIXEL_PAIRS_PER_TASK = 2**22


def match_kernel(patches: Pixels, pairs: Ints, attribute: Attribute, gamma_p: float) -> Floats:
    """K(P, Q) for (m, 2) pairs of indices into a stack from `Pixels.patches`."""
    kernel = attribute.factor.kernel
    if not isinstance(kernel, Gaussian):
        raise InputError("Exact kernels are summed for Gaussian attribute kernels, not histograms.")
    size = patches.weights.shape[1]
    area = size * size
    weights = patches.weights.reshape(-1, area).astype(np.float64)
    energies = np.sum(weights**2, axis=1, keepdims=True) + attribute.eps
    values = attribute.vectors(patches.readings.reshape(weights.size, -1))
    places = np.indices((size, size)).reshape(2, area) / (size - 1)

    # The two Gaussians multiply into one, 2^(−‖u − v‖²), over scaled values and positions.
    points = np.zeros((len(weights), values.shape[1] + 2, -(-area // _BLOCK) * _BLOCK), np.float32)
    by_axis = values.reshape(len(weights), area, -1).swapaxes(1, 2)
    points[:, :-2, :area] = by_axis * np.sqrt(kernel.gamma / np.log(2))
    points[:, -2:, :area] = places * np.sqrt(gamma_p / np.log(2))
    amounts = np.zeros(points.shape[::2], np.float32)
    amounts[:, :area] = weights / np.sqrt(np.maximum(energies, 1e-60))

    n_tasks = 1 + min(len(pairs) * area**2 // _PIXEL_PAIRS_PER_TASK, len(pairs))
    tasks = np.array_split(np.array(pairs, np.intp, order="C"), n_tasks)
    return np.concatenate(parallel_map(lambda task: _sum_pairs(points, amounts, task), tasks))


@compiled()
def _sum_pairs(points: Floats, amounts: Floats, pairs: Ints) -> Floats:
    _, axes, area = points.shape
    results = np.zeros(len(pairs))
    lanes, zero = np.empty(LANES, np.float32), splat(0)
    for pair in range(len(pairs)):
        p, q = np.uintp(pairs[pair, 0]), pairs[pair, 1]
        for z in range(area):
            if amounts[p, z] == 0:
                continue
            total = zero
            for start in range(0, area, _BLOCK):
                a = b = c = d = zero
                for axis in range(axes):
                    here, at = splat(points[p, axis, z]), (q * axes + axis) * area + start
                    gap = load(points, at) - here
                    a = fma(gap, gap, a)
                    gap = load(points, at + LANES) - here
                    b = fma(gap, gap, b)
                    gap = load(points, at + 2 * LANES) - here
                    c = fma(gap, gap, c)
                    gap = load(points, at + 3 * LANES) - here
                    d = fma(gap, gap, d)
                at = q * area + start
                ab = fma(
                    exp2(zero - a), load(amounts, at), exp2(zero - b) * load(amounts, at + LANES)
                )
                at += 2 * LANES
                cd = fma(
                    exp2(zero - c), load(amounts, at), exp2(zero - d) * load(amounts, at + LANES)
                )
                total = total + (ab + cd)
            store(lanes, 0, total)
            for lane in range(LANES):
                results[pair] += amounts[p, z] * lanes[lane]
    return results
