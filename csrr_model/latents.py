"""Gaussian latent variables: their networks, and the drawing of them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

DISCOURSE = "discourse"
MIN_VARIANCE = 1e-5


class Gaussian(NamedTuple):
    """Diagonal: (rows, latent) twice."""

    mean: Tensor
    variance: Tensor

    def log_density(self, z: Tensor) -> Tensor:
        """Without the constant term, which cancels in every ratio."""
        return -0.5 * (self.variance.log() + (z - self.mean).square() / self.variance).sum(dim=1)


class FeedForward(nn.Module):
    """Tanh layers over the joined inputs."""

    def __init__(self, inputs: int, hidden: int, layers: int = 1) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(hidden if number else inputs, hidden) for number in range(layers))

    def forward(self, *inputs: Tensor) -> Tensor:
        x = torch.cat(inputs, dim=1)
        for layer in self.layers:
            x = layer(x).tanh()
        return x


class GaussianNetwork(nn.Module):
    """Equations 6 and 7, and every pair like them: a mean and a softplus variance."""

    def __init__(self, inputs: int, hidden: int, latent: int, layers: int) -> None:
        super().__init__()
        self.body = FeedForward(inputs, hidden, layers)
        self.heads = nn.Linear(hidden, 2 * latent)

    def forward(self, *inputs: Tensor) -> Gaussian:
        mean, variance = self.heads(self.body(*inputs)).to(self.heads.weight.dtype).chunk(2, dim=1)
        return Gaussian(mean, F.softplus(variance) + MIN_VARIANCE)


class Latent(NamedTuple):
    """A draw from a posterior."""

    z: Tensor
    posterior: Gaussian
    prior: Gaussian

    def kl(self) -> Tensor:
        """KL(posterior || prior) in nats, one value a row."""
        ratio = self.posterior.variance / self.prior.variance
        return 0.5 * (ratio - ratio.log() + self.shift().square() - 1).sum(dim=1)

    def shift(self) -> Tensor:
        """How far the posterior moves each unit's mean, in standard deviations of the prior."""
        return (self.posterior.mean - self.prior.mean) * self.prior.variance.rsqrt()

    def log_weight(self) -> Tensor:
        return self.prior.log_density(self.z) - self.posterior.log_density(self.z)


class Draws:
    """Draws the latents of one pass through a network, and keeps those that came from a posterior.

    The levels in `from_prior` never evaluate their posterior. `noise` fixes the standard normal noise by level.
    """

    def __init__(self, noise: Mapping[str, Tensor] | None = None, from_prior: Collection[str] = ()) -> None:
        self.noise, self.from_prior = noise, from_prior
        self.latents: dict[str, Latent] = {}

    def __call__(self, level: str, prior: Gaussian, posterior: Callable[[], Gaussian]) -> Tensor:
        source = prior if level in self.from_prior else posterior()
        noise = (
            torch.randn_like(source.mean)
            if self.noise is None
            else self.noise[level][: len(source.mean)].to(source.mean)
        )
        z = source.mean + source.variance.sqrt() * noise
        if level not in self.from_prior:
            self.latents[level] = Latent(z, source, prior)
        return z


def noise_from(generators: Sequence[np.random.Generator], levels: Sequence[str], latent: int) -> dict[str, Tensor]:
    """One row a level from each conversation's own generator."""
    noise = np.stack([generator.standard_normal((len(levels), latent), np.float32) for generator in generators], axis=1)
    return dict(zip(levels, torch.from_numpy(noise), strict=True))
