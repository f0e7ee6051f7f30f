"""Figures as PNG, PDF or SVG, with their titles and values."""
