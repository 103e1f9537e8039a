from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from clinic.review.capabilities import Capability, register


class TermsConfig(AppConfig):
    name = "clinic.terms"

    def ready(self) -> None:
        from clinic.terms.actions import load_starter_vocabularies

        register(
            Capability(
                name="terms",
                title=_("Term conversion"),
                queue_url="terms:queue",
                describe=lambda output: " + ".join(sorted(output["labels"])),
                chunk_size=2000,
                prepare=load_starter_vocabularies,
            )
        )
