from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from clinic.review.capabilities import Capability, register
from clinic.staging.stages import describe

METRIC_NAMES = {
    "accuracy": _("Stage right"),
    "unflagged": _("Share without a warning"),
    "unflagged_accuracy": _("Stage right without a warning"),
    "t_accuracy": _("T right"),
    "n_accuracy": _("N right"),
    "m_accuracy": _("M right"),
    "tnm_accuracy": _("T, N and M all right"),
    "calibration_error": _("Calibration error"),
}


class StagingConfig(AppConfig):
    name = "clinic.staging"

    def ready(self) -> None:
        from clinic.staging.actions import prepare

        register(
            Capability(
                name="staging",
                title=_("Lung cancer staging"),
                queue_url="staging:queue",
                describe=describe,
                chunk_size=50,
                always_review=True,
                prepare=prepare,
                metric_names=METRIC_NAMES,
            )
        )
