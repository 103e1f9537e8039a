from django import template

from ml.identifiers import mask

register = template.Library()


@register.filter
def masked(wording: str) -> str:
    """A cell may hold a name or a number, which then becomes a wording like any other."""
    return mask(wording)
