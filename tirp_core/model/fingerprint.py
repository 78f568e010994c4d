"""Recognising training data. A model file keeps one hash of all of it, and nothing for any entity."""

import hashlib

import numpy as np
import pandas as pd

from tirp_core.cohort import EVENT_CODE, Cohort, Records
from tirp_core.model.training.training_set import TrainingSet

_FEW_INTERVALS = 4


def fingerprint(records: Records) -> str:
    """The same for the same records, whatever their IDs and order."""
    return hashlib.sha256(np.sort(_digests(records)).tobytes()).hexdigest()


def were_in(training: TrainingSet, cohort: Cohort, records: Records) -> np.ndarray:
    """For each entity, whether training had its group, or its record under the same ID.

    Neither an ID nor a record is enough alone: unrelated files share IDs, and short records are often alike.
    """
    place = training.cohort.ids.get_indexer(cohort.ids)
    digests = _digests(records)
    known = (place >= 0) & (_digests(training.packed.records)[place] == digests) & (digests != 0)
    # Short records match by chance, which is all it is unless longer ones under training IDs match too.
    lengths = np.diff(records.offsets) * (place >= 0)
    longer = (place >= 0) & (lengths >= min(lengths.max(initial=0), _FEW_INTERVALS + 1))
    known &= 2 * known[longer].sum() > longer.sum()
    groups = cohort.entities["group"]
    known |= (groups.isin(training.cohort.entities["group"]) & (groups != "")).to_numpy()
    return np.isin(cohort.groups, cohort.groups[known])


def _digests(records: Records) -> np.ndarray:
    """One number for each entity's intervals; 0 if it has none."""
    table = pd.DataFrame({"symbol": records.symbol, "start": records.start, "end": records.end}, copy=False)
    rows = pd.util.hash_pandas_object(table, index=False).to_numpy() * (records.symbol != EVENT_CODE)
    return np.diff(np.append(np.uint64(0), np.cumsum(rows))[records.offsets])
