import secrets
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from clinic.home import demo
from clinic.home.command import InstalledCommand


class Command(InstalledCommand):
    help = "Fill an unused data folder with a demonstration. Run again, it only gives its accounts a new password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--no-training", action="store_true", help="queue neither word finding nor the case generator's training"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        # Made-up decisions must never train a model that a hospital relies on.
        if demo.holds_real_work():
            raise CommandError("This installation is in use. Point XINGLIN_DATA at a new folder.")
        password = secrets.token_urlsafe(12)
        users = demo.open_accounts(password)
        if not users["demo"].uploads.exists():
            self.stdout.write("正在载入演示数据 Loading the demonstration…")
            demo.load(users, train_cases=not options["no_training"])
        self.stdout.write(f"演示账号 Accounts: {', '.join(users)}\n密码 Password: {password}")
        self.stdout.write(
            "启动服务后请用 demo 登录，它拥有全部角色 Once it is served, sign in as demo, which has every role."
        )
