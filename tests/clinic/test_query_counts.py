"""A page's number of queries does not depend on how much it shows."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests import made_up
from tests.clinic.steps import answer, import_records


def test_pages_make_no_more_queries_for_many_records_than_for_few(make_user, visit, track):
    user = make_user("everyone", "admin", "doctor", "expert")
    client, queue, counts = visit(user), f"/review/{track.pk}/", []
    client.get("/")
    for size in (4, 60):
        wordings = list(made_up.unseen_wordings(size, seed=size))
        upload = import_records(user, *(f"{wording}，头疼加重{n}，发烧" for n, wording in enumerate(wordings)))
        for number in range(size // 4):
            answer(user, track, f"头疼加重{size - 1 - number}", "头痛")
        pages = ["/", "/uploads/", "/vocabularies/", "/models/", f"/models/{track.pk}/", "/jobs/", "/audit/"]
        pages += [f"/uploads/{upload.pk}/{rest}" for rest in ("", "records/", "records/?q=发热")]
        pages += [queue + rest for rest in ("", "page/", "mapping/", "coverage/")]
        counts.append({page.replace(f"/uploads/{upload.pk}/", "upload/"): queries(client, page) for page in pages})
    assert [page for page in counts[0] if counts[1][page] > counts[0][page]] == []


def queries(client, page):
    client.get(page)
    with CaptureQueriesContext(connection) as made:
        assert client.get(page).status_code == 200
    return len(made)
