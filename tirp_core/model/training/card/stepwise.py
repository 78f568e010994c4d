"""Choosing lines together, each for what it adds to the others.

It is least squares on a teacher's log-odds, forwards and then backwards. Steps are drawn in proportion to
their weight and held as bits, so that comparing one line with all the others is one pass of bit counts.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tirp_core.cohort import Steps
from tirp_core.evidence.base import Packed
from tirp_core.evidence.quantiles import FEW_ENTITIES
from tirp_core.parallel import in_threads, kernel
from tirp_core.scorecard import SO_FAR, Line
from tirp_core.scorecard.detection import LineDetector

NEAR_COPY = 0.8
"""Lines whose steps overlap by more than this (Jaccard)."""
_LEAST_SHARE_OF_HOLDERS, _LEAST_SHARE_OF_STEPS = 0.02, 0.005
# A line that holds at more steps than this is told as its absence.
_MOSTLY = 0.65
# A test that passes this often when the variable was measured only says that it was.
_CHARTING_IN_DISGUISE = 0.7
# What a line's gain counts for. A further interval must earn its place, and so must a line about charting,
# which holds less well at another site; of two near equals, the plainer wins.
_A_FURTHER_SIGN, _CHARTING, _LESS_PLAIN = 0.4, 0.4, 0.9
_LEAST_OWN_SHARE, _LEAST_GAIN, _TARGET_BITS = 0.1, 2e-4, 10


class Pool(NamedTuple):
    lines: list[Line]
    bits: np.ndarray
    """[line, word]: a bit for each drawn step at which the line holds."""
    worth: np.ndarray
    """What each line's gain counts for; 0 if it may not be chosen."""
    charted: np.ndarray
    """For a test of a value, the line that says that there was a value; else -1."""


def pool_of(
    families: Sequence[Sequence[Line]], related: Mapping[Line, np.ndarray], packed: Packed, drawn: Steps
) -> Pool:
    """Only lines that enough entities hold, and enough steps do not, have any worth.

    The `related` lines come with where they hold, since they are slow to find.
    """
    detector, first_rows = LineDetector(packed, drawn), drawn.offsets[drawn.entities]
    least = max(min(FEW_ENTITIES, len(first_rows) // 4), _LEAST_SHARE_OF_HOLDERS * len(first_rows))

    def of_family(family: Sequence[Line], holds: np.ndarray) -> Pool:
        lines = list(family)
        shares = np.count_nonzero(holds, axis=1) / len(drawn)
        measured = {line.window or SO_FAR: row for row, line in enumerate(lines) if _is_charting(line)}
        charted = np.full(len(lines), -1)
        is_telling = np.minimum(shares, 1 - shares) >= _LEAST_SHARE_OF_STEPS
        for row, line in enumerate(family):
            if _is_charting(line):
                # What is nearly always charted tells only of gaps in the record.
                is_telling[row] &= shares[row] <= _MOSTLY and not line.signs[0].fixed
            elif line.signs[0].is_measured:
                charted[row] = measured[line.window or SO_FAR]
                is_telling[row] &= shares[row] <= _CHARTING_IN_DISGUISE * shares[charted[row]]
            elif line.signs[0].variable in packed.measured and len(line.signs) == 1:
                # A trend that is mostly there is likewise missing only where the values are.
                is_telling[row] &= shares[row] <= _MOSTLY
            elif shares[row] > _MOSTLY and len(line.signs) == 1 and not line.lasting:
                lines[row], holds[row] = replace(line, absent=True), ~holds[row]
        is_telling &= np.logical_or.reduceat(holds, first_rows, axis=1).sum(axis=1) >= least
        return Pool(lines, as_bits(holds), is_telling * np.array([_worth(line) for line in lines]), charted)

    pools = in_threads(lambda family: of_family(family, detector.holds(family)), families)
    pools.append(of_family(list(related), np.array(list(related.values()), np.bool_).reshape(-1, len(drawn))))
    firsts = np.cumsum([0, *(len(pool.lines) for pool in pools)])
    return Pool(
        [line for pool in pools for line in pool.lines],
        np.vstack([pool.bits for pool in pools]),
        np.concatenate([pool.worth for pool in pools]),
        np.concatenate(
            [
                np.where(own.charted < 0, -1, first + own.charted)
                for own, first in zip(pools, firsts, strict=False)
            ]
        ),
    )


def as_bits(holds: np.ndarray) -> np.ndarray:
    """The number of steps must be a multiple of 64."""
    return np.packbits(np.ascontiguousarray(holds), axis=-1).view(np.uint64)


def choose_lines(
    pool: Pool, eligible: np.ndarray, given: np.ndarray, target: np.ndarray, rows: np.ndarray, most: int
) -> list[Line]:
    """Up to `most` lines, the most needed first, to go beside the `given` columns at the drawn `rows`."""
    bits = np.vstack([as_bits(given), pool.bits]) & as_bits(rows)
    worth = np.append(np.zeros(len(given)), pool.worth * eligible)
    sizes, moments = _shared(bits, as_bits(rows)), _moments(bits, target)
    unexplained, own = moments.copy(), sizes.copy()
    chosen: list[int] = []
    basis, overlaps = np.empty((0, len(bits))), []

    def take(line: int) -> None:
        nonlocal basis
        shared = _shared(bits, bits[line])
        worth[shared > NEAR_COPY * (sizes + sizes[line] - shared)] = 0
        along = (shared - basis[:, line] @ basis) / np.sqrt(own[line])
        unexplained[:] -= along * unexplained[line] / np.sqrt(own[line])
        own[:] -= along**2
        basis = np.vstack([basis, along])
        chosen.append(line)
        overlaps.append(shared)

    for column in range(len(given)):
        if own[column] > 0.5:
            take(column)
    fixed, direction = len(chosen), np.sign(unexplained)
    worth[len(given) :] *= _owed_to_value(pool.charted, (unexplained / np.maximum(sizes, 1))[len(given) :])
    least_gain = _LEAST_GAIN * rows.sum() * target[rows].var()
    # Half as many again, for the way back to choose from.
    while len(chosen) - fixed < 1.5 * most:
        # A line whose effect reverses beside the others only corrects them, and would mislead a reader.
        allowed = (own > _LEAST_OWN_SHARE * sizes) & (np.sign(unexplained) == direction)
        gains = worth * allowed * unexplained**2 / np.maximum(own, 1)
        if gains.max() <= least_gain:
            break
        take(int(gains.argmax()))
    gram = np.array(overlaps)[:, chosen]
    weights = np.append(np.zeros(len(given)), pool.worth)[chosen] * direction[chosen]
    order = _most_needed_first(gram, moments[chosen], weights, fixed)
    return [pool.lines[chosen[place] - len(given)] for place in order[:most]]


def _owed_to_value(charted: np.ndarray, effects: np.ndarray) -> np.ndarray:
    """The share of a test's effect that the value has among those measured. The rest is its being charted."""
    share = 1 - effects[charted] / np.where(effects == 0, np.inf, effects)
    return np.where(charted < 0, 1, share.clip(0, 1))


def _most_needed_first(
    gram: np.ndarray, moments: np.ndarray, signed_worth: np.ndarray, fixed: int
) -> list[int]:
    """Take out the line that is least missed, again and again. One with the wrong sign goes for good."""
    left, taken_out = list(range(len(gram))), []
    while len(left) > fixed:
        inverse = np.linalg.inv(gram[np.ix_(left, left)])
        effects = inverse @ moments[left]
        missed = (signed_worth[left] * effects * np.abs(effects) / np.diag(inverse))[fixed:]
        least = left.pop(fixed + int(missed.argmin()))
        if missed.min() > 0:
            taken_out.append(least)
    return taken_out[::-1]


def _is_charting(line: Line) -> bool:
    return line.signs[0].is_measured and not line.signs[0].limits


def _worth(line: Line) -> float:
    is_plain = not line.absent and not (line.signs[0].is_measured and line.window != 0)
    of_kind = _CHARTING if _is_charting(line) else 1.0 if is_plain else _LESS_PLAIN
    return of_kind * _A_FURTHER_SIGN ** (len(line.signs) - 1)


def _moments(bits: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Each line's sum of the target, from the target's binary digits."""
    unit = (np.ptp(target) or 1) / (2**_TARGET_BITS - 1)
    whole = np.rint((target - target.min()) / unit).astype(np.int64)
    digits = [2**digit * _shared(bits, as_bits(whole >> digit & 1 == 1)) for digit in range(_TARGET_BITS)]
    return unit * np.sum(digits, axis=0)


@kernel
def _shared(bits: np.ndarray, other: np.ndarray) -> np.ndarray:
    """How many set bits each row has in common with `other`."""
    counts = np.empty(len(bits))
    for row in range(len(bits)):
        count = np.uint64(0)
        for word in range(len(other)):
            # The compiler knows this for a bit count, and uses the processor's own.
            both = bits[row, word] & other[word]
            both -= (both >> np.uint64(1)) & np.uint64(0x5555555555555555)
            both = (both & np.uint64(0x3333333333333333)) + (
                (both >> np.uint64(2)) & np.uint64(0x3333333333333333)
            )
            both = (both + (both >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
            count += (both * np.uint64(0x0101010101010101)) >> np.uint64(56)
        counts[row] = count
    return counts
