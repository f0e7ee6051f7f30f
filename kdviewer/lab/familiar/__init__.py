"""What a model knows of its training images, to tell when a new image is unlike them."""
