"""From an image's set of patch descriptors to one feature vector."""
