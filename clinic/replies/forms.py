from django import forms
from django.utils.translation import gettext_lazy as _

from clinic.replies.models import MAX_REFERENCE_LENGTH
from clinic.web.forms import IdField, SheetField
from ml import tables
from ml.replies import dialogue, knowledge

MAX_REPLY_LENGTH = 4000
ACTIONS = {
    dialogue.ASK: _("Ask about symptoms"),
    dialogue.DIAGNOSE: _("Diagnose or advise"),
    dialogue.MEDICATE: _("Medication"),
    dialogue.CHAT: _("Small talk"),
}
RELATIONS = {
    knowledge.SYMPTOM: _("symptom"),
    knowledge.CHECK: _("examination"),
    knowledge.DRUG: _("drug"),
    knowledge.COMPLICATION: _("complication"),
    knowledge.DEPARTMENT: _("department"),
    knowledge.ALIAS: _("alias"),
}
OWN_PURPOSE = _("Training is a purpose of its own. Tick this only if the data may be used for it.")


class PasteForm(forms.Form):
    text = forms.CharField(
        label=_("New consultation"),
        widget=forms.Textarea(attrs={"rows": 9, "data-key": "KeyP", "data-keep": "consultation"}),
        help_text=_("Paste the patient's message, or a conversation whose turns start with 患者： and 医生：."),
    )
    reference = forms.CharField(
        label=_("Consultation number (optional)"), max_length=MAX_REFERENCE_LENGTH, required=False
    )
    cleared = forms.BooleanField(
        label=_("Approved replies may be used to train models"), required=False, help_text=OWN_PURPOSE
    )


class ImportForm(forms.Form):
    file = SheetField(
        help_text=_(
            "A sheet with the columns 编号, 角色 and 内容, a turn in each row; or with a whole conversation in each "
            "cell of 内容; or a .jsonl file of turns. Consultations that end with the patient join the queue."
        ),
        widget=forms.FileInput(attrs={"accept": ",".join([*tables.SUFFIXES, ".jsonl"])}),
    )
    cleared = forms.BooleanField(
        label=_("The doctors' replies in this file, and those approved later, may be used to train models"),
        required=False,
        help_text=OWN_PURPOSE,
    )


class ShownForm(forms.Form):
    """Names the turn that the page showed, so that nothing is done to a later one."""

    item_id = IdField()


class MessageForm(ShownForm):
    text = forms.CharField(required=False)


class CloseForm(ShownForm):
    closed = forms.BooleanField(required=False)


class ReplyForm(ShownForm):
    seen = IdField(required=False)
    shown = IdField(required=False)
    text = forms.CharField(required=False, max_length=MAX_REPLY_LENGTH * 2)
    act = forms.ChoiceField(choices=ACTIONS.items(), required=False)


class TripleForm(forms.Form):
    head = forms.CharField(
        label=_("Head"), max_length=knowledge.MAX_FIELD_LENGTH, help_text=_("A disease, or a standard name.")
    )
    relation = forms.CharField(
        label=_("Relation"),
        max_length=knowledge.MAX_FIELD_LENGTH,
        help_text=_("Drafts use 症状 (symptom), 检查 (check), 科室 (department) and 别名 (alias)."),
    )
    tail = forms.CharField(label=_("Tail"), max_length=knowledge.MAX_FIELD_LENGTH)


class TriplesFileForm(forms.Form):
    file = SheetField(
        help_text=_(
            "Columns 头实体, 关系 and 尾实体 (head, relation, tail), or 名称 and 别名 (name, alias). "
            "Triples that are already here, disabled ones too, stay as they are."
        )
    )
