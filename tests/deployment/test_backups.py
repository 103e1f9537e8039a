"""The stored installations of every release still open, and a backup moves everything between the two databases."""

import json
import shutil
import tarfile
import zipfile

import pytest

from tests.installation import ROOT, Installation
from tests.programs import needs_servers
from tests.services import services

RELEASES = sorted(facts.parent for facts in (ROOT / "tests/fixtures").glob("*/facts.json"))
STEPS = "tests.deployment.backup_steps"


def embedded(folder):
    return Installation(folder, DATABASE_URL="", CELERY_BROKER_URL="")


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def upgraded(release, tmp_path_factory):
    site = embedded(tmp_path_factory.mktemp("stored"))
    with tarfile.open(release / "data.tar.xz") as archive:
        archive.extractall(site.folder, filter="data")
    site.manage("setup")
    return site


def test_a_stored_data_folder_opens(release, upgraded):
    facts = json.loads((release / "facts.json").read_bytes())
    assert upgraded.call("tests.fixtures.contents:reopen") == [facts["export"], facts]


def test_a_stored_backup_restores(release, tmp_path):
    site = embedded(tmp_path)
    site.manage("restore", release / "backup.zip")
    assert site.call("tests.fixtures.contents:describe") == json.loads((release / "facts.json").read_bytes())
    assert "needs an empty database" in site.manage("restore", release / "backup.zip", check=False).stderr


def test_backups_made_while_people_work_move_everything_to_postgresql_and_back(upgraded, tmp_path):
    needs_servers()
    first, last = embedded(tmp_path / "first"), embedded(tmp_path / "last")
    shutil.copytree(upgraded.folder / "data", first.folder / "data")
    original = first.call(f"{STEPS}:back_up_an_older_schema", tmp_path / "sqlite.zip")
    with services() as (postgres, _):
        middle = Installation(tmp_path / "middle", DATABASE_URL=postgres.url, CELERY_BROKER_URL="")
        middle.manage("restore", tmp_path / "sqlite.zip")
        assert middle.call(f"{STEPS}:back_up_the_present_schema", tmp_path / "postgresql.zip") == original
    last.manage("restore", tmp_path / "postgresql.zip")
    # The second upload was erased before any of this, and its id stays used.
    assert last.call(f"{STEPS}:everything_and_the_next_upload") == [original, 3]
    assert (tmp_path / "sqlite.zip").stat().st_mode & 0o077 == 0


def test_what_cannot_be_backed_up_or_restored_is_refused_and_changes_nothing(tmp_path):
    site, whole = embedded(tmp_path), (RELEASES[0] / "backup.zip").read_bytes()
    middle = len(whole) // 2
    (tmp_path / "damaged.zip").write_bytes(whole[:middle] + bytes(100) + whole[middle + 100 :])
    with zipfile.ZipFile(tmp_path / "newer.zip", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"migrations": [["review", "9999_future"]]}))
    assert "no installation here" in site.manage("backup", "empty.zip", check=False).stderr
    assert "damaged" in site.manage("restore", "damaged.zip", check=False).stderr
    assert "newer release" in site.manage("restore", "newer.zip", check=False).stderr
    assert not (tmp_path / "empty.zip").exists() and not (tmp_path / "data/uploads").exists()
    (tmp_path / "data/.restoring").mkdir()
    assert "did not finish" in site.manage("setup", check=False).stderr
