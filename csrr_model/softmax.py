"""From decoder features to word probabilities: the costliest layer, unless rare words go through classes."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from csrr_model.packing import Index, on_device, take

# Rows projected at a time: enough for a fast product, without holding every token's logits at once.
CHUNK = 512


class WordSoftmax(nn.Module):
    """An exact distribution over the vocabulary.

    With `common` above 0, one softmax covers that many frequent words and two classes of rarer ones, and each class has
    a softmax of its own. Most tokens are frequent words, and cost only the first.
    """

    def __init__(self, features: int, words: int, common: int) -> None:
        super().__init__()
        self.edges = [0, *(edge for edge in (common, 5 * common) if 0 < edge < words), words]
        self.bias = nn.Parameter(torch.zeros(words))
        self.class_weight = nn.Parameter(torch.zeros(len(self.edges) - 2, features)) if len(self.edges) > 2 else None

    def log_probabilities(self, features: Tensor, weight: Tensor) -> Tensor:
        """(rows, features) -> (rows, words)"""
        head, *tails = (F.linear(features, *layer).log_softmax(1, self.bias.dtype) for layer in self._layers(weight))
        if not tails:
            return head
        common = self.edges[1]
        return torch.cat([head[:, :common], *(tail + head[:, common + n, None] for n, tail in enumerate(tails))], dim=1)

    def token_nll(self, features: Tensor, weight: Tensor, targets: Index) -> Tensor:
        nll = self.bias.new_zeros(len(targets))
        for rows, inputs, layer, labels in self._parts(features, weight, targets):
            chunks = zip(inputs.split(CHUNK), labels.split(CHUNK), strict=True)
            part = torch.cat(
                [F.cross_entropy(F.linear(x, *layer).to(nll.dtype), y, reduction="none") for x, y in chunks]
            )
            nll = nll.index_add(0, on_device(rows, nll.device), part)
        return nll

    def summed_nll(self, features: Tensor, weight: Tensor, targets: Index) -> Tensor:
        if not torch.is_grad_enabled():
            return self.token_nll(features, weight, targets).sum()
        parts = self._parts(features, weight, targets)
        return torch.stack([_SummedCrossEntropy.apply(x, *layer, labels) for _, x, layer, labels in parts]).sum()

    def _layers(self, weight: Tensor) -> list[tuple[Tensor, Tensor]]:
        if self.class_weight is None:
            return [(weight, self.bias)]
        sizes = np.diff(self.edges).tolist()
        (common, bias), *tails = zip(weight.split(sizes), self.bias.split(sizes), strict=True)
        return [(torch.cat([common, self.class_weight]), F.pad(bias, (0, len(tails)))), *tails]

    def _parts(
        self, features: Tensor, weight: Tensor, targets: Index
    ) -> Iterator[tuple[Index, Tensor, tuple[Tensor, Tensor], Tensor]]:
        """For each softmax: the rows that it scores, their features, its weight and bias, and their labels."""
        head, *tails = self._layers(weight)
        head_labels = targets.copy()
        for number, (low, high) in enumerate(pairwise(self.edges[1:])):
            rows = np.flatnonzero((low <= targets) & (targets < high))
            head_labels[rows] = self.edges[1] + number
            yield rows, take(features, rows), tails[number], on_device(targets[rows] - low, features.device)
        yield np.arange(len(targets)), features, head, on_device(head_labels, features.device)


class _SummedCrossEntropy(torch.autograd.Function):
    """Projection and cross entropy in chunks. Each chunk's gradient is taken while its logits are at hand."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, labels: Tensor) -> Any:
        total, d_features = bias.new_zeros(()), []
        d_weight, d_bias = torch.zeros_like(weight), torch.zeros_like(bias)
        for inputs, label in zip(features.split(CHUNK), labels[:, None].split(CHUNK), strict=True):
            logits = F.linear(inputs, weight, bias)
            log_p = logits.log_softmax(1, bias.dtype)
            chosen = log_p.gather(1, label)
            total -= chosen.sum()
            d_logits = log_p.exp_().scatter_(1, label, chosen.expm1())
            d_bias += d_logits.sum(dim=0)
            d_logits = d_logits.to(logits.dtype)
            d_features.append(d_logits @ weight)
            if logits.dtype == weight.dtype:
                d_weight.addmm_(d_logits.T, inputs)
            else:
                d_weight += d_logits.T @ inputs
        ctx.save_for_backward(torch.cat(d_features), d_weight, d_bias)
        return total

    @staticmethod
    def backward(ctx: Any, *output_grads: Tensor) -> Any:
        return *(grad * output_grads[0] for grad in ctx.saved_tensors), None
