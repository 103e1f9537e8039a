from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.core.exceptions import BadRequest
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.functional import lazy
from django.utils.translation import gettext_lazy as _

from clinic.errors import translate
from ml import tables
from ml.formats import limits
from ml.messages import InputError


class Renderer(TemplatesSetting):
    form_template_name = "form_fields.html"


def too_large(limit: int) -> str:
    return translate(limits.too_large(limit))


class SheetField(forms.FileField):
    def __init__(self, **options: Any) -> None:
        limit = {"data-max-bytes": tables.MAX_FILE_BYTES, "data-too-large": lazy(too_large, str)(tables.MAX_FILE_BYTES)}
        widget = forms.FileInput(attrs={"accept": ",".join(sorted(tables.SUFFIXES)), **limit})
        super().__init__(**{"label": _("File"), "widget": widget, "max_length": 255, **options})


class IdField(forms.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=2**62, **options)


class IdsField(forms.TypedMultipleChoiceField):
    """Any number of ids under one name."""

    def __init__(self) -> None:
        super().__init__(coerce=IdField().clean, required=False)

    def valid_value(self, value: Any) -> bool:
        return True


def bind[F: forms.BaseForm](form_class: type[F], request: HttpRequest, **options: Any) -> F:
    """The form with what was posted, or blank on a GET."""
    if request.method == "POST":
        options |= {"data": request.POST, "files": request.FILES}
    return form_class(**options)


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """The values of a form that our own page filled in, so that a fault in it is not the user's to mend."""
    if not form.is_valid():
        raise BadRequest
    return form.cleaned_data


@contextmanager
def refusals_on(form: forms.BaseForm) -> Iterator[None]:
    """Show an action's refusal on the form, keeping what the user typed."""
    try:
        yield
    except InputError as error:
        form.add_error(None, translate(error))


def form_page(request: HttpRequest, form: forms.BaseForm, template: str = "form.html", **context: Any) -> HttpResponse:
    """`form.html` takes `title`, and optionally `intro` and `button`."""
    return render(request, template, {"form": form, **context}, status=422 if form.errors else 200)
