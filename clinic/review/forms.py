from django import forms


class UndoForm(forms.Form):
    batch = forms.UUIDField()
