"""Troublesome parts of file names, as far as the system allows them."""

import os

# Windows forbids < > and ". Qt takes the entities for rich text too.
TAG, QUOTE = ("&lt;b&gt;", "”") if os.name == "nt" else ("<b>", '"')
