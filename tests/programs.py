"""Programs that some tests need and `make setup` does not install."""

import os
import shutil
from pathlib import Path

import pytest


def needs(name, found):
    """Skip the test without the program, except in CI, which must run everything."""
    if not found:
        assert not os.environ.get("CI"), f"CI must install {name}"
        pytest.skip(f"{name} is not installed")


def needs_servers():
    needs("PostgreSQL", any(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or shutil.which("initdb"))
    needs("Redis", shutil.which("redis-server"))
