"""Where trials run: in a process on this machine, or on a Dask cluster."""
