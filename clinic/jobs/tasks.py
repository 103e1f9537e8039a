"""The only Celery task."""

from clinic.celery import app
from clinic.jobs import work


@app.task(name="run_job")
def run_job(job_id: int) -> None:
    work.run(job_id)
