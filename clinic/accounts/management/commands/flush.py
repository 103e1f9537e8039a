from typing import Any

from django.core.management.commands import flush
from django.db import connections

from clinic.accounts.audit_log import triggers


class Command(flush.Command):
    """Lets Django's tests empty their database. Run from a shell, it is refused like any deletion of audit entries."""

    def handle(self, *args: Any, **options: Any) -> None:
        # The test runner passes this option, which has no flag on the command line.
        if "inhibit_post_migrate" not in options:
            return super().handle(*args, **options)
        connection = connections[options["database"]]
        triggers.unprotect(connection)
        try:
            return super().handle(*args, **options)
        finally:
            triggers.protect(connection)
