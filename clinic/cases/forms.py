from django import forms
from django.utils.translation import gettext_lazy as _

from clinic.review.models import Label
from clinic.web.forms import IdField, SheetField
from ml.cases.corpus import MAX_CHARACTERS, MAX_TOPIC

MAX_TEXTS = 5000


class DescriptionsForm(forms.Form):
    file = SheetField(help_text=_("A column headed text (描述), and optionally one headed topic (主题)."))
    dictionary = SheetField(label=_("Dictionary (optional)"), required=False, help_text=_("One word a row."))
    cleared = forms.BooleanField(label=_("These descriptions may be used to train a model"))


class CorpusForm(DescriptionsForm):
    name = forms.CharField(label=_("Name of the corpus"), max_length=60)
    field_order = ["name"]


class OrderForm(forms.Form):
    topic = forms.CharField(
        label=_("Topic"), max_length=MAX_TOPIC, required=False, widget=forms.TextInput(attrs={"list": "topics"})
    )
    opening = forms.CharField(label=_("Opening words"), max_length=100, required=False)
    count = forms.IntegerField(label=_("How many"), min_value=1, max_value=MAX_TEXTS, initial=10)


class TextForm(forms.Form):
    text = forms.CharField(max_length=MAX_CHARACTERS, required=False)
    seen = IdField(required=False)


class WordForm(forms.Form):
    label = IdField()
    seen = forms.ChoiceField(choices=Label.Status.choices)
    status = forms.ChoiceField(choices=Label.Status.choices)
