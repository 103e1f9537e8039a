"""Peak resident memory in MB, as Linux counts it."""

import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil


def peak(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def peaks(site):
    """By role: web, or a worker's queue. Each call starts the count again."""
    found = {}
    for child in psutil.Process(site.process.pid).children(recursive=True):
        role = "web" if "gunicorn" in " ".join(child.cmdline()) else child.cmdline()[-1]
        found[role] = max(found.get(role, 0), peak(child.pid))
        Path(f"/proc/{child.pid}/clear_refs").write_text("5")
    return found


def run(command, **options):
    """Run a command to its end. Returns its seconds and its peak."""
    started, most = time.perf_counter(), 0
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options)
    while process.poll() is None:
        with suppress(OSError, TypeError):  # it has just ended
            most = peak(process.pid)
        time.sleep(0.02)
    assert process.returncode == 0, command
    return time.perf_counter() - started, most
