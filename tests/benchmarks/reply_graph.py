"""Importing a million triples into a fresh installation, and looking things up in them.

python -m tests.benchmarks.reply_graph [DATA]

The triples are the public graph's, repeated under new names for its diseases, so that common symptoms are shared by
thousands of diseases.
"""

import os
import resource
import sys
import tempfile
import time
from itertools import count, islice
from pathlib import Path

from tests.installation import Installation

TRIPLES = 1_000_000
CONSULTATION = "发烧三天，咳嗽，恶心，肚子痛，浑身没力气，有点拉肚子，没有呼吸困难，担心是肺炎。"


def timed(name, work):
    started = time.process_time()
    work()
    print(f"{name}: {time.process_time() - started:.3f} CPU seconds", flush=True)


def main(data, scratch):
    Installation(scratch).attach()
    from django.core.files.base import ContentFile
    from django.core.management import call_command

    from clinic.accounts.actions import system_user
    from clinic.home.installation import prepare_data_folder
    from clinic.jobs.models import Job
    from clinic.jobs.work import run_here
    from clinic.replies.actions import knowledge
    from clinic.replies.actions.consultations import Prepared
    from clinic.replies.graph import search
    from clinic.replies.models import GraphTriple
    from ml.replies.dialogue import parse_transcript

    prepare_data_folder()
    call_command("migrate", verbosity=0, skip_checks=True)
    knowledge.prepare()
    run_here(Job.objects.all())
    timed("lookup in the starter", lambda: Prepared.of(parse_transcript(CONSULTATION)))
    header, *rows = (data / "replies/knowledge.tsv").read_text().splitlines()
    copies = (row.replace("\t", f"{copy or ''}\t", 1) for copy in count() for row in rows)
    file = ContentFile(os.linesep.join([header, *islice(copies, TRIPLES)]).encode(), name="graph.tsv")
    knowledge.import_triples(actor=system_user(), file=file)
    timed("import", lambda: run_here(Job.objects.all()))
    print(GraphTriple.objects.count(), "triples;", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024, "MB")
    timed("lookup", lambda: Prepared.of(parse_transcript(CONSULTATION)))
    longest = "".join(row.split("\t")[2] + "，" for row in rows[::40])[:19_999]
    timed("lookup for 20,000 characters", lambda: Prepared.of(parse_transcript(longest)))
    for query in ("腹痛", "支气", "没有这个名字"):
        timed(f"search {query}", lambda query=query: list(search(GraphTriple.objects.order_by("pk"), query)[:51]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1] if sys.argv[1:] else "../shared/data"), folder)
