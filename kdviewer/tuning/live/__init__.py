"""Validation accuracy that is quick enough to follow a slider."""
