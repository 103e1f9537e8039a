from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from clinic.records.holdings import possible_readers
from clinic.records.layouts import Column, Layout, column_titles, term_vocabularies
from clinic.records.models import Holding, Splitting
from clinic.web.forms import SheetField

NARRATIVE = "narrative"


class UploadForm(forms.Form):
    file = SheetField()
    cleared = forms.BooleanField(
        label=_("Decisions on this file's terms may be used to train models"),
        required=False,
        help_text=_("Training is a purpose of its own. Tick this only if the data may be used for it."),
    )


class ShareForm(forms.Form):
    def __init__(self, *, holding: Holding, **options: Any) -> None:
        super().__init__(**options)
        self.fields["users"] = forms.ModelMultipleChoiceField(
            possible_readers(holding),
            label=_("Shared with"),
            initial=holding.shared_with.all(),
            required=False,
            widget=forms.CheckboxSelectMultiple,
        )


class LayoutForm(forms.Form):
    """What each column of one sheet holds. It starts from a guess."""

    def __init__(self, *, guess: Layout, rows: Sequence[Sequence[str]], **options: Any) -> None:
        super().__init__(**options)
        self.guess = guess
        self.titles = column_titles(rows, guess.header_row)
        self.fields["id_column"] = forms.TypedChoiceField(
            label=_("Record id"),
            choices=[("", _("Row number only")), *enumerate(self.titles)],
            coerce=int,
            empty_value=None,
            required=False,
            initial=guess.id_column,
        )
        vocabularies = [(vocabulary.track.pk, vocabulary.name) for vocabulary in term_vocabularies()]
        narrative = [(NARRATIVE, Splitting.NARRATIVE.label)] if guess.narrative_tracks else []
        splittings = [(splitting.value, splitting.label) for splitting in (Splitting.LIST, Splitting.WHOLE)]
        guessed = {column.index: column for column in guess.columns}
        for index, title in enumerate(self.titles):
            column = guessed.get(index)
            self.fields[f"holds_{index}"] = forms.ChoiceField(
                choices=[("", _("Leave as it is")), *vocabularies, *narrative],
                required=False,
                initial=column and column.track,
                widget=forms.Select(attrs={"aria-label": title}),
            )
            self.fields[f"splitting_{index}"] = forms.ChoiceField(
                choices=splittings,
                required=False,
                initial=column and column.splitting,
                widget=forms.Select(attrs={"aria-label": _("How cells split")}),
            )

    def layout(self) -> Layout:
        if not self.is_valid():
            return self.guess
        values, columns = self.cleaned_data, []
        for index, title in enumerate(self.titles):
            holds = values[f"holds_{index}"]
            if holds == NARRATIVE:
                columns.append(Column(index, title, Splitting.NARRATIVE))
            elif holds:
                columns.append(Column(index, title, values[f"splitting_{index}"] or Splitting.LIST, int(holds)))
        guess = self.guess
        return Layout(guess.sheet, guess.header_row, values["id_column"], columns, guess.narrative_tracks)
