"""Evidence about a Gibbs loss that is known only by Monte Carlo."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from .._support import checks
from .._support.arrays import Numbers, Reals
from ..errors import InputError
from ..flag import Flag
from .losses import EMPIRICAL_FLAG, KL_FLAG, BoundedLoss, checked_kl


@dataclass(frozen=True, kw_only=True, eq=False)
class SampledLoss(BoundedLoss):
    """A Gibbs loss known only by Monte Carlo: `empirical` averages the sample losses of `draws` drawn hypotheses.

    >>> round(pb.certify(pb.SampledLoss(empirical=0.1, draws=10_000, n=1000, kl=5)).upper, 4)
    0.1636
    """

    empirical: Numbers
    draws: int
    kl: Numbers

    usual_bound: ClassVar[str] = "sampled-posterior"
    loss_fields: ClassVar[Sequence[str]] = ("empirical",)
    loss_powers: ClassVar[Mapping[str, float]] = {"draws": 0, "kl": 0}
    batched_fields: ClassVar[Mapping[str, int]] = {"empirical": 0, "kl": 0}
    flags: ClassVar[Sequence[Flag]] = (
        EMPIRICAL_FLAG,
        KL_FLAG,
        Flag("draws", "The drawn hypotheses that --empirical averages.", parse=float, metavar="COUNT"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(draws=checks.whole_number("draws", self.draws), kl=checked_kl(self.kl))

    def premises(self) -> tuple[str, ...]:
        return *super().premises(), "The posterior was fixed before the hypotheses were drawn, independently."

    def monte_carlo_draws(self) -> int:
        return self.draws


@dataclass(frozen=True, kw_only=True, eq=False)
class SampledBlocks(SampledLoss):
    """The `block_means`: each is a fresh hypothesis's mean loss on a fresh block, drawn from the n with replacement.

    The number of the blocks, and their one size, were fixed before they were drawn. It serves as a `SampledLoss`.

    >>> round(pb.certify(pb.SampledBlocks(block_means=[0.08, 0.1, 0.12] * 100, n=1000, kl=5)).upper, 3)
    0.169
    """

    block_means: Reals
    empirical: Numbers = field(init=False)
    draws: int = field(init=False)

    usual_bound: ClassVar[str] = "sampled-blocks"
    loss_fields: ClassVar[Sequence[str]] = ("block_means",)
    batched_fields: ClassVar[Mapping[str, int]] = {"block_means": 1}
    flags: ClassVar[Sequence[Flag]] = (
        Flag("block_means", "The mean loss of each drawn hypothesis on its own block.", parse=float, listed=True),
    )

    def __post_init__(self) -> None:
        loss_range = checks.interval("loss_range", self.loss_range)
        means = checks.numbers("block_means", self.block_means)
        if means.ndim == 0 or means.size == 0:
            raise InputError("block_means must list the mean loss of each block")
        self._set(draws=means.shape[-1], empirical=np.clip(means.mean(axis=-1), *loss_range))
        super().__post_init__()

    def premises(self) -> tuple[str, ...]:
        return *super().premises(), "Each hypothesis was judged on a fresh block of examples, drawn with replacement."
