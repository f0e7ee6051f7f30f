"""Labels, buttons and the controls of parameters."""
