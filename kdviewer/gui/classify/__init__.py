"""The widgets that the Classify page has beside its figures."""
