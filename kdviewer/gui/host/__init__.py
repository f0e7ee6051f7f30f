"""Shows any page, and keeps it up to date."""
