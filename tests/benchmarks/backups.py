"""Times a backup and its restores, on made-up records of eight terms each.

python -m tests.benchmarks.backups [--records 1000000]
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from tests.installation import Installation
from tests.services import services

TERMS_EACH = 8
WORDINGS = 30_000
TEXT = "夜间盗汗，" * TERMS_EACH
NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %s)"


def fill(records):
    """Straight into the tables, since importing is not what is measured."""
    from django.db import connection

    from clinic.accounts.actions import system_user
    from clinic.records.models import Upload

    upload, records = Upload.objects.create(owner=system_user(), name="made-up", cleared=False), int(records)
    statements = {
        "review_item (track_id, key, text, held_out, spot_check) SELECT 1, i, '症状' || i, 0, 0": WORDINGS,
        f"records_record (upload_id, row, identifier, text) SELECT {upload.pk}, i, i, '{TEXT}'": records,
        f'records_mention (record_id, item_id, cell, start, "end")'
        f" SELECT (i - 1) / {TERMS_EACH} + 1, i * 7919 %% {WORDINGS} + 1, 0, 0, 4": records * TERMS_EACH,
    }
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA cache_size=-1000000")
        for statement, count in statements.items():
            cursor.execute(f"{NUMBERS} INSERT INTO {statement} FROM n", [count])


def measure(what, site, *arguments):
    started = time.perf_counter()
    _, status, usage = os.wait4(site.spawn(*arguments).pid, 0)
    assert status == 0
    seconds, busy = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(f"{what:26}{seconds:6.0f} s{busy:6.0f} s of CPU{usage.ru_maxrss / 1024:6.0f} MB at peak", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--records", type=int, default=1_000_000)
    records = parser.parse_args().records
    with tempfile.TemporaryDirectory() as name, services() as (postgres, _):
        folder, embedded = Path(name), {"DATABASE_URL": "", "CELERY_BROKER_URL": ""}
        source, archive = Installation(folder / "source", **embedded), folder / "backup.zip"
        source.manage("setup")
        source.call("tests.benchmarks.backups:fill", records)
        measure("backup of SQLite", source, "backup", archive)
        print(f"{'archive':26}{archive.stat().st_size / 1e6:6.0f} MB", flush=True)
        server = Installation(folder / "server", **embedded | {"DATABASE_URL": postgres.url})
        measure("restore into PostgreSQL", server, "restore", archive)
        measure("backup of PostgreSQL", server, "backup", archive)
        measure("restore into SQLite", Installation(folder / "copy", **embedded), "restore", archive)


if __name__ == "__main__":
    main()
