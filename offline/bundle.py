"""Make the offline bundle: Xinglin, the packages that it runs on, and base models. `make bundle` runs this."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from importlib.metadata import version
from pathlib import Path

from offline.install import BASE_MODELS, CHECKSUMS, MANIFEST, WHEELS, checksums, sha256, this_platform

ROOT = Path(__file__).resolve().parents[1]
MODELS = ("bert", "t5", "pkuseg")
# Configuration, vocabulary, licence and safetensors weights: nothing that can run code.
MODEL_FILES = ["*.json", "*.txt", "*.model", "*.safetensors", "README.md", "LICENSE*"]
# A model that was left out is a folder that does not exist, which is refused at once with a message.
OFFLINE_SETTINGS = {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PIP_NO_INDEX": "1",
    "PKUSEG_HOME": "{models}/pkuseg",
    "XINGLIN_PKUSEG": "{models}/pkuseg/own",
    "XINGLIN_BERT": "{models}/bert",
    "XINGLIN_CASES_BASE": "{models}/bert",
    "XINGLIN_T5": "{models}/t5",
}


def collect_wheels(out: Path) -> None:
    """requirements.txt only constrains, so the development tools that it pins stay out."""
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", out], cwd=ROOT, check=True)
    options = ["--quiet", "--constraint", str(ROOT / "requirements.txt"), "--wheel-dir", str(out)]
    wanted = [*map(str, out.glob("*.whl")), f"pip=={version('pip')}"]
    subprocess.run([sys.executable, "-m", "pip", "wheel", *options, *wanted], check=True)


def collect_models(out: Path, chosen: list[str]) -> dict[str, str]:
    """Copy the base models that this computer's settings name. Returns the settings that find the copies."""
    settings = dict(OFFLINE_SETTINGS)
    if "bert" in chosen:
        from ml.cases.network import base_name
        from ml.neural.pretrained import bert_name

        _copy_pretrained(bert_name(), out / "bert")
        if base_name() != bert_name():
            _copy_pretrained(base_name(), out / "cases")
            settings["XINGLIN_CASES_BASE"] = "{models}/cases"
    if "t5" in chosen:
        from ml.simplify.training import DEFAULT_T5

        _copy_pretrained(os.environ.get("XINGLIN_T5") or DEFAULT_T5, out / "t5")
    if "pkuseg" in chosen:
        settings |= _copy_segmenter(out / "pkuseg")
    return settings


def _copy_pretrained(name: str, out: Path) -> None:
    from huggingface_hub import snapshot_download

    source = Path(name if Path(name).is_dir() else snapshot_download(name, allow_patterns=MODEL_FILES))
    out.mkdir(parents=True)
    for file in (file for pattern in MODEL_FILES for file in source.glob(pattern)):
        shutil.copyfile(file, out / file.name)
    if not any(out.glob("*.safetensors")):
        sys.exit(f"{name} has no weights in safetensors format.")
    print(f"{out.name}: {name}")


def _copy_segmenter(home: Path) -> dict[str, str]:
    import spacy_pkuseg

    from ml.segmentation import SETTING, load_segmenter

    name = load_segmenter().model
    print(f"pkuseg: {name}")
    if (own := os.environ.get(SETTING)) and Path(own).is_dir():
        shutil.copytree(own, home / "own")
        return {}
    shutil.copytree(spacy_pkuseg.config.modelDir, home / name)
    # pkuseg downloads a named model unless its archive exists, and never reads the archive again.
    (home / f"{name}.zip").touch()
    return {SETTING: name}


def seal(folder: Path, settings: dict[str, str], out: Path) -> None:
    """Add the installer and the checksums, and write the archive with its own checksum beside it."""
    shutil.copyfile(Path(__file__).with_name("install.py"), folder / "install.py")
    (folder / MANIFEST).write_text(json.dumps({"platform": this_platform(), "settings": settings}, indent=1))
    lines = (f"{digest}  {name}\n" for name, digest in checksums(folder).items())
    (folder / CHECKSUMS).write_text("".join(lines), encoding="utf-8")
    with tarfile.open(out, "w") as archive:
        archive.add(folder, out.stem)
    out.with_name(f"{out.name}.sha256").write_text(f"{sha256(out)}  {out.name}\n", encoding="utf-8")


def main() -> None:
    release = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / f"dist/xinglin-{release}-offline.tar")
    parser.add_argument("--models", nargs="*", choices=MODELS, default=list(MODELS), help="all by default")
    arguments = parser.parse_args()
    out = arguments.out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        folder = Path(scratch) / "bundle"
        settings = collect_models(folder / BASE_MODELS, arguments.models)
        collect_wheels(folder / WHEELS)
        seal(folder, settings, out)
    print(f"Wrote {out} ({out.stat().st_size / 1e6:,.0f} MB) for {this_platform()}")


if __name__ == "__main__":
    main()
