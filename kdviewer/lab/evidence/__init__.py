"""Where in an image a model finds a class."""
