import re

from django.conf import settings
from django.http import HttpResponse

from clinic.web.middleware import private_pages

HEADER = "Content-Security-Policy"


def test_pages_allow_nothing_inline_and_no_framing(client):
    policy = client.get("/sign-in/")[HEADER]
    assert "unsafe" not in policy
    assert {"default-src 'self'", "object-src 'none'", "frame-ancestors 'none'"} <= set(policy.split("; "))


def test_a_view_keeps_a_policy_of_its_own(rf):
    respond = private_pages(lambda request: HttpResponse(headers={HEADER: "default-src 'none'"}))
    assert respond(rf.get("/"))[HEADER] == "default-src 'none'"


def test_no_template_holds_what_the_policy_would_block():
    inline = re.compile(r"""\s(style|on[a-z]+)=["']|<style|<script(?![^>]*\ssrc=)""")
    templates = (settings.ASSETS_DIR / "templates").rglob("*.html")
    assert [str(template) for template in templates if inline.search(template.read_text())] == []
