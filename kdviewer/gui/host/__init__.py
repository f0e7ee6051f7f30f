"""The one host that shows any page, and keeps it up to date."""
