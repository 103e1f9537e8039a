"""Text meant for people. It is written in English here, and the web application translates it."""


def gettext_noop(message: str) -> str:
    """Mark a literal for the translation catalogue."""
    return message


class InputError(Exception):
    """Something that the user can put right.

    The template is a marked literal with `%(name)s` fields, so that it can be stored and shown later in either
    language. Values name places (a row, a column, a limit) and never quote patient text.
    """

    def __init__(self, template: str, **values: str | int | float) -> None:
        super().__init__(template % values)
        self.template = template
        self.values = values
