from clinic.review.models.items import Answer, AnswerLabel, Decision, Item, State
from clinic.review.models.tracks import ModelVersion, Release, Track
from clinic.review.models.vocabularies import Label, Vocabulary

__all__ = [
    "Answer",
    "AnswerLabel",
    "Decision",
    "Item",
    "Label",
    "ModelVersion",
    "Release",
    "State",
    "Track",
    "Vocabulary",
]
