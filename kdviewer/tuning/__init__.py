"""Finding good settings: sweeps and searches, kept in Optuna studies."""
