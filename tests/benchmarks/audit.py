"""Times the audit page and its export on a million made-up entries.

python -m tests.benchmarks.audit [--entries N]
"""

import argparse
import random
import statistics
import tempfile
import time
from datetime import UTC, datetime, timedelta
from itertools import batched

from tests.installation import Installation

PEOPLE = 200
EVENTS = {("decide", "review.track"): 70, ("view", "records.upload"): 25, ("sign_in", "accounts.user"): 5}


def fill(count):
    # Django is set up only once the installation exists.
    from django.db import connection, transaction

    from clinic.accounts.actions import create_user, system_user
    from clinic.accounts.models import AuditEntry
    from clinic.bulk import insert_rows

    users = [create_user(actor=system_user(), username=f"u{n}", password=None, roles=["admin"]) for n in range(PEOPLE)]
    chance, start = random.Random(0), datetime(2025, 1, 1, tzinfo=UTC)
    rows = (
        (
            connection.ops.adapt_datetimefield_value(start + timedelta(days=365) * (number / count)),
            chance.choice(users).pk,
            action,
            kind,
            f"{kind}:{chance.randint(1, PEOPLE)}",
            '{"items": 1}',
        )
        for number, (action, kind) in enumerate(chance.choices(list(EVENTS), list(EVENTS.values()), k=count))
    )
    for chunk in batched(rows, 100_000, strict=False):
        with transaction.atomic():
            insert_rows(AuditEntry, ["created", "actor_id", "action", "kind", "subject", "detail"], chunk)
    return users[0]


def measure(admin):
    from django.test import Client

    client = Client(headers={"Host": "localhost"})
    client.force_login(admin, backend="django.contrib.auth.backends.ModelBackend")
    for query in (
        "",
        f"person={admin.pk}",
        "action=promote",
        "kind=jobs.job",
        "kind=records.upload&number=7",
        "since=2025-03-01&until=2025-03-31",
        f"person={admin.pk}&action=decide&kind=review.track&until=2025-06-30",
        f"person={admin.pk}&action=promote",
        "action=decide&kind=accounts.user",
        "page=1000",
    ):
        times = []
        for _ in range(5):
            began = time.perf_counter()
            assert client.get(f"/audit/?{query}").status_code == 200
            times.append(time.perf_counter() - began)
        print(f"{1000 * statistics.median(times):6.0f} ms  ?{query}")
    began = time.process_time()
    size = sum(map(len, client.post("/audit/export/").streaming_content))
    print(f"export: {size / 2**20:.0f} MB in {time.process_time() - began:.0f} CPU seconds")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(folder)
        installation.manage("setup")
        installation.attach()
        measure(fill(parser.parse_args().entries))
