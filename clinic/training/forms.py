from django import forms
from django.utils.translation import gettext_lazy as _


class SettingsForm(forms.Form):
    double_review = forms.BooleanField(
        label=_("Double review"),
        required=False,
        help_text=_("Two doctors decide each item blind, and a third settles a disagreement."),
    )
    retrain_after = forms.IntegerField(
        label=_("Retrain after this many new decisions"), required=False, min_value=1, max_value=10**6
    )
    retrain_nightly = forms.BooleanField(
        label=_("Retrain nightly if there are new decisions"),
        required=False,
        help_text=_("A new version never goes live until an administrator promotes it."),
    )


class ArchiveForm(forms.Form):
    archive = forms.FileField(label=_("Model archive"), widget=forms.FileInput(attrs={"accept": ".zip"}))


class EndpointForm(forms.Form):
    # Django's URL field refuses the one-word host names that intranets use.
    url = forms.RegexField(
        r"^https?://[^\s/@?#]+[^\s?#]*$",
        label=_("Address"),
        max_length=300,
        help_text=_("An OpenAI-compatible server inside the hospital, such as http://llm:8000/v1"),
    )
    model = forms.CharField(label=_("Model name"), max_length=200)
    key = forms.CharField(
        label=_("API key, if it needs one"), max_length=500, required=False, widget=forms.PasswordInput
    )


class PromotionForm(forms.Form):
    reason = forms.CharField(label=_("Reason"), required=False, max_length=2000)


class ThresholdForm(forms.Form):
    threshold = forms.FloatField(required=False)
