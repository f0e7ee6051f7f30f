"""Widgets that draw any figure."""
