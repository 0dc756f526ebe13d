"""A GRU over packed sequences: torch's own on a GPU, and the same arithmetic with fewer products on a CPU."""

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import PackedSequence

from csrr_model.packing import Index, Packing, take

# A table, and the row of it that each packed position reads.
Lookup = tuple[Tensor, Index]


class PackedGRU(nn.Module):
    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, hidden)

    def forward(self, inputs: Sequence[Lookup], packing: Packing, start: Tensor | None = None) -> Tensor:
        """The state at each packed position. A position's input is the sum of its lookups."""
        if start is not None:
            start = take(start, packing.order)
        run = self.by_scan if inputs[0][0].device.type == "cpu" else self.by_torch
        return run(inputs, packing.sizes, start)

    def by_torch(self, inputs: Sequence[Lookup], sizes: list[int], start: Tensor | None) -> Tensor:
        summed = reduce(torch.add, (take(table, rows) for table, rows in inputs))
        first = None if start is None else start[None].to(summed.dtype)
        return self.gru(PackedSequence(summed, torch.tensor(sizes)), first)[0].data

    def by_scan(self, inputs: Sequence[Lookup], sizes: list[int], start: Tensor | None) -> Tensor:
        # Projecting before the lookup costs a product for each distinct word, not for each token: about a fifth.
        weight, recurrent_weight, bias, recurrent_bias = self.gru.parameters()
        tables = [F.linear(table, weight, None if number else bias) for number, (table, _) in enumerate(inputs)]
        # The lookup is in full precision because its gradient sums over every use of a word.
        looked_up = (take(table.to(weight.dtype), rows) for table, (_, rows) in zip(tables, inputs, strict=True))
        gates, precision = reduce(Tensor.add_, looked_up), tables[0].dtype
        operands = [None if x is None else x.to(precision) for x in (gates, start, recurrent_weight, recurrent_bias)]
        return _Scan.apply(*operands, sizes)

    def step(self, inputs: Tensor, state: Tensor) -> Tensor:
        return torch.gru_cell(inputs, state, *self.gru.parameters())


class BiGRU(nn.Module):
    """Reads each sequence both ways and joins the two final states."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.forwards, self.backwards = PackedGRU(inputs, hidden), PackedGRU(inputs, hidden)

    def forward(self, table: Tensor, rows: Index, packing: Packing) -> Tensor:
        forwards = self.forwards([(table, rows[packing.item])], packing)
        backwards = self.backwards([(table, rows[packing.reversed_item])], packing)
        return torch.cat([take(forwards, packing.last), take(backwards, packing.last)], dim=1)


class _Scan(torch.autograd.Function):
    """The recurrence of `nn.GRU`, given its input gates.

    Autograd would build a weight gradient and a full-size slice gradient at every step. This takes one product for all
    steps, and none for a start state of zeros.
    """

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, start: Tensor | None, weight: Tensor, bias: Tensor, sizes: list[int]) -> Any:
        hidden = weight.shape[1]
        gates = torch.empty_like(inputs)  # reset gate, update gate, the state's share of the candidate
        candidates, states = (inputs.new_empty(len(inputs), hidden) for _ in range(2))
        state = first = inputs.new_zeros(sizes[0], hidden) if start is None else start
        for size, end in zip(sizes, accumulate(sizes), strict=True):
            now, state = slice(end - size, end), state[:size]
            if start is None and end == size:
                gates[now] = bias
            else:
                torch.addmm(bias, state, weight.T, out=gates[now])
            gates[now, : 2 * hidden].add_(inputs[now, : 2 * hidden]).sigmoid_()
            reset, update, recurrent = gates[now].chunk(3, dim=1)
            torch.addcmul(inputs[now, 2 * hidden :], reset, recurrent, out=candidates[now]).tanh_()
            state = torch.lerp(candidates[now], state, update, out=states[now])
        ctx.save_for_backward(first, weight, gates, candidates, states)
        ctx.sizes, ctx.has_start = sizes, start is not None
        return states

    @staticmethod
    def backward(ctx: Any, *output_grads: Tensor) -> Any:
        first, weight, gates, candidates, states = ctx.saved_tensors
        sizes, hidden = ctx.sizes, weight.shape[1]
        earlier = zip(states.split(sizes), sizes[1:], strict=False)
        previous = torch.cat([first, *(state[:size] for state, size in earlier)])
        d_gates, d_candidates = torch.empty_like(gates), torch.empty_like(candidates)
        carried = torch.zeros_like(first)
        for size, end in reversed(list(zip(sizes, accumulate(sizes), strict=True))):
            now = slice(end - size, end)
            reset, update, recurrent = gates[now].chunk(3, dim=1)
            d_reset, d_update, d_recurrent = d_gates[now].chunk(3, dim=1)
            d_state = carried[:size].add_(output_grads[0][now])
            _through_sigmoid((previous[now] - candidates[now]).mul_(d_state), update, grad_input=d_update)
            _through_tanh(d_state.addcmul(d_state, update, value=-1), candidates[now], grad_input=d_candidates[now])
            _through_sigmoid(d_candidates[now] * recurrent, reset, grad_input=d_reset)
            torch.mul(d_candidates[now], reset, out=d_recurrent)
            if ctx.has_start or end > size:
                d_state.mul_(update).addmm_(d_gates[now], weight)
        skipped = 0 if ctx.has_start else sizes[0]
        d_weight, d_bias = d_gates[skipped:].T @ previous[skipped:], d_gates.sum(dim=0)
        d_gates[:, 2 * hidden :] = d_candidates  # now the gradient of the input gates
        return d_gates, carried if ctx.has_start else None, d_weight, d_bias, None


_through_sigmoid = torch.ops.aten.sigmoid_backward.grad_input
_through_tanh = torch.ops.aten.tanh_backward.grad_input
