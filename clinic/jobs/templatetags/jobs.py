from django import template
from django.utils.crypto import salted_hmac

from clinic.accounts.models import User
from clinic.jobs.models import Job

register = template.Library()


@register.simple_tag
def watching_key(job: Job, user: User) -> str:
    """Proves that a page showed her this job. A colleague may have started it, since equal requests share one."""
    return salted_hmac("watching a job", f"{job.pk}:{user.pk}", algorithm="sha256").hexdigest()
