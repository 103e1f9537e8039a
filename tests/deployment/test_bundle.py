"""The bundle's logic, on a bundle of pip alone. `make check-offline` tries a whole one."""

import ensurepip
import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from offline import bundle, install


@pytest.fixture
def unpacked(tmp_path):
    pip = next((Path(ensurepip.__file__).parent / "_bundled").glob("pip-*.whl"), None)
    source = tmp_path / "source"
    (source / "wheels").mkdir(parents=True)
    shutil.copy(pip or next(Path("/usr/share/python-wheels").glob("pip-*.whl")), source / "wheels")
    (source / "base-models/bert").mkdir(parents=True)
    (source / "base-models/bert/config.json").write_text("{}")
    bundle.seal(source, bundle.OFFLINE_SETTINGS, tmp_path / "xinglin.tar")
    with tarfile.open(tmp_path / "xinglin.tar") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "xinglin"


def test_an_installation_finds_its_base_models_and_is_offline(unpacked, tmp_path):
    assert (tmp_path / "xinglin.tar.sha256").read_text() == f"{install.sha256(tmp_path / 'xinglin.tar')}  xinglin.tar\n"
    target = tmp_path / "杏林 it's"
    subprocess.run([sys.executable, "-S", unpacked / "install.py", target], check=True)
    script = "import json, os, pip; print(json.dumps(dict(os.environ)))"
    own = {"XINGLIN_T5": "/models/own"}
    settings = json.loads(subprocess.check_output([target / "bin/python", "-c", script], env=own))
    assert (Path(settings["XINGLIN_BERT"]) / "config.json").is_relative_to(target)
    assert (Path(settings["XINGLIN_BERT"]) / "config.json").exists()
    assert (settings["HF_HUB_OFFLINE"], settings["XINGLIN_T5"]) == ("1", "/models/own")
    with pytest.raises(install.Refused, match="not empty"):
        install.install(unpacked, target)


@pytest.mark.parametrize(
    ("name", "content"), [("base-models/bert/config.json", "[]"), ("wheels/extra.whl", ""), ("bundle.json", None)]
)
def test_a_changed_extra_or_missing_file_installs_nothing(unpacked, tmp_path, name, content):
    (unpacked / name).unlink() if content is None else (unpacked / name).write_text(content)
    with pytest.raises(install.Refused, match=name):
        install.install(unpacked, tmp_path / "target")
    assert not (tmp_path / "target").exists()


def test_a_bundle_for_another_platform_is_refused(unpacked, tmp_path, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "loongarch64")
    with pytest.raises(install.Refused, match="loongarch64"):
        install.install(unpacked, tmp_path / "target")


def test_only_the_chosen_models_data_files_are_bundled(tmp_path, monkeypatch):
    (tmp_path / "own").mkdir()
    for name in ("config.json", "model.safetensors", "pytorch_model.bin", "modeling.py"):
        (tmp_path / "own" / name).touch()
    monkeypatch.setenv("XINGLIN_T5", str(tmp_path / "own"))
    bundle.collect_models(tmp_path / "out", ["t5"])
    copied = {file.relative_to(tmp_path / "out").as_posix() for file in (tmp_path / "out").glob("*/*")}
    assert copied == {"t5/config.json", "t5/model.safetensors"}
