"""The kinds of figure, as plain data."""
