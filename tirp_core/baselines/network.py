"""The temporal convolutional network itself. Only this module needs PyTorch."""

import numpy as np
import torch
from torch.nn import functional

KERNEL = 3
DILATIONS = (1, 2, 4, 8, 16)
DROPOUT = 0.2
WIDTH = 32


class Network:
    """Residual blocks of two dilated convolutions each, giving a log-odds at every step.

    Dropout removes whole channels. Randomness comes from the generator passed in, never from PyTorch's
    global one, which other threads share.
    """

    def __init__(self, inputs: int, base_rate: float, causal: bool, random: np.random.Generator) -> None:
        def weights(*shape: int) -> torch.Tensor:
            drawn = random.uniform(-1, 1, shape) / np.sqrt(shape[1] * shape[2])
            return torch.tensor(drawn, dtype=torch.float32)

        self.causal = causal
        hidden = [weights(WIDTH, WIDTH, KERNEL) for _ in range(2 * len(DILATIONS))]
        self.weights = [weights(WIDTH, inputs, 1), *hidden, weights(1, WIDTH, 1)]
        self.biases = [torch.zeros(len(layer)) for layer in self.weights]
        self.biases[-1] += float(np.log(base_rate / (1 - base_rate)))
        self.parameters = [tensor.requires_grad_() for tensor in (*self.weights, *self.biases)]

    def __call__(self, values: torch.Tensor, present: torch.Tensor, kept: torch.Tensor) -> torch.Tensor:
        """[sequence, step] from `values` [sequence, input, step]. `present` is 0 in a batch's padding."""
        state = functional.conv1d(values, self.weights[0], self.biases[0])
        for block, dilation in enumerate(DILATIONS):
            reach, inner = (KERNEL - 1) * dilation, state
            for layer in (2 * block + 1, 2 * block + 2):
                if self.causal:
                    inner = functional.pad(inner, (reach, 0))
                else:
                    inner = functional.pad(inner * present[:, None], (reach // 2, reach // 2))
                inner = functional.conv1d(inner, self.weights[layer], self.biases[layer], dilation=dilation)
                inner = inner.relu() * kept[layer - 1]
            state = state + inner
        return functional.conv1d(state.relu(), self.weights[-1], self.biases[-1])[:, 0]


def dropout_masks(sequences: int, random: np.random.Generator) -> torch.Tensor:
    """[layer, sequence, channel, 1]: which channels are kept, scaled to keep their mean."""
    kept = random.random((2 * len(DILATIONS), sequences, WIDTH, 1), np.float32) >= DROPOUT
    return torch.from_numpy(kept) / (1 - DROPOUT)


def padded(sequences: list[np.ndarray]) -> torch.Tensor:
    """Sequences as one tensor whose last axis is time, with zeros after the shorter ones."""
    tensors = [torch.tensor(sequence, dtype=torch.float32) for sequence in sequences]
    return torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True).movedim(1, -1)
