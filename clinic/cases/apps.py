from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from clinic.accounts.roles import Permission
from clinic.review.capabilities import Capability, register
from ml.contract import Example, Json

OPENING_CHARACTERS = 4
METRIC_NAMES = {
    "perplexity": _("Perplexity (lower is better)"),
    "baseline_perplexity": _("Perplexity of the n-gram baseline"),
    "rouge_l": "ROUGE-L",
    "cosine": _("Cosine similarity"),
    "bertscore": "BERTScore",
    "distinct_1": "Distinct-1",
    "distinct_2": "Distinct-2",
    "distinct_3": "Distinct-3",
    "nearest_distance": _("Distance to the nearest real record"),
    "copies": _("Share that copies a record"),
    "length": _("Mean length"),
    "openings_honoured": _("Openings honoured"),
    "flagged": _("Share flagged"),
    "texts": _("Held-out descriptions"),
    "held_out": _("Held out while training"),
    "descriptions": _("Descriptions"),
    "dropped": _("Dropped"),
    "masked": _("With identifiers masked"),
    "reworded": _("Rewordings added"),
    "layers": _("Layers"),
}


def same_opening(example: Example) -> Json:
    """The model begins as the original does, so that the opening gives neither away."""
    text = example.target["text"]
    return {"topic": example.input["topic"], "opening": text[:OPENING_CHARACTERS], "seed": len(text)}


class CasesConfig(AppConfig):
    name = "clinic.cases"

    def ready(self) -> None:
        register(
            Capability(
                name="cases",
                title=_("Case generation"),
                queue_url="cases:words",
                describe=lambda output: output["text"],
                chunk_size=16,
                writes_text=True,
                decided_by=Permission.UPLOAD,
                metric_names=METRIC_NAMES,
                study_input=same_opening,
                study_prompt=lambda line: line["topic"],
            )
        )
