"""Index arithmetic for sequences of unequal length. It all runs on the host, so a step never waits for a GPU."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Index = NDArray[np.integer]


def on_device(index: Index, device: torch.device) -> Tensor:
    # CUDA stages the copy before it returns. An Apple GPU would read the array later, when it may have been freed.
    return torch.from_numpy(index.astype(np.int64, copy=False)).to(device, non_blocking=device.type == "cuda")


def take(table: Tensor, rows: Index) -> Tensor:
    return table.index_select(0, on_device(rows, table.device))


def starts_of(lengths: Index) -> Index:
    return np.cumsum(lengths) - lengths


def spans(starts: Index, lengths: Index) -> Index:
    """The ranges from each start, end to end: starts 10, 20 and lengths 2, 3 give 10, 11, 20, 21, 22."""
    return np.repeat(starts - starts_of(lengths), lengths) + np.arange(lengths.sum())


class Packing:
    """Sequences in the order that a GRU reads them: every first item, then every second, the longest sequence first."""

    def __init__(self, starts: Index, lengths: Index) -> None:
        self.order = np.argsort(-lengths, kind="stable")
        running = np.arange(lengths.max())[:, None] < lengths[self.order]  # (steps, sequences)
        sizes = running.sum(axis=1)
        self.sizes: list[int] = sizes.tolist()
        # One entry for each packed position:
        self.step, rank = running.nonzero()
        self.sequence = self.order[rank]
        self.item = starts[self.sequence] + self.step
        self.reversed_item = (starts + lengths - 1)[self.sequence] - self.step
        # The packed position of each sequence's end.
        self.last = starts_of(sizes)[lengths - 1] + np.argsort(self.order)
