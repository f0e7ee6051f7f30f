"""The widgets of the Start page."""
