"""The lab page: data, runs, sweeps and experiments, each on a tab."""
