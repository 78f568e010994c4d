"""Recognising training entities by salted hashes of whole records, since unrelated files share IDs."""

import hashlib
from typing import NamedTuple

import numpy as np
import pandas as pd

from tirp_core.cohort import EVENT_CODE, Records

_FEW_INTERVALS = 4


class Fingerprints(NamedTuple):
    salt: bytes
    hashes: np.ndarray

    @classmethod
    def of(cls, records: Records) -> "Fingerprints":
        # A salt drawn from all the records keeps training repeatable, and still differs from model to model.
        digests = _digests(records)
        salt = hashlib.sha256(np.sort(digests).tobytes()).digest()
        return cls(salt, np.unique(_salted(digests[digests != 0], salt)))

    def recognise(self, records: Records) -> np.ndarray:
        known = np.isin(_salted(_digests(records), self.salt), self.hashes)
        # Very short records are often alike by chance. That is all it is, if no longer one matches too.
        is_long = np.diff(records.offsets) > _FEW_INTERVALS
        return known & (known[is_long].any() or not is_long.any())


def _digests(records: Records) -> np.ndarray:
    """One number for each entity's intervals; 0 if it has none."""
    table = pd.DataFrame({"symbol": records.symbol, "start": records.start, "end": records.end}, copy=False)
    rows = pd.util.hash_pandas_object(table, index=False).to_numpy() * (records.symbol != EVENT_CODE)
    return np.diff(np.append(np.uint64(0), np.cumsum(rows))[records.offsets])


def _salted(digests: np.ndarray, salt: bytes) -> np.ndarray:
    hashes = (hashlib.blake2b(digest.tobytes(), key=salt, digest_size=8).digest() for digest in digests)
    return np.frombuffer(b"".join(hashes), "<u8")
