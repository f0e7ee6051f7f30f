"""What each page shows, as plain data: one module or folder per page."""
