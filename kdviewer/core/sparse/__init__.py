"""Sparse coding: OMP, K-SVD and hierarchical matching pursuit."""
