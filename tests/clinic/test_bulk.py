import pytest
from django.db import DataError, IntegrityError, connection, transaction

from clinic.bulk import Among, create_rows, delete_rows, json_text, update_rows
from clinic.review.models import Answer, AnswerLabel, Item, Track, Vocabulary
from clinic.staging.models import Entry, Source

AWKWARD = ["", "NULL", "null", "007", '"引号"', "it's", "a\\b", "{1,2}", "%s", "行\n行", "𠮷", " x "]


@pytest.fixture
def make_items():
    track = Track.objects.create(capability="staging")

    def make(keys):
        rows = ((track.pk, key, key, json_text({"was": key} if key else None), True, False) for key in keys)
        return create_rows(Item, ["track_id", "key", "text", "extra", "held_out", "spot_check"], rows)

    return make


def test_text_is_stored_found_and_changed_as_it_is(make_items):
    ids = make_items(AWKWARD)
    for pk, key in zip(ids, AWKWARD, strict=True):
        item = Item.objects.get(Among("key", [key, "7"]))
        assert (item.pk, item.text, item.extra) == (pk, key, {"was": key} if key else None)

    update_rows(Item, ["text", "cleared"], ((text, True, pk) for text, pk in zip(AWKWARD[::-1], ids, strict=True)))
    assert list(Item.objects.filter(cleared=True).order_by("-pk").values_list("text", flat=True)) == AWKWARD


def test_among_takes_no_values_and_more_than_a_statement_has_parameters(make_items):
    _first, second = make_items(["一", "二"])
    assert not Item.objects.filter(Among("pk", [])).exists()
    assert Item.objects.get(Among("pk", range(second, second + 300_000))).key == "二"


def test_a_long_key_is_never_cut_short(make_items):
    if connection.vendor == "postgresql":
        with pytest.raises(DataError):
            make_items(["长" * 201])
    else:
        assert Item.objects.get(pk=make_items(["长" * 201])[0]).key == "长" * 201


def test_deleting_cascades_and_leaves_other_rows(make_items):
    gone, kept = make_items(["一", "二"])
    label = Vocabulary.objects.create(name="症状").labels.create(term="咳嗽")
    for pk in gone, kept:
        answer = Answer.objects.create(item_id=pk, output={})
        answer.links.create(label=label)
        Item.objects.filter(pk=pk).update(suggestion=answer)

    delete_rows(Item.objects.filter(pk=gone))

    connection.check_constraints()
    assert [Item.objects.get().pk, Answer.objects.get().item_id, AnswerLabel.objects.get().answer.item_id] == [kept] * 3


def test_a_row_that_is_still_referred_to_cannot_be_deleted(make_items, make_user):
    source = Source.objects.create(owner=make_user("owner", "researcher"), cleared=False)
    Entry.objects.create(source=source, row=1, item_id=make_items(["一"])[0])
    with pytest.raises(IntegrityError), transaction.atomic():
        delete_rows(Item.objects.all())
        connection.check_constraints()
    assert Item.objects.exists()
