"""What leaves the application: a patient's handout, and a sheet's export. Both say that a machine helped."""

from collections.abc import Iterator

from django.utils import translation
from django.utils.translation import gettext as _

from clinic.accounts.models import User
from clinic.review.models import Decision, Item, State
from clinic.simplify import drafts
from clinic.simplify.models import Passage, Source, TypedText
from clinic.spreadsheets.writer import Table
from clinic.web.tags import when
from ml.simplify.predictor import assemble
from ml.simplify.sentences import is_chinese, unmask


def approval(item: Item) -> Decision | None:
    return item.decision if item.state == State.CONFIRMED else None


def label(item: Item) -> str:
    if decision := approval(item):
        values = {"who": decision.user, "time": when(decision.created)}
        return _("Machine-assisted text, checked and approved by %(who)s on %(time)s.") % values
    return _("Machine-written draft. No doctor has approved it.")


def in_language_of(item: Item) -> translation.override:
    return translation.override("zh-hans" if is_chinese(item.text) else "en")


def texts(passage: Passage, reader: User) -> tuple[str, str]:
    """The original and the plain version. Identifiers come back only for the source's readers, or their typist."""
    item, source = passage.item, passage.source
    unmasked = reader.pk == source.owner_id or source.opens_for(reader)
    rows, decision = drafts.current_rows(item), approval(item)
    wordings = [row["text"] for row in rows]
    if decision and (unmasked or reader.pk == decision.user_id):
        typed = TypedText.objects.filter(answer=decision.answer_id).first()
        wordings = typed.sentences if typed else wordings
    shown, end = [], 0
    for row, wording in zip(rows, wordings, strict=True):
        start = end + len(row["before"])
        end = start + len(row["source"])
        restored = unmask(passage.original[start:end], row["source"], wording) if unmasked else None
        shown.append(row | {"text": restored or wording})
    return passage.original if unmasked else item.text, assemble(shown)["text"]


def export_table(source: Source) -> Table:
    header = [_("Row"), _("Reference"), _("Original"), _("Plain version"), _("Status"), _("Warnings")]
    return Table(_("Plain language"), header, _export_rows(source))


def _export_rows(source: Source) -> Iterator[list[str | int | None]]:
    passages = source.passages.select_related("item__suggestion", "item__decision__answer", "item__decision__user")
    for passage in passages.order_by("pk").iterator(chunk_size=200):
        if not (answer := passage.item.current_answer):
            yield [passage.row, passage.reference, passage.original, "", _("Being written")]
            continue
        warnings = " ".join(_(reason) for reason in answer.output.get("reasons", []))
        yield [passage.row, passage.reference, *texts(passage, source.owner), label(passage.item), warnings]
