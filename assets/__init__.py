"""The icon, the lessons and the README's pictures."""
