"""Case generation: synthetic descriptions from a small sample of real ones."""
