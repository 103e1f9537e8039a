"""Install Xinglin from the bundle that holds this file, with no network.

python3.14 install.py /opt/xinglin

Only the standard library is used, since nothing else is installed yet.
"""

import argparse
import hashlib
import json
import platform
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

CHECKSUMS = "SHA256SUMS"
MANIFEST = "bundle.json"
WHEELS = "wheels"
BASE_MODELS = "base-models"


class Refused(Exception):
    pass


def this_platform() -> str:
    return f"Python {sys.version_info.major}.{sys.version_info.minor} on {platform.system()} {platform.machine()}"


def sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def checksums(bundle: Path) -> dict[str, str]:
    files = (file for file in sorted(bundle.rglob("*")) if file.is_file() and file != bundle / CHECKSUMS)
    return {file.relative_to(bundle).as_posix(): sha256(file) for file in files}


def verify(bundle: Path) -> None:
    lines = (bundle / CHECKSUMS).read_text(encoding="utf-8", errors="replace").splitlines()
    expected = {name: digest for digest, _, name in (line.partition("  ") for line in lines)}
    found = checksums(bundle)
    for name in sorted(expected.keys() | found.keys()):
        if expected.get(name) != found.get(name):
            raise Refused(f"The bundle is damaged: {name} is missing, unexpected or changed. Copy it again.")


def install(bundle: Path, target: Path) -> None:
    if target.exists() and any(target.iterdir()):
        raise Refused(f"{target} is not empty. Install each release into a folder of its own.")
    verify(bundle)
    manifest = json.loads((bundle / MANIFEST).read_bytes())
    if manifest["platform"] != this_platform():
        raise Refused(f"The bundle is for {manifest['platform']}, and this is {this_platform()}.")
    try:
        _install_wheels(sorted((bundle / WHEELS).glob("*.whl")), target)
        if (bundle / BASE_MODELS).exists():
            shutil.copytree(bundle / BASE_MODELS, target / BASE_MODELS)
        _stay_offline(target, manifest["settings"])
    except BaseException:
        shutil.rmtree(target, ignore_errors=True)
        raise


def _install_wheels(wheels: list[Path], target: Path) -> None:
    # pip runs from its own wheel, because Debian's Python comes without it.
    venv.create(target, symlinks=True)
    pip = next(wheel for wheel in wheels if wheel.name.startswith("pip-")) / "pip"
    options = ["--isolated", "--disable-pip-version-check", "install", "--quiet", "--no-index", "--no-deps"]
    subprocess.run([target / "bin/python", "-I", pip, *options, *wheels], check=True)


def _stay_offline(target: Path, settings: dict[str, str]) -> None:
    """Python runs a .pth file's imports at every start, so these hold however the programs are launched."""
    defaults = {name: value.replace("{models}", str(target / BASE_MODELS)) for name, value in settings.items()}
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(target)}))
    lines = (f"import os; os.environ.setdefault({name!a}, {value!a})\n" for name, value in defaults.items())
    (packages / "xinglin-offline.pth").write_text("".join(lines), encoding="ascii")


def main() -> None:
    parser = argparse.ArgumentParser(description="Verify this bundle, and install Xinglin from it.")
    parser.add_argument("target", type=Path, help="a new folder for the program; the data is kept elsewhere")
    target = parser.parse_args().target.resolve()
    try:
        install(Path(__file__).resolve().parent, target)
    except (Refused, OSError) as error:
        sys.exit(str(error))
    except subprocess.CalledProcessError:
        sys.exit("pip failed, so nothing was installed.")
    print(f"Installed. Start it with: {target / 'bin/xinglin'} serve")


if __name__ == "__main__":
    main()
