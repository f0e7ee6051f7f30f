"""Photographs and small labelled sets; README.md gives their origin."""
