"""A distribution over the grid, in the factor form."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import entr

import pacbayes_toolkit as pb

from ..arrays import Array
from ..problems.base import Predictor

_RANGE_FROM_TRAINING = "The range of the log loss follows from the training part, and from none of the n observations."


@dataclass(frozen=True, eq=False)
class DensityMember:
    """One fit: its `density`, and its `evidence` unless the weights were not counts."""

    density: pb.FactorDensity
    training_loss: float
    evidence: pb.GridCounts | None


def entropy(p: Array) -> float:
    """H(p), in nats."""
    return float(entr(p).sum())


def multi_information(cells: Array) -> float:
    """I(C₁; …; C_d) of a distribution over cells, in nats."""
    marginals = [np.moveaxis(cells, axis, 0).reshape(size, -1).sum(axis=1) for axis, size in enumerate(cells.shape)]
    return max(0.0, sum(map(entropy, marginals)) - entropy(cells))


class DensityPredictor(Predictor):
    """`symbols` gives, for each axis, the symbol of each id and then that of an unknown id, or −1 if it has none."""

    members: Sequence[DensityMember]
    rules = certified_rules = ("density",)
    best_rule = "density"
    loss_name = "log loss"
    certified_quantity = "log-loss"

    def __init__(self, members: Sequence[DensityMember], symbols: Sequence[Array]) -> None:
        self.members = members
        self.symbols = symbols
        self.open_alphabet = any(each[-1] >= 0 for each in symbols)
        self.scope = ("with all unseen ids merged into one",) if self.open_alphabet else ()
        self.held_out_assumptions = (_RANGE_FROM_TRAINING,)
        if not self.open_alphabet:
            self.held_out_assumptions += ("The lists of ids were fixed before the data were seen.",)

    def assignment(self, axis: int) -> Array:
        return self.members[0].density.assignments[axis][self.symbols[axis][:-1]]

    def cell_table(self) -> Array:
        return self.members[0].density.cells

    def unseen(self, codes: Sequence[Array]) -> Array:
        return np.asarray(
            np.any([each[column] == each[-1] for each, column in zip(self.symbols, codes, strict=True)], 0)
        )

    def log_probability(self, codes: Sequence[Array]) -> Array:
        """ln q, which is −∞ outside the alphabet."""
        symbols = [each[column] for each, column in zip(self.symbols, codes, strict=True)]
        logs = np.logaddexp.reduce([member.density.log_probability(symbols) for member in self.members])
        return np.where(np.min(symbols, axis=0) < 0, -np.inf, logs - math.log(len(self.members)))

    def losses(self, codes: Sequence[Array], observed: Array, rule: str) -> tuple[Array, Array]:
        return -self.log_probability(codes), observed

    def loss_range(self) -> tuple[float, float]:
        """q is Πq(xᵢ) times an average of q(c)/Πq_Q(cᵢ), so the least of each factor bounds it from below."""
        worst = -math.inf
        for density in (member.density for member in self.members):
            masses = np.ix_(*(q_x @ q_c for q_x, q_c in zip(density.marginals, density.assignments, strict=True)))
            lift = np.log(density.cells) - sum(np.log(mass) for mass in masses)
            worst = max(worst, -float(lift.min()) - sum(math.log(q_x.min()) for q_x in density.marginals))
        return -1e-9, worst + 1e-9

    def sample(self, n: int, rng: np.random.Generator) -> list[Array]:
        """The symbols of n draws, for each axis."""
        drawn = [np.empty(n, dtype=np.intp) for _ in self.symbols]
        owners = rng.integers(len(self.members), size=n)
        for owner, member in enumerate(self.members):
            rows = np.flatnonzero(owners == owner)
            cells = member.density.cells
            clusters = np.unravel_index(rng.choice(cells.size, len(rows), p=cells.ravel()), cells.shape)
            for column, of_axis, table in zip(drawn, clusters, member.density.members(), strict=True):
                for cluster in np.unique(of_axis):
                    chosen = rows[of_axis == cluster]
                    column[chosen] = rng.choice(len(table), len(chosen), p=table[:, cluster])
        return drawn

    @cached_property
    def evidence(self) -> pb.GridCounts | pb.MixtureCounts | None:
        each = [member.evidence.with_gammas(member.density.gammas) for member in self.members if member.evidence]
        if not each:
            return None
        return each[0] if len(each) == 1 else pb.MixtureCounts(members=each)

    def training_loss(self) -> float:
        return float(np.mean([member.training_loss for member in self.members]))

    def dump(self) -> Mapping[str, Any]:
        members = [vars(member) | {"density": vars(member.density)} for member in self.members]
        return {"kind": "density", "symbols": list(self.symbols), "members": members}

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Self:
        """The predictor that `dump` described."""
        members = [
            DensityMember(**each | {"density": pb.FactorDensity(**each["density"])}) for each in state["members"]
        ]
        return cls(members, state["symbols"])
