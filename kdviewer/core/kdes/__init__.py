"""Kernel descriptors and the set features built on them.

[KDES] is Bo, Ren and Fox, "Kernel Descriptors for Visual Recognition", NIPS 2010. [Survey] is
Reubold, "Kernel Descriptors in comparison with Hierarchical Matching Pursuit".
"""
