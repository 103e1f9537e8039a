"""The commands, each in a process of its own and with no server running."""

import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from tests.installation import Installation

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs from the unpacked wheel, outside the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-compile", "--target", folder / "lib"]
    subprocess.run([sys.executable, "-m", "pip", *install, *folder.glob("*.whl")], check=True)
    site = Installation(folder, [str(folder / "lib/bin/xinglin")], PYTHONPATH=str(folder / "lib"))
    (folder / "icd.tsv").write_text("code\tterm\nI10\t高血压\nJ18\t肺炎\n")
    (folder / "pairs.tsv").write_text("original\tstandard\n血压高，3级\t高血压\n")
    (folder / "in.csv").write_text('住院号,出院诊断,症状\n01,"血压高，3级",小溲黄、无发热\n')
    site.manage("vocabulary", "诊断", "icd.tsv", "--pairs", "pairs.tsv")
    return site


def test_convert_guesses_or_takes_columns_and_keeps_nothing(installed):
    def converted(*options):
        installed.manage("convert", "in.csv", "out.xlsx", *options)
        return list(openpyxl.load_workbook(installed.folder / "out.xlsx").worksheets[0].values)[1][:4]

    assert converted() == ("01", "血压高，3级", "小溲黄、无发热", "尿黄；无发热")
    assert converted("--whole", "出院诊断=诊断")[3] == "高血压"
    assert not list(installed.folder.glob("data/exports/*"))


def test_bad_input_is_one_clear_line(installed):
    (installed.folder / "bad.xlsx").write_bytes(b"PK\x03\x04")
    refused = installed.manage("convert", "bad.xlsx", "never.xlsx", check=False)
    assert refused.returncode == 1
    assert refused.stderr.startswith("CommandError: The file is damaged")
    assert not (installed.folder / "never.xlsx").exists()


def test_the_installed_web_process_serves_its_own_pages_without_model_libraries(installed):
    script = (
        "import sys; from django.test import Client\n"
        "print([Client(SERVER_NAME='localhost').get(url).status_code for url in ('/sign-in/', '/static/app.css')])\n"
        "print({'torch', 'transformers', 'lightgbm', 'sklearn'} & set(sys.modules))"
    )
    assert installed.manage("shell", "--no-imports", "-c", script).stdout.split("\n")[:2] == ["[200, 200]", "set()"]


def test_retrain_learns_the_pairs_and_promotes(installed):
    assert "is live" in installed.manage("retrain", "诊断", "--promote").stdout
