"""Playing, editing and handing out lessons."""
