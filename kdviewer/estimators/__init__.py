"""The library's scikit-learn classes and functions, which check input and call the pipeline."""
