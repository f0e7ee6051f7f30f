"""The figures and words of the lab page, as plain data."""
