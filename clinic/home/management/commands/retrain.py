from argparse import ArgumentParser
from typing import Any

from clinic.accounts.actions import system_user
from clinic.home.command import InstalledCommand, finish, track_named
from clinic.jobs.models import latest_job
from clinic.training import actions
from ml.capabilities import engine


class Command(InstalledCommand):
    help = "Train a new version on the decisions so far, and compare it with the live one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="a vocabulary, a corpus, or staging")
        parser.add_argument("--method")
        parser.add_argument("--promote", action="store_true", help="make it live, unless it is worse")
        parser.add_argument("--reason", default="", help="promote it even if it is worse, for this reason")

    def handle(self, *args: Any, **options: Any) -> None:
        actor, track = system_user(), track_named(options["name"])
        method = options["method"] or engine(track.capability).default_method()
        run = actions.retrain(actor=actor, track=track, method=method)
        finish(run.job)
        version = track.versions.get(run=run)
        self.stdout.write(f"Trained {version} on {version.examples:,} decisions")
        finish(latest_job("compare", version.pk))
        if comparison := actions.current_comparison(version, track.live()):
            changes = f"{comparison.better} better and {comparison.worse} worse than {comparison.live}"
            self.stdout.write(f"Of {comparison.n} held-out decisions, {changes}")
        if options["promote"]:
            actions.promote(actor=actor, version=version, reason=options["reason"])
            finish(latest_job("suggest", track.pk))
            self.stdout.write(f"{version} is live")
