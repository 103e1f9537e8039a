"""Output lines: the reader's answer and CNNSAD's, combined, with probabilities and flags."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from ml.contract import Json
from ml.messages import gettext_noop
from ml.staging import calibration
from ml.staging.case import Case, read_case
from ml.staging.cnnsad import Cnnsad
from ml.staging.groups import STAGES, possible_groups, stage_of
from ml.staging.markers import DEFAULT_UPPER_LIMITS
from ml.staging.reader import Reading

DEFAULT_THRESHOLD = 0.7
# How sure CNNSAD must be of another stage for that to count as disagreement.
DISAGREEMENT = 0.6

UNSURE = gettext_noop("The suggested stage is not certain enough.")
DISAGREE = gettext_noop("The TNM reader and the trained network disagree about the stage.")
NETWORK_ONLY = gettext_noop("The stage is the trained network's estimate, and does not follow from a T, N and M.")
UNFAMILIAR = gettext_noop("The text is unlike the records that the network was trained on.")


@dataclass(frozen=True)
class StagingPredictor:
    """`weights` calibrate the method itself, and `network_weights` CNNSAD taken alone."""

    method: str
    weights: Sequence[float]
    network: Cnnsad | None = None
    network_weights: Sequence[float] = calibration.PRESET
    threshold: float = DEFAULT_THRESHOLD

    def predict(self, inputs: Sequence[Json]) -> list[Json]:
        return [self.answer(read_case(line)) for line in inputs]

    def answer(self, case: Case) -> Json:
        reading, chances = self._decide(case)
        # Stage 0 and occult carcinoma lie outside the four stages that are calibrated.
        confidence = 0.0 if reading.substage is None else 0.5 if reading.reasons else 0.9
        by_stage = {} if chances is None else dict(zip(STAGES, chances.round(4).tolist(), strict=True))
        confidence = by_stage.get(reading.stage or "", confidence)
        reasons = reading.reasons or [UNSURE] * (confidence < self.threshold)
        return {
            "stage": reading.stage,
            "substage": reading.substage,
            "t": reading.t,
            "n": reading.n,
            "m": reading.m,
            "m_assumed": reading.m_assumed,
            "edition": reading.edition,
            "confidence": confidence,
            "probabilities": by_stage,
            "evidence": [
                {"category": each.category, **asdict(each), "text": case.text[each.start : each.end]}
                for each in reading.evidence
            ],
            "markers": {
                name: {**asdict(measurement), "raised": measurement.raised(DEFAULT_UPPER_LIMITS[name])}
                for name, measurement in case.markers.items()
            },
            "age": case.age,
            "smoker": case.smoker,
            "family_history": case.family_history,
            "flagged": bool(reasons),
            "reasons": reasons,
        }

    def _decide(self, case: Case) -> tuple[Reading, np.ndarray | None]:
        reading = case.reading
        if not reading.applies or (reading.substage and not reading.stage):
            return reading, None
        if self.network:
            ids = self.network.words.encode(case)
            familiar = self.network.is_familiar(ids)
            # With markers but no finding, the markers could be what decides.
            grounded = bool(reading.evidence) or (not case.markers and self.network.has_enough_words(ids))
            if self.method == "cnnsad" and grounded:
                return self._network_alone(reading, self.network.logits(ids), familiar)
            if familiar and grounded:
                return self._combined(reading, self.network.logits(ids))
        if not reading.stage:
            return reading, None
        weights = calibration.PRESET if self.network else self.weights
        return reading, calibration.probabilities(calibration.features(reading, None), weights)

    def _network_alone(self, reading: Reading, logits: np.ndarray, familiar: bool) -> tuple[Reading, np.ndarray]:
        chances = calibration.probabilities(calibration.features(None, logits), self.network_weights)
        return Reading(reading.edition, stage=STAGES[chances.argmax()], reasons=[UNFAMILIAR] * (not familiar)), chances

    def _combined(self, reading: Reading, logits: np.ndarray) -> tuple[Reading, np.ndarray | None]:
        chances = calibration.probabilities(calibration.features(reading, logits), self.weights)
        if calibration.is_incomplete(reading):
            # The network may only choose among the stages that the known categories leave open.
            allowed = {stage_of(each) for each in possible_groups(reading.t, reading.n, reading.m, reading.edition)}
            allowed |= set() if reading.m else {"IV"}
            best = next((STAGES[index] for index in np.argsort(-chances) if STAGES[index] in allowed), None)
            if best and best != reading.stage:
                return replace(reading, stage=best, substage=None, reasons=[*reading.reasons, NETWORK_ONLY]), chances
        if not reading.stage:
            return reading, None
        alone = calibration.probabilities(calibration.features(None, logits), self.network_weights)
        disagrees = STAGES[alone.argmax()] != reading.stage and alone.max() >= DISAGREEMENT
        return replace(reading, reasons=reading.reasons + [DISAGREE] * bool(disagrees)), chances
