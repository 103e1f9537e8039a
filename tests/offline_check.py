"""`make check-offline`: make a bundle, then install and use it in a network namespace that has only loopback.

It needs `unshare` and `ip`, root or user namespaces, and about 6 GB in the temporary folder.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.installation import Installation
from tests.main_job import check_main_job
from tests.web_user import WebUser

# An attempt to reach out would fail here in any case. This also shows that none is made.
LOAD_BASE_MODELS = """
import os, sys
attempts = []
sys.addaudithook(lambda event, details: event in ("socket.connect", "socket.getaddrinfo") and attempts.append(details))
from transformers import AutoModelForSeq2SeqLM
from ml.cases.network import base_name
from ml.messages import InputError
from ml.neural.pretrained import bert_name, load_model, load_tokenizer
from ml.segmentation import load_segmenter

for name in {bert_name(), base_name()}:
    tokens = load_tokenizer(name)("咳嗽三天", return_tensors="pt")
    print("BERT:", tuple(load_model(name)(**tokens).last_hidden_state.shape))
tokenizer, t5 = load_tokenizer(os.environ["XINGLIN_T5"]), load_model(os.environ["XINGLIN_T5"], AutoModelForSeq2SeqLM)
written = t5.generate(**tokenizer("translate English to German: Good morning", return_tensors="pt"), max_new_tokens=8)
print("T5:", tokenizer.decode(written[0], skip_special_tokens=True))
print("pkuseg:", load_segmenter().cut("患者最近咳嗽明显加重"))
try:
    load_tokenizer("google-bert/bert-base-cased")
except InputError:
    print("A model that is not bundled is refused")
assert not attempts, attempts
"""


def isolated(bundle, folder):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    routes = json.loads(subprocess.check_output(["ip", "-json", "route", "show", "table", "all"]))
    assert {route["dev"] for route in routes} == {"lo"}
    subprocess.run(["sha256sum", "--check", f"{bundle.name}.sha256"], cwd=bundle.parent, check=True)
    subprocess.run(["tar", "-xf", bundle], cwd=folder, check=True)
    python, target = Path(sys.executable).resolve(), folder / "xinglin"
    subprocess.run([python, folder / bundle.stem / "install.py", target], check=True)
    subprocess.run([target / "bin/python", "-m", "pip", "check"], cwd=folder, check=True)
    with Installation(folder, [str(target / "bin/xinglin")]) as site:
        site.add_users(owner=["researcher"])
        check_main_job(WebUser(site.url, "owner"))
    print("The main job ran, from upload to download", flush=True)
    subprocess.run([target / "bin/python", "-c", LOAD_BASE_MODELS], cwd=folder, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundle", type=Path, help="try this one, which must hold all the base models")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside:
        return isolated(arguments.bundle, arguments.inside)
    with tempfile.TemporaryDirectory(prefix="xinglin-offline-") as folder:
        bundle = (arguments.bundle or Path(folder) / "bundle.tar").resolve()
        if not arguments.bundle:
            subprocess.run([sys.executable, "-m", "offline.bundle", "--out", bundle], check=True)
        # A new home and no settings, so that nothing comes from this computer's caches.
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "LANG": "C.UTF-8", "OMP_NUM_THREADS": "1"}
        unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
        again = [sys.executable, "-m", "tests.offline_check", "--bundle", bundle, "--inside", folder]
        subprocess.run([*unshare, *again], env=environment, check=True)


if __name__ == "__main__":
    main()
