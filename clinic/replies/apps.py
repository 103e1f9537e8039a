from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from clinic.review.capabilities import Capability, register
from ml.replies.dialogue import Turn, transcript

METRIC_NAMES = {
    "replies": _("Replies"),
    "bleu_1": "BLEU-1",
    "bleu_2": "BLEU-2",
    "distinct_1": "Distinct-1",
    "distinct_2": "Distinct-2",
    "entity_f1": _("Medical entity F1"),
    "length_ratio": _("Length beside the doctor's"),
    "next_action_accuracy": _("Next action right"),
    "perplexity": _("Perplexity"),
}


class RepliesConfig(AppConfig):
    name = "clinic.replies"

    def ready(self) -> None:
        from clinic.replies.actions.knowledge import prepare

        register(
            Capability(
                name="replies",
                title=_("Reply drafting"),
                queue_url="replies:queue",
                describe=lambda output: " ".join(output.get("text", "").split()),
                chunk_size=3,
                writes_text=True,
                always_review=True,
                prepare=prepare,
                metric_names=METRIC_NAMES,
                study_prompt=lambda line: transcript([Turn(**turn) for turn in line.get("turns", [])]),
            )
        )
