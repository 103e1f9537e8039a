from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.management.base import CommandError

from clinic.accounts.actions import system_user
from clinic.home.command import InstalledCommand, finish
from clinic.jobs.models import latest_job
from clinic.records.layouts import term_vocabularies
from clinic.review.models import Vocabulary
from clinic.terms import actions
from clinic.terms.models import SheetImport
from ml.terms.sheets import read_vocabulary


class Command(InstalledCommand):
    help = "Create or update a vocabulary from a sheet of terms, a sheet of known pairs, or both."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("terms", type=Path, nargs="?", help="columns code, term, synonyms")
        parser.add_argument("--pairs", type=Path, help="columns original, standard")
        parser.add_argument("--kind", choices=Vocabulary.Kind.values, default=Vocabulary.Kind.OTHER)
        parser.add_argument("--retire-absent", action="store_true", help="retire the terms that the sheet lacks")

    def handle(self, *args: Any, **options: Any) -> None:
        actor, name = system_user(), options["name"]
        vocabulary = next((known for known in term_vocabularies() if known.name == name), None)
        if not vocabulary:
            # Read first, so that a bad file leaves no empty vocabulary behind.
            if not options["terms"] or not read_vocabulary(options["terms"]):
                raise CommandError("A new vocabulary needs a sheet with at least one term.")
            vocabulary = actions.create_vocabulary(actor=actor, name=name, kind=options["kind"])
        for holds in SheetImport.Holds.values:
            if options[holds]:
                with options[holds].open("rb") as file:
                    sheet = actions.upload_sheet(actor=actor, vocabulary=vocabulary, file=File(file), holds=holds)
                finish(latest_job("preview_sheet", sheet.pk))
                finish(actions.apply_sheet(actor=actor, sheet=sheet, retire_absent=options["retire_absent"]))
                sheet.refresh_from_db()
                for group in sheet.changes or []:
                    self.stdout.write(f"{group['title']}: {group['count']:,}")
        finish(latest_job("first_model", vocabulary.track.pk))
        if options["pairs"]:
            self.stdout.write(f"To learn from the pairs, run: retrain {name} --promote")
