"""Classifying folders of labelled images: methods, scores, models and studies."""
