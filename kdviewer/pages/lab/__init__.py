"""The figures and the explanation of the Lab page."""
