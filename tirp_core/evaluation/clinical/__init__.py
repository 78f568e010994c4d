"""The scores that wards use now, such as NEWS2, written as data."""

from tirp_core.evaluation.clinical.cards import ClinicalForecaster, clinical_card
from tirp_core.evaluation.clinical.definitions import SCORES, ClinicalScore, read_score

__all__ = ["SCORES", "ClinicalForecaster", "ClinicalScore", "clinical_card", "read_score"]
