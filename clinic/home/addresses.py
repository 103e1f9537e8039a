"""The links that the commands print."""

from django.conf import settings
from django.urls import reverse

from clinic.accounts.actions import first_admin_token


def site_address(port: int, listening_on: str = "127.0.0.1") -> str:
    host = next(iter(settings.PUBLIC_HOSTS), "localhost" if settings.HTTPS == "on" else listening_on)
    if settings.HTTPS == "proxy":
        return f"https://{host}"
    return f"{'https' if settings.HTTPS == 'on' else 'http'}://{host}:{port}"


def invitation(address: str) -> str | None:
    """There is none once an account exists."""
    if token := first_admin_token():
        link = address + reverse("accounts:first_admin", args=[token])
        return f"创建管理员（一次性链接） Create the administrator (one-time link): {link}"
    return None
