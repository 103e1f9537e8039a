"""Every operation, with every role and with no token. A new one fails here until it is listed."""

import base64
import re
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import get_resolver, reverse
from django.utils import timezone
from knox.models import AuthToken

from clinic.accounts.actions import set_password, update_user
from clinic.accounts.models import AuditEntry
from clinic.accounts.roles import Role
from clinic.api.models import Token
from clinic.api.v1 import account, urls
from clinic.review.models import Track
from tests.clinic.api_steps import Caller, caller, ok, refused, working  # noqa: F401

PAGES = {"tokens", "revoke_token", "docs"}
OPEN_TO = {
    "researcher doctor expert admin none": "me schema",
    "researcher doctor admin": """
        sharing share erasures find_patient erasure erase_patient jobs job job_when_done cancel_job retry_job
        vocabularies create_vocabulary terms create_term change_term upload_sheet sheet apply_sheet withdraw_pairs
        export_mappings
        stage_record staging_sources stage_sheet staging_source delete_staging_source import_staging_sheet
        clear_staging_source staged_records staged_record export_stages last_stages_export cohort
        simplify_passage passage write_again handout passage_sources simplify_sheet passage_source delete_passages
        sheet_passages export_passages glossary create_entry change_entry delete_entry import_glossary
        triples create_triple switch_triple graph_sources import_triples remove_triples""",
    "researcher admin": """
        convert conversion uploads create_upload upload delete_upload import_upload clear_upload records export
        last_export
        corpora create_corpus corpus add_descriptions find_words train_first_model order_texts order synthetic_texts
        accept_text discard_text export_texts delete_corpus score_version version_score
        studies create_model_study create_sheet_study study_choices create_rubric study redesign_study delete_study
        open_study close_study export_study""",
    "doctor": """
        queue next_term step decide undo mapping coverage next_stage stage_step undo_stage confirmed_stages
        corpora_with_new_words new_words decide_word next_passage approve_passage undo_approval
        consultations open_consultation consultation erase_consultation add_message approve_reply take_back_reply
        close_consultation next_consultation import_consultations export_replies""",
    "expert": "assignments own_answers pair rate",
    "admin": """
        staging_settings configure_staging tracks configure_track retrain versions import_model training_run
        download_model compare comparison promote roll_back set_threshold""",
}


def every_operation():
    for pattern in urls.urlpatterns:
        ids = {name: {"table": "long", "kind": "records"}.get(name, 999) for name in pattern.pattern.converters}
        for method in ("get", "post", "put", "patch", "delete"):
            if handler := getattr(pattern.callback.cls, method, None):
                yield handler.__name__, method, reverse(f"api:{pattern.name}", kwargs=ids)


def test_every_address_and_operation_is_listed():
    listed = [name for names in OPEN_TO.values() for name in names.split()]
    assert sorted(name for name, *_ in every_operation()) == sorted(listed)
    named = {name for name in get_resolver().namespace_dict["api"][1].reverse_dict if isinstance(name, str)}
    assert named - set(listed) == PAGES | {"nothing_here"}


def test_no_operation_takes_a_stranger_a_session_or_a_password(make_user, visit):
    everything = make_user("everything", *Role.values)
    password = Client(headers={"Authorization": f"Basic {base64.b64encode(b'everything:x').decode()}"})
    for client in (Client(), visit(everything), password):
        for name, method, url in every_operation():
            response = getattr(client, method)(url)
            assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer"), name


@pytest.mark.parametrize("role", [*Role.values, "none"])
def test_a_role_opens_its_own_operations_and_no_others(role, make_user):
    Track.objects.bulk_create(Track(capability=name) for name in ("simplify", "replies"))
    client = caller(make_user("walker", *{role} & set(Role.values)))
    allowed = {name for roles, names in OPEN_TO.items() if role in roles.split() for name in names.split()}
    for name, method, url in every_operation():
        status = getattr(client, method)(url).status_code
        assert status in ((200, 404, 422) if name in allowed else (403,)), name
        assert method != "get" or client.head(url).status_code == status, name


def test_an_operation_that_names_no_role_is_closed(admin, monkeypatch):
    monkeypatch.delattr(account.me, "open_to")
    refused(caller(admin).get("me/"), 403)


def test_a_token_opens_no_page(admin):
    client = caller(admin)
    for url in ("/api/tokens/", "/api/docs/", "/api/tokens/1/revoke/"):
        assert client.get(url)["Location"] == client.post(url)["Location"] == f"/sign-in/?next={url}"


def test_a_token_is_shown_once_stored_as_a_hash_and_revoked_by_its_owner(expert, admin, visit):
    page = visit(expert)
    (secret,) = re.findall(r"xinglin_\w{64}", page.post("/api/tokens/", {"name": "<b>HIS", "days": 30}).text)
    client = Caller(headers={"Authorization": f"Bearer {secret}"})
    assert ok(client.get("me/"))["roles"] == ["expert"]
    listed = page.get("/api/tokens/").text
    assert "&lt;b&gt;HIS" in listed
    assert secret not in listed + str([*AuthToken.objects.values(), *AuditEntry.objects.values()])
    revoke = f"/api/tokens/{Token.objects.get().pk}/revoke/"
    assert visit(admin).post(revoke).status_code == 404
    page.post(revoke)
    refused(client.get("me/"), 401)
    assert AuditEntry.objects.filter(actor=expert, action__in=["create_token", "revoke_token"]).count() == 2
    assert page.post("/api/tokens/", {"name": "for ever", "days": 366}).status_code == 422


@pytest.mark.parametrize("event", ["expired", "disabled", "new password", "second factor required"])
def test_a_token_stops(event, researcher, admin, settings):
    client = caller(researcher)
    ok(client.get("me/"))
    if event == "expired":
        AuthToken.objects.update(expiry=timezone.now() - timedelta(seconds=1))
    elif event == "disabled":
        update_user(actor=admin, user=researcher, name="", roles=researcher.roles, is_active=False)
    elif event == "new password":
        set_password(actor=admin, user=researcher, password="another")
    else:
        settings.SECOND_FACTOR = "everyone"
    refused(client.get("me/"), 401)


def test_a_token_follows_its_owners_roles(researcher, admin):
    client = caller(researcher)
    ok(client.get("uploads/"))
    update_user(actor=admin, user=researcher, name="", roles=["expert"], is_active=True)
    refused(client.get("uploads/"), 403)


def test_a_malformed_or_altered_token_is_refused(admin):
    secret = caller(admin).token
    for header in ("Bearer", "Bearer a b", "Bearer \x00", "Bearer \xff\xfe", f"Bearer {secret[:-1]}x"):
        refused(Caller().get("me/", HTTP_AUTHORIZATION=header), 401)


def test_each_user_is_throttled_on_her_own(researcher, admin, settings):
    settings.API_REQUESTS_A_MINUTE = 3
    hers = caller(researcher)
    assert [hers.get("me/").status_code for _ in range(3)] == [200] * 3
    response = caller(researcher).get("me/")
    refused(response, 429)
    assert 0 < int(response["Retry-After"]) <= 60
    ok(caller(admin).get("me/"))
