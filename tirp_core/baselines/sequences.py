"""A label probability at every step of a sequence, with a band from dropout."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
lazy import torch

from tirp_core.errors import TirpError
from tirp_core.progress import Progress, silent
lazy from tirp_core.baselines.network import Network, dropout_masks, padded

PASSES = 15
NEEDS_TORCH = 'The convolutional network needs PyTorch. Add it with: pip install ".[tcn]"'
_TRAINING_STEPS, _PREDICTING_STEPS = 1_500, 8_000
_LEAST_BATCHES, _PATIENCE = 8, 4


def has_torch() -> bool:
    return find_spec("torch") is not None


@contextmanager
def _one_thread() -> Iterator[None]:
    """Layers this small gain little from more threads, and become many times slower when cores are busy."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class SequenceLabeller:
    """A temporal convolutional network for sequences of any length, each [step] or [step, input].

    With `causal`, a step's answer depends on no later step. Without it the padding is centred, which finds a
    past change of regime better but cannot forecast.
    """

    def __init__(self, *, causal: bool = True, epochs: int = 15, seed: int = 0) -> None:
        if not has_torch():
            raise TirpError(NEEDS_TORCH)
        self.causal, self.epochs, self.seed = causal, epochs, seed

    @_one_thread()
    def fit(
        self,
        sequences: Sequence[ArrayLike],
        labels: Sequence[ArrayLike],
        *,
        weights: Sequence[ArrayLike] | None = None,
        held: np.ndarray | None = None,
        progress: Progress = silent,
    ) -> Self:
        """Learn each step's 0 or 1. The sequences that `held` marks only choose the epoch to keep."""
        values, targets = _as_tables(sequences), [np.asarray(row, np.float32) for row in labels]
        lengths = np.array([len(table) for table in values])
        if lengths.tolist() != [len(row) for row in targets]:
            raise TirpError("Every step of every sequence needs one label.")
        shares = [np.ones(n) for n in lengths] if weights is None else [np.asarray(row) for row in weights]
        held = np.zeros(len(values), bool) if held is None else held
        rate = np.average(np.concatenate(targets), weights=np.concatenate(shares))
        random = np.random.default_rng(self.seed)
        network = Network(values[0].shape[1], np.clip(rate, 1e-6, 1 - 1e-6), self.causal, random)
        optimiser = torch.optim.AdamW(network.parameters, weight_decay=0.05)
        size = min(_TRAINING_STEPS, lengths.sum() // _LEAST_BATCHES)
        usual_weight = np.concatenate(shares).mean() * max(size, 1)

        def loss(batch: np.ndarray, kept: Any) -> Any:
            table, target, share = (padded([rows[at] for at in batch]) for rows in (values, targets, shares))
            odds = network(table, padded([np.ones(n) for n in lengths[batch]]), kept)
            total = torch.nn.functional.binary_cross_entropy_with_logits(odds, target, share, reduction="sum")
            return total / usual_weight

        best, best_loss, best_epoch = network.parameters, np.inf, 0
        for epoch in range(self.epochs):
            optimiser.param_groups[0]["lr"] = 0.003 * (1 - epoch / self.epochs)
            batches = list(_batches(random.permutation(np.flatnonzero(~held)), lengths, size))
            for done, number in enumerate(random.permutation(len(batches))):
                progress("Training the convolutional network", (epoch + done / len(batches)) / self.epochs)
                optimiser.zero_grad()
                loss(batches[number], dropout_masks(len(batches[number]), random)).backward()
                torch.nn.utils.clip_grad_norm_(network.parameters, 1.0)
                optimiser.step()
            if not held.any():
                continue
            with torch.no_grad():
                checks = _batches(np.flatnonzero(held), lengths, _PREDICTING_STEPS)
                held_loss = sum(
                    float(loss(batch, torch.ones_like(dropout_masks(1, random)))) for batch in checks
                )
                if held_loss < best_loss:
                    best, best_loss, best_epoch = [p.clone() for p in network.parameters], held_loss, epoch
            if epoch - best_epoch >= _PATIENCE:
                break
        for parameter, kept in zip(network.parameters, best, strict=True):
            parameter.requires_grad_(False).copy_(kept)
        self.network_ = network
        return self

    @_one_thread()
    def predict(self, sequences: Sequence[ArrayLike]) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Each sequence's mean probabilities over fifteen passes with dropout on, and their spread (SD)."""
        values = _as_tables(sequences)
        lengths = np.array([len(table) for table in values])
        # Every sequence and step gets the same fifteen masks, so no answer depends on what else is asked.
        random = np.random.default_rng(self.seed)
        masks = [dropout_masks(1, random) for _ in range(PASSES)]
        means, spreads = [np.empty(0)] * len(values), [np.empty(0)] * len(values)
        for batch in _batches(np.arange(len(values)), lengths, _PREDICTING_STEPS):
            table, present = (
                padded([values[at] for at in batch]),
                padded([np.ones(n) for n in lengths[batch]]),
            )
            passes = np.stack(
                [self.network_(table, present, kept).double().sigmoid().numpy() for kept in masks]
            )
            for at, mean, spread in zip(batch, passes.mean(axis=0), passes.std(axis=0), strict=True):
                means[at], spreads[at] = mean[: lengths[at]], spread[: lengths[at]]
        return means, spreads


def _as_tables(sequences: Sequence[ArrayLike]) -> list[np.ndarray]:
    tables = [np.asarray(sequence, np.float32) for sequence in sequences]
    if not tables or not all(table.size and np.isfinite(table).all() for table in tables):
        raise TirpError("Give at least one sequence, with at least one step each and no missing values.")
    return [table.reshape(len(table), -1) for table in tables]


def _batches(positions: np.ndarray, lengths: np.ndarray, steps: int) -> Iterator[np.ndarray]:
    """Sequences of similar length, together about so many steps once padded."""
    positions = positions[np.argsort(-lengths[positions], kind="stable")]
    while len(positions):
        batch, positions = np.split(positions, [max(1, steps // lengths[positions[0]])])
        yield batch
