"""Sparse coding, slowly and obviously."""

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


def omp(signal, atoms, n_nonzero, tree=None):
    atoms, residual, chosen = atoms.astype(float), signal, []
    code = np.zeros(len(atoms))
    while len(chosen) < n_nonzero and np.linalg.norm(residual) > 1e-6 * np.linalg.norm(signal):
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
