import pytest
import torch

from csrr_model.optimizers import build_optimizers, orthogonalized
from tests.csrr_model.tiny import AIDED, PLAIN, tiny_network


@pytest.mark.parametrize("shape", [(12, 40), (40, 12)])
def test_orthogonalising_keeps_the_directions_and_evens_out_their_sizes(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    sizes = left.T @ orthogonalized(left * torch.logspace(1, -0.5, 12) @ right) @ right.T
    torch.testing.assert_close(sizes, sizes.diag().diag(), atol=1e-3, rtol=0)
    assert sizes.diag().min() > 0.6 and sizes.diag().max() < 1.3


@pytest.mark.parametrize("settings", [PLAIN, AIDED], ids=["paper", "aids"])
def test_each_parameter_has_exactly_one_optimiser(settings):
    network = tiny_network("csrr", settings)
    held = [
        id(p) for optimizer in build_optimizers(network) for group in optimizer.param_groups for p in group["params"]
    ]
    assert sorted(held) == sorted(map(id, network.parameters()))
