from django.apps import AppConfig
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from clinic.review.capabilities import Capability, register

SCORES = {
    "sari": "SARI (EASSE)",
    "sari_hugging_face": "SARI (Hugging Face)",
    "bleu": "BLEU",
    "rouge_1": "ROUGE-1",
    "rouge_2": "ROUGE-2",
    "rouge_l": "ROUGE-L",
    "jaccard": _("Words shared with the original (Jaccard)"),
    "unchanged": _("Share left unchanged"),
    "sentence_length": _("Sentence length"),
    "grade": _("Reading grade"),
}
METRIC_NAMES = {
    **SCORES,
    **{f"copy_{key}": format_lazy("{} · {}", name, _("copying the original")) for key, name in SCORES.items()},
    "texts": _("Texts scored"),
    "flagged": _("Share flagged"),
    "examples_shown": _("Approved corrections shown as examples"),
}


class SimplifyConfig(AppConfig):
    name = "clinic.simplify"

    def ready(self) -> None:
        from clinic.simplify.actions.glossary import prepare

        register(
            Capability(
                name="simplify",
                title=_("Plain language"),
                queue_url="simplify:queue",
                describe=lambda output: " ".join(output.get("text", "").split()),
                chunk_size=4,
                writes_text=True,
                always_review=True,
                prepare=prepare,
                metric_names=METRIC_NAMES,
            )
        )
