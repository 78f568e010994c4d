"""Limits that turn a hang or an exhausted memory into a prompt refusal."""

FILE_BYTES = 2 * 1024**3
UNPACKED_BYTES = 4 * 1024**3
STEPS_PER_ENTITY = 100_000
STEPS_PER_COHORT = 50_000_000
PATTERN_SIZE = 16
INSTANCES_PER_ENTITY = 5_000_000
MINED_PATTERNS = 500_000
MODEL_BYTES = 1024**3
TABLE_COLUMNS = 20_000
WORKBOOK_CELLS = 20_000_000
# Measured data packs about 10 to 1. The ratio stops a bomb long before the absolute limit would.
PACKING_RATIO = 200
FILES_IN_A_ZIP = 200_000
MINED_INSTANCES = 400_000_000
STUDY_INSTANCES = 2_000_000_000
STUDY_CELLS = 250_000_000
"""Patterns times the distinct elapsed times of events."""
STUDY_TAIL_STEPS = 5 * 10**12
"""Patterns times the square of the events."""
EXPORTED_INSTANCES = 5_000_000
EXPORTED_CELLS = 100_000_000
