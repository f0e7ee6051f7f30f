"""Finding good settings: sweeps, searches and ready-made experiments, kept in Optuna studies."""
