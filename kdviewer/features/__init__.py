"""The one pipeline from parameters and images to features. It loads no scikit-learn."""
