"""The window's state, its file, and lessons."""
