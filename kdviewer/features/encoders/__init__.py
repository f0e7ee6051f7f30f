"""Encoders, which turn an image's set of patch descriptors into one vector."""
