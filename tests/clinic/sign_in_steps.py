from django.test import Client

from clinic.accounts.models import AuditEntry

GOOD = "Ward-7-night-shift"


def sign_in(username, password="x", path="/sign-in/"):
    """A new browser after its password, and the last page that it was led to."""
    client = Client()
    client.cookies["django_language"] = "en"
    return client, client.post(path, {"username": username, "password": password}, follow=True)


def is_in(client):
    return client.get("/account/").status_code == 200


def new_password(password=GOOD):
    return {"new_password1": password, "new_password2": password}


def logged(**filters):
    return list(AuditEntry.objects.filter(**filters).order_by("pk").values_list("action", flat=True))
