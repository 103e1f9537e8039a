"""One archive of the database, uploads and models, which restores into SQLite or PostgreSQL alike.

`manifest.json` names the schema by its migrations, `tables/` holds the rows, and `files/` the files. Later releases
read this layout, and tests/fixtures keeps an archive of each release to hold them to it.
"""

from datetime import datetime

from clinic.accounts.models import AuditEntry

MANIFEST = "manifest.json"
# With the certificate authority, every computer still trusts a restored server.
FOLDERS = ("uploads", "models", "tls")


def last_backup() -> datetime | None:
    return AuditEntry.objects.filter(action="backup").order_by("pk").values_list("created", flat=True).last()
