import gettext
import shutil
import subprocess
import sys
from pathlib import Path

import polib
import pytest
from django.core.management import call_command

ROOT = Path(__file__).parents[2]
CATALOGUE = Path("clinic/locale/zh_Hans/LC_MESSAGES/django.po")


@pytest.mark.skipif(not shutil.which("xgettext"), reason="gettext is not installed")
def test_every_string_in_the_source_has_compiled_chinese(tmp_path):
    for folder in ("clinic", "ml", "templates"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    extract = [sys.executable, "-m", "clinic", "makemessages", "-l", "zh_Hans", "--no-obsolete"]
    subprocess.run([*extract, "--settings", "clinic.settings"], cwd=tmp_path, check=True)
    entries = polib.pofile(tmp_path / CATALOGUE)
    assert [entry.msgid for entry in entries if not entry.translated()] == []
    with (ROOT / CATALOGUE).with_suffix(".mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)
    assert [entry.msgid for entry in entries if compiled.gettext(entry.msgid) != entry.msgstr] == []


def test_migrations_match_the_models():
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)
