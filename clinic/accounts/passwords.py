import unicodedata

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

# Unicode's capitals, small letters, digits, and letters without case. Anything else is a symbol.
KINDS = ("Lu", "Ll", "Nd", "Lo")


class VarietyValidator:
    def validate(self, password: str, user: object = None) -> None:
        if len({kind if kind in KINDS else "symbol" for kind in map(unicodedata.category, password)}) < 3:
            raise ValidationError(self.get_help_text(), code="password_too_plain")

    def get_help_text(self) -> str:
        return _("Use at least three of: capital letters, small letters, digits, symbols, Chinese characters.")
