"""Engines, metrics and file readers. Nothing here knows about Django or Celery."""

import os

# OpenMP threads that spin while they wait made training five times slower on a busy machine. This must be set
# before torch or LightGBM loads.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
