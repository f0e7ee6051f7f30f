"""Speed and memory beside peers. `make bench` runs them all; docs/speed.md has the figures."""
