"""`make drill`: break a running installation in every way we can think of, and check that no work is lost.

`python -m tests.drill` uses the embedded set-up, and with `--servers` a private PostgreSQL and Redis.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import ExitStack
from pathlib import Path

from tests.installation import Installation
from tests.services import services

LEASE_SECONDS = "6"


def small_disk(folder, stack):
    """Put the data folder on a disk of its own that can be filled. This needs root."""
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=600m", "tmpfs", folder], check=False).returncode:
        sys.exit("The drill must run as root, to mount the small disk that it fills.")
    stack.callback(subprocess.run, ["umount", "--lazy", folder], check=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--servers", action="store_true")
    parser.add_argument("only", nargs="*", help="names of faults; all by default")
    arguments = parser.parse_args()
    failures = 0
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="xinglin-drill-")))
        small_disk(folder / "data", stack)
        postgres, broker = stack.enter_context(services()) if arguments.servers else (None, None)
        urls = {"DATABASE_URL": postgres.url if postgres else "", "CELERY_BROKER_URL": broker.url if broker else ""}
        site = stack.enter_context(Installation(folder, XINGLIN_LEASE_SECONDS=LEASE_SECONDS, **urls))
        site.attach()
        from tests.drill.faults import FAULTS
        from tests.drill.ward import Ward

        ward = Ward(site, postgres, broker)
        print("PostgreSQL and Redis" if arguments.servers else "SQLite and the filesystem broker")
        for fault in FAULTS:
            if arguments.only and fault.__name__ not in arguments.only:
                continue
            started = time.monotonic()
            try:
                with ward.reviewing(doctors=1):
                    fault(ward)
                    ward.wait_for_jobs()
                ward.check()
                outcome = "ok"
            except Exception:
                traceback.print_exc()
                print(site.log.read_text()[-3000:], file=sys.stderr)
                failures, outcome = failures + 1, "FAILED"
            summary = f"{time.monotonic() - started:4.0f} s, {len(ward.confirmed):5} decisions so far"
            print(f"  {fault.__name__:32} {outcome:7}{summary}", flush=True)
    return failures


if __name__ == "__main__":
    sys.exit(main())
