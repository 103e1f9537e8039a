from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from clinic.accounts.models import User
from clinic.review.models import ModelVersion
from clinic.scoring import access, rubrics
from clinic.scoring.actions import MAX_PAIRS, Design
from clinic.scoring.models import Choice, Rubric
from clinic.web.forms import SheetField

ORIGINALS = "originals"
MAX_COMMENT_LENGTH = 2000


class DesignForm(forms.Form):
    title = forms.CharField(label=_("Title"), max_length=100, help_text=_("Raters see the title and the question."))
    question = forms.CharField(label=_("Question"), max_length=300, initial=_("Which text is better?"))
    rubric = forms.ModelChoiceField(
        Rubric.objects.none(),
        label=_("Mode"),
        required=False,
        empty_label=_("Direct choice"),
        help_text=_("Raters choose left, tie or right, or tick the items of a rubric that each text covers."),
    )
    raters = forms.ModelMultipleChoiceField(
        User.objects.none(),
        label=_("Raters"),
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Users with the Expert role. Agreement needs at least two."),
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.fields["rubric"].queryset = rubrics.all_rubrics()  # type: ignore[attr-defined]
        self.fields["raters"].queryset = access.possible_raters()  # type: ignore[attr-defined]

    def design(self) -> Design:
        return Design(**{name: self.cleaned_data[name] for name in DesignForm.base_fields})


class SampleForm(DesignForm):
    size = forms.IntegerField(
        label=_("Number of pairs"),
        min_value=1,
        max_value=MAX_PAIRS,
        initial=50,
        help_text=_("Drawn at random. If there are fewer, all are used."),
    )


class ModelStudyForm(SampleForm):
    first = forms.ChoiceField(label=_("First source"), help_text=_("Wins and losses are counted for this source."))
    second = forms.ChoiceField(
        label=_("Second source"), help_text=_("The originals are confirmed texts that no version has learnt from.")
    )
    field_order = ["first", "second", "title", "question", "size"]

    def __init__(self, versions: QuerySet[ModelVersion], **options: Any) -> None:
        super().__init__(**options)
        self.versions = {str(version.pk): version for version in versions}
        choices = [(key, f"{version.track} {version}") for key, version in self.versions.items()]
        self.fields["first"].choices = choices  # type: ignore[attr-defined]
        self.fields["second"].choices = [(ORIGINALS, _("Originals")), *choices]  # type: ignore[attr-defined]

    def sources(self) -> dict[str, Any]:
        return {side: self.versions.get(self.cleaned_data[side]) for side in ("first", "second")}


class SheetStudyForm(SampleForm):
    file = SheetField(
        help_text=_("A row for each pair, under the headers Text A and Text B. Raters also see a column headed Input.")
    )
    first_column = forms.CharField(
        label=_("Where Text A comes from"),
        max_length=60,
        required=False,
        help_text=_("Wins and losses are counted for this source."),
    )
    second_column = forms.CharField(label=_("Where Text B comes from"), max_length=60, required=False)
    field_order = ["file", "size", "first_column", "second_column"]

    def sources(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in ("file", "first_column", "second_column")}


class RubricForm(forms.Form):
    name = forms.CharField(label=_("Rubric name"), max_length=100)
    items = forms.CharField(
        label=_("Items"),
        max_length=10_000,
        widget=forms.Textarea({"rows": 14}),
        help_text=_("One item a line: its name, a space, and its points. You can paste two columns from Excel."),
    )


class TicksField(forms.TypedMultipleChoiceField):
    def __init__(self) -> None:
        super().__init__(choices=[(index, index) for index in range(rubrics.MAX_ITEMS)], coerce=int, required=False)


class RatingForm(forms.Form):
    """`choice` is the button that was pressed: an answer, the rubric's totals, or a move to another page."""

    MOVES = ("previous", "next", "answers")

    choice = forms.ChoiceField(choices=[(value, value) for value in (*Choice.values, "totals", *MOVES)])
    left_ticks = TicksField()
    right_ticks = TicksField()
    left_unsafe = forms.BooleanField(required=False)
    right_unsafe = forms.BooleanField(required=False)
    # Browsers count a line break as one character, and send it as two.
    comment = forms.CharField(required=False, max_length=2 * MAX_COMMENT_LENGTH)
