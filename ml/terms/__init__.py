"""Term conversion: from a clinician's wording to the standard terms of a vocabulary."""
