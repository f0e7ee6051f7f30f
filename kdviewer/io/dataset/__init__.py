"""Reading sets of labelled images."""
