from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from clinic.simplify.actions.passages import MAX_CHARACTERS
from clinic.simplify.models import MAX_PLAIN_LENGTH, MAX_TERM_LENGTH
from clinic.web.forms import IdField, SheetField
from ml.simplify.predictor import DEFAULT_LEVEL, LEVELS


class LevelForm(forms.Form):
    level = forms.ChoiceField(
        label=_("Reading level"), choices=[(name, _(title)) for name, title in LEVELS.items()], initial=DEFAULT_LEVEL
    )


class SourceForm(LevelForm):
    text = forms.CharField(
        label=_("Paste a passage, in Chinese or English"), required=False, widget=forms.Textarea(attrs={"rows": 13})
    )
    file = SheetField(
        label=_("Or upload a sheet"),
        required=False,
        help_text=_("One passage a row, under the header 原文 or text. A column 编号 or id is carried along."),
    )
    cleared = forms.BooleanField(label=_("This text and its corrections may be used to train models"), required=False)
    field_order = ["text", "file", "level"]

    def clean_text(self) -> str:
        return self.cleaned_data["text"].replace("\r\n", "\n")

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["text"]) == bool(self.cleaned_data["file"]):
            raise forms.ValidationError(_("Either paste a passage or choose a sheet."))


class SentencesField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[str]:
        texts = [" ".join(text.replace("\0", "").split()) for text in value or ()]
        if sum(map(len, texts)) > 3 * MAX_CHARACTERS:
            raise forms.ValidationError(_("The request is not valid."))
        return texts


class CheckForm(forms.Form):
    texts = SentencesField()
    number = forms.IntegerField(min_value=0)


class ApprovalForm(forms.Form):
    texts = SentencesField()
    seen = IdField(required=False)
    shown = IdField(required=False)
    acknowledged = forms.BooleanField(required=False)


class EntryForm(forms.Form):
    term = forms.CharField(label=_("Term or abbreviation"), max_length=MAX_TERM_LENGTH)
    plain = forms.CharField(
        label=_("Plain wording"),
        max_length=MAX_PLAIN_LENGTH,
        help_text=_(
            "It is used in text of its own language. A term with two meanings is pointed out, never explained."
        ),
    )
    replaces = forms.BooleanField(label=_("Replace the term, instead of explaining it in brackets"), required=False)


class GlossarySheetForm(forms.Form):
    file = SheetField(
        help_text=_(
            "Columns: 术语 (term), 解释 (plain) and optionally 替换 (replaces: 是 or yes). "
            "A term in the sheet loses its earlier entries in that language."
        )
    )
