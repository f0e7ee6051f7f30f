"""Lessons: their steps, their file, and the Markdown of their text."""
