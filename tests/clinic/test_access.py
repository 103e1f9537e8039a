"""Every URL, with every role. A new URL fails here until it is listed."""

import pytest
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from clinic.accounts.roles import Role
from clinic.review.capabilities import CAPABILITIES

PUBLIC = {"accounts": "sign_in continue_sign_in session sign_out language first_admin", "home": "live ready metrics"}
OPEN_TO = {
    "researcher doctor expert admin": {
        "home": "home",
        "accounts": "account change_password add_second_factor remove_second_factor recovery_codes",
    },
    "researcher doctor admin": {
        "terms": "vocabularies new_vocabulary vocabulary new_label label import_sheet sheet withdraw_pairs interchange",
        "jobs": "list progress cancel retry",
        "staging": "paste sheets sample source columns record export set_cleared delete cohort",
        "cases": "corpora",
        "records": "share erasures erasure erase_within",
        "simplify": "sources source export delete passage write_again handout"
        " glossary new_entry import_glossary entry delete_entry",
        "replies": "triples new_triple import_triples triple switch remove_source",
    },
    "researcher admin": {
        "records": "uploads sample upload columns records export set_cleared delete",
        "cases": "sample corpus find_words train texts arrivals text export report delete",
        "scoring": "new new_from_sheet new_rubric rubric study edit open close delete export",
    },
    "researcher expert admin": {"scoring": "studies"},
    "doctor": {
        "terms": "queue step undo search coverage approve mapping",
        "staging": "queue step undo coverage confirmed",
        "cases": "words",
        "simplify": "queue check approve undo",
        "replies": "consultations import queue consultation drafts approve take_back message close erase export",
    },
    "expert": {"scoring": "resume rate answers"},
    "admin": {
        "home": "health",
        "accounts": "users new_user edit_user reset_password reset_second_factor unlock audit export_audit",
        "staging": "settings",
        "training": "tracks track retrain configure import_model endpoint losses roll_back set_threshold"
        " version compare download",
    },
}


def names(by_app):
    return {f"{app}:{name}" for app, listed in by_app.items() for name in listed.split()}


def every_url(resolver=None, namespace="", **arguments):
    for pattern in (resolver or get_resolver()).url_patterns:
        if isinstance(pattern, URLResolver):
            if pattern.namespace != "api":  # test_api_access.py walks those
                yield from every_url(pattern, pattern.namespace, **arguments)
        else:
            name = f"{namespace}:{pattern.name}"
            yield name, reverse(name, kwargs={key: arguments.get(key, 1) for key in pattern.pattern.converters})


def test_every_url_is_listed():
    assert {name for name, _ in every_url()} == names(PUBLIC).union(*map(names, OPEN_TO.values()))


def test_a_stranger_is_sent_to_sign_in():
    for name, url in every_url():
        if name not in names(PUBLIC):
            for response in (Client().get(url), Client().post(url)):
                assert response.get("Location") == f"/sign-in/?next={url}", name


@pytest.mark.parametrize("role", [*Role.values, None])
def test_a_role_opens_its_own_urls_and_no_others(role, make_user, visit, track):
    for name in CAPABILITIES.keys() - {"terms"}:
        CAPABILITIES[name].prepare()
    client = visit(make_user("walker", *filter(None, [role])))
    allowed = [by_app for roles, by_app in OPEN_TO.items() if role in roles.split() or len(roles.split()) == len(Role)]
    for name, url in every_url(track_id=track.pk, vocabulary_id=track.vocabulary_id):
        if name in set().union(*map(names, allowed)):
            assert client.get(url).status_code in (200, 302, 400, 404, 405, 409), name
        elif name not in names(PUBLIC):
            assert (client.get(url).status_code, client.post(url).status_code) == (403, 403), name


def test_a_view_that_nobody_marked_is_closed(admin, visit, monkeypatch):
    monkeypatch.setattr(get_resolver().url_patterns[0].url_patterns[0], "callback", lambda request: HttpResponse())
    assert visit(admin).get("/").status_code == 403
