"""The card whose accuracy follows the sliders."""
