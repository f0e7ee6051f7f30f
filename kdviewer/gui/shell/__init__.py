"""The window around the pages: its menus, bars and panels."""
