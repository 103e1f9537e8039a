import hashlib
import json

import pytest

from ml import folders
from ml.contract import Dataset, Run, Term
from ml.messages import InputError

DATA = Dataset([], vocabulary=[Term("发热", synonyms=("发烧",)), Term("咳嗽")])


@pytest.fixture
def model(tmp_path):
    folders.train("terms", DATA, tmp_path / "model", Run("fast", tmp_path))
    return tmp_path / "model"


def add_listed_file(model, name, content):
    (model / name).write_bytes(content)
    manifest = json.loads((model / folders.MANIFEST).read_text())
    manifest["files"][name] = hashlib.sha256(content).hexdigest()
    (model / folders.MANIFEST).write_text(json.dumps(manifest))


def test_a_changed_file_is_named(model):
    name = next(iter(folders.read_manifest(model).files))
    (model / name).write_bytes(b"{}")
    with pytest.raises(InputError, match=name):
        folders.load(model)


@pytest.mark.parametrize(("name", "content"), [("weights.bin", b"\x80\x04."), ("config.json", b'{"auto_map": {}}')])
def test_a_model_that_could_run_code_is_refused_even_with_right_checksums(model, name, content):
    add_listed_file(model, name, content)
    with pytest.raises(InputError, match="could run code"):
        folders.load(model)


def test_a_cancelled_run_leaves_the_earlier_model_whole(model, tmp_path):
    def cancel(progress):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        folders.train("terms", DATA, model, Run("fast", tmp_path, report=cancel))
    assert folders.load(model).predict([{"text": "发烧"}])[0]["labels"] == ["发热"]


def test_training_never_replaces_a_folder_of_other_things(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="not a model folder"):
        folders.train("terms", DATA, tmp_path, Run("fast", tmp_path))
    assert (tmp_path / "thesis.txt").read_text() == "mine"
