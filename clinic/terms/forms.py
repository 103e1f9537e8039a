from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from clinic.review.models import Label, Vocabulary
from clinic.review.models.vocabularies import MAX_CODE_LENGTH, MAX_TERM_LENGTH
from clinic.terms.interchange import omop
from clinic.terms.interchange.actions import Format
from clinic.terms.models import SheetImport
from clinic.web.forms import IdField, IdsField, SheetField


class VocabularyForm(forms.Form):
    name = forms.CharField(label=_("Name of the vocabulary"), max_length=60)
    kind = forms.ChoiceField(
        label=_("What it holds"),
        choices=Vocabulary.Kind.choices,
        initial=Vocabulary.Kind.OTHER,
        help_text=_("The newest vocabulary of a kind is suggested for columns such as 症状, 证型 and 治法."),
    )
    file = SheetField(required=False, help_text=SheetImport.Holds.TERMS.label)


class SheetForm(forms.Form):
    holds = forms.ChoiceField(
        label=_("What it holds"),
        choices=SheetImport.Holds.choices,
        initial=SheetImport.Holds.TERMS,
        widget=forms.RadioSelect,
        help_text=_("Join several synonyms or standard terms with ##. Known pairs are used for training."),
    )
    file = SheetField()


class LabelForm(forms.Form):
    term = forms.CharField(
        label=_("Standard term"),
        max_length=MAX_TERM_LENGTH,
        help_text=_("Earlier decisions follow a renamed term. For a new meaning, retire it and add another."),
    )
    code = forms.CharField(label=_("Code"), max_length=MAX_CODE_LENGTH, required=False)
    synonyms = forms.CharField(
        label=_("Synonyms"),
        required=False,
        max_length=20_000,
        widget=forms.Textarea(attrs={"rows": 4}),
        help_text=_("One a line. A synonym is converted without review."),
    )
    status = forms.ChoiceField(label=_("Status"), choices=Label.Status.choices)

    def clean_synonyms(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, self.cleaned_data["synonyms"].splitlines()))))


def label_initial(fields: dict[str, Any]) -> dict[str, Any]:
    """A term's fields as `LabelForm` holds them."""
    return fields | {"synonyms": "\n".join(fields["synonyms"])}


class InterchangeForm(forms.Form):
    to = forms.ChoiceField(
        label=_("Format"), choices=Format.choices, initial=Format.FHIR.value, widget=forms.RadioSelect
    )
    system = forms.RegexField(
        r"^[a-z][a-z0-9+.-]*:[!-~]+$",
        label=_("FHIR: the URI of the code system (optional)"),
        max_length=300,
        required=False,
        strip=True,
        help_text=_("If the codes belong to one, such as http://hl7.org/fhir/sid/icd-10."),
    )
    omop_vocabulary = forms.RegexField(
        r"^[A-Za-z][ -~]*$",
        label=_("OMOP: the vocabulary_id of the codes (optional)"),
        max_length=omop.VOCABULARY_ID_LENGTH,
        required=False,
        strip=True,
        help_text=_("Only if every code is an OMOP concept_id. Otherwise the terms become local concepts."),
    )
    first_id = forms.IntegerField(
        label=_("OMOP: local concept ids start above"),
        min_value=omop.FIRST_LOCAL_ID,
        max_value=omop.MAX_INTEGER,
        initial=omop.FIRST_LOCAL_ID,
    )


class StepForm(forms.Form):
    """One step in the queue. `text` is the proposed term, the note on a wrong split, or the question."""

    action = forms.ChoiceField(choices=[(name, name) for name in ("save", "none", "propose", "split", "ask", "skip")])
    item = IdField()
    seen = IdField(required=False)
    shown = IdField(required=False)
    labels = IdsField()
    skipped = IdsField()
    text = forms.CharField(required=False, max_length=MAX_TERM_LENGTH)


class ShownItemForm(forms.Form):
    """One row of a page to approve."""

    seen = IdField(required=False)
    shown = IdField()


class ApprovalForm(forms.Form):
    listed = IdsField()
    approved = IdsField()
    skipped = IdsField()
