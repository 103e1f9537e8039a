import secrets
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import connection, transaction

from clinic.accounts import actions, second_factor
from clinic.accounts.models import User, people


class Command(BaseCommand):
    help = "Let somebody back in: unlock the account, remove its second factor and print a temporary password."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--local", action="store_true", help="turn a directory account into a local one")

    def handle(self, *args: Any, username: str, local: bool, **options: Any) -> None:
        if User._meta.db_table not in connection.introspection.table_names():
            raise CommandError("There is no installation here. Check XINGLIN_DATA and DATABASE_URL.")
        user = people().filter(username=username, is_active=True).first()
        if user is None:
            raise CommandError(f"There is no enabled account named {username!r}.")
        system, password = actions.system_user(), secrets.token_urlsafe(12)
        with transaction.atomic():
            actions.unlock(actor=system, user=user)
            second_factor.remove(actor=system, user=user)
            if local and user.from_directory:
                actions.leave_directory(actor=system, user=user)
            if not user.from_directory:
                actions.set_password(actor=system, user=user, password=password)
        self.stdout.write(f"{username} is unlocked and has no second factor.")
        self.stdout.write("The directory keeps the password." if user.from_directory else f"Password: {password}")
