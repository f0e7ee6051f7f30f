"""Every parameter once, in groups. `features.params` and `pages.settings` put them together."""
