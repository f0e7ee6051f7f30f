"""Sparse coding, slowly and obviously."""

from functools import partial

import numpy as np


def random_atoms(n_atoms, length, seed=0):
    atoms = np.random.default_rng(seed).standard_normal((n_atoms, length))
    return (atoms / np.linalg.norm(atoms, axis=1, keepdims=True)).astype(np.float32)


def planted_signals(atoms, count, n_nonzero, seed=1):
    rng = np.random.default_rng(seed)
    chosen = rng.random((count, len(atoms))).argsort(axis=1)[:, :n_nonzero]
    return np.einsum("nk,nkd->nd", rng.standard_normal(chosen.shape), atoms[chosen])


def dense(codes, n_atoms):
    return np.stack([codes.of_atom(atom) for atom in range(n_atoms)], axis=1)


def omp(signal, atoms, n_nonzero, tree=None, tol=0):
    atoms, residual, chosen = atoms.astype(float), signal, []
    code = np.zeros(len(atoms))
    while len(chosen) < n_nonzero and np.linalg.norm(residual) > 1e-6 * np.linalg.norm(signal):
        if residual @ residual <= tol:
            break
        sizes = np.abs(atoms @ residual)
        sizes[chosen] = -1
        if tree:
            sizes[tree.groups != np.abs(tree.centres @ residual).argmax()] = -1
        chosen.append(sizes.argmax())
        code[chosen] = np.linalg.lstsq(atoms[chosen].T, signal)[0]
        residual = signal - code @ atoms
    return code


def ksvd_iteration(signals, atoms, n_nonzero, update):
    codes = np.array([omp(signal, atoms, n_nonzero) for signal in signals])
    atoms = atoms.astype(float)
    for atom in range(len(atoms)):
        users = codes[:, atom] != 0
        weights = codes[users, atom]
        target = signals[users] - codes[users] @ atoms + np.outer(weights, atoms[atom])
        direction = np.linalg.svd(target)[2][0] if update == "exact" else weights @ target
        atoms[atom] = direction / np.linalg.norm(direction) * np.sign(direction @ atoms[atom])
        codes[users, atom] = target @ atoms[atom]
    return atoms


def denoise(noisy, atoms, sigma, tol, n_nonzero, stride):
    """The image, and the atoms that each patch took. Atoms are in (channel, row, col) order."""
    planes, trust = np.atleast_3d(noisy).transpose(2, 0, 1).astype(float), 30 / (255 * sigma)
    total, weight = trust * planes, np.full(planes.shape, trust)
    tops, lefts = (sorted({*range(0, side - 7, stride), side - 8}) for side in noisy.shape[:2])
    n_used = np.zeros((len(tops), len(lefts)))
    for row, col in np.ndindex(n_used.shape):
        place = np.s_[:, tops[row] : tops[row] + 8, lefts[col] : lefts[col] + 8]
        signal = (planes[place] - planes[place].mean(axis=(1, 2), keepdims=True)).ravel()
        code = omp(signal, atoms, n_nonzero, tol=tol)
        residual = signal - code @ atoms
        total[place] += planes[place] - min(1, tol / (residual @ residual)) * residual.reshape(
            -1, 8, 8
        )
        weight[place] += 1
        n_used[row, col] = np.count_nonzero(code)
    return (total / weight).transpose(1, 2, 0).reshape(noisy.shape), n_used


def hmp(image, network):
    """The feature of one image, from every patch and window in turn."""
    plan = network.architecture
    size, stride = plan.patch_size, plan.patch_stride

    def code(signal, layer):
        found = omp(signal, network.dictionaries[layer], plan.n_nonzero[layer])
        return np.stack([found.clip(0), (-found).clip(0)], axis=1).ravel()

    def over(grid, side, step, function):
        tops, lefts = (range(0, count - side + 1, step) for count in grid.shape[:2])
        return np.array([[function(grid[r : r + side, c : c + side]) for c in lefts] for r in tops])

    def code_window(square, layer):
        window, whitener = plan.windows[layer - 1], network.whiteners[layer - 1]
        side = window.step * window.overlap
        cells = over(square, side, side, lambda cell: np.sqrt(cell.max(axis=(0, 1))))
        signal = (cells @ whitener.cell_basis).ravel() @ whitener.window_basis
        if window.normalization != "none":
            norm = np.linalg.norm(signal, {"l1": 1, "l2": 2}[window.normalization])
            signal /= np.sqrt(norm**2 + window.eps * whitener.typical_contrast)
        return code(signal, layer)

    codes = over(
        image, size, stride, lambda patch: code((patch - patch.mean(axis=(0, 1))).ravel(), 0)
    )
    for layer, window in enumerate(plan.windows, 1):
        codes = over(codes, window.reach, window.step, partial(code_window, layer=layer))
    side = 2 ** (plan.levels - 1)
    for axis, count in enumerate(codes.shape[:2]):
        if count < side:
            codes = codes.take(((np.arange(side) + 0.5) * count // side).astype(int), axis)
    pooled = []
    for level in range(plan.levels):
        rows, cols = (((np.arange(n) + 0.5) * 2**level // n) for n in codes.shape[:2])
        for row, col in np.ndindex(2**level, 2**level):
            pooled.append(codes[rows == row][:, cols == col].max(axis=(0, 1)))
    return np.concatenate(pooled) / np.linalg.norm(pooled)
