from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from clinic.review.capabilities import Capability, register

METRIC_NAMES = {
    "precision": _("Precision"),
    "recall": _("Recall"),
    "f1": "F1",
    "accuracy": _("Whole answer right"),
    "top5_recall": _("Right term in the top five"),
    "unflagged_share": _("Share unflagged"),
    "unflagged_accuracy": _("Unflagged answers right"),
    "wdr_at_30": _("Errors caught by reviewing three in ten"),
    "calibration_error": _("Calibration error"),
}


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
                metric_names=METRIC_NAMES,
            )
        )
