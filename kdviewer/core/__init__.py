"""The numeric core: arrays in, arrays out. Rows are samples; coordinates are (row, col)."""
