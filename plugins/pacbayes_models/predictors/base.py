"""What every predictor can be asked."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Self

import numpy as np

import pacbayes_toolkit as pb

from ..arrays import Floats, Integers, Items, Mask, Values


class Predictor(ABC):
    """An equal mixture of fitted `members`. `codes` are positions in the model's lists of ids, and −1 is unknown."""

    members: Sequence[object]
    rules: tuple[str, ...]
    best_rule: str
    certified_rules: tuple[str, ...]
    """Those that the evidence from the training data covers, the default first."""
    loss_name: str
    prediction_name: str
    """The heading of a column of predictions."""
    certified_quantity: str
    """The name of the loss among the quantities of the evidence from the training data."""
    covers_new_ids: bool
    """Whether its loss is finite on ids that the fit did not see."""
    scope: tuple[str, ...] = ()
    held_out_assumptions: tuple[str, ...] = ()

    @classmethod
    @abstractmethod
    def mixture_of(cls, parts: Sequence[Self]) -> Self:
        """The equal mixture of predictors that were fitted to one problem."""

    @property
    @abstractmethod
    def evidence(self) -> pb.Evidence | None:
        """The evidence from the training data, unless they are of a kind that gives none."""

    @abstractmethod
    def assignment(self, axis: int) -> Floats:
        """q(c|x) of the first member, with a row for each id."""

    @abstractmethod
    def cell_table(self) -> Items:
        """What the first member holds in each cell."""

    @abstractmethod
    def unseen(self, codes: Sequence[Integers]) -> Mask:
        """Whether each row has an id that the fit knew nothing of."""

    @abstractmethod
    def predict(self, codes: Sequence[Integers], rule: str, draws: Callable[[], Floats]) -> Items:
        """A prediction for each row, in the user's terms. `draws` gives a uniform number for each, if one is needed."""

    @abstractmethod
    def observed_in(self, table: pb.Table) -> Values:
        """The values of new data, as `losses` takes them."""

    @abstractmethod
    def losses(self, codes: Sequence[Integers], observed: Values, rule: str) -> Floats:
        """The loss of one observation on each row."""

    @abstractmethod
    def loss_range(self) -> tuple[float, float]:
        """The least and greatest loss on any observation, seen or not."""

    @abstractmethod
    def training_loss(self) -> float:
        """The empirical loss that the fit minimised."""

    @abstractmethod
    def dump(self) -> Mapping[str, object]:
        """The state, for saving."""

    def counts(self, observed: Values) -> Floats:
        """How many observations each row stands for."""
        return np.ones(len(observed))

    def name_of_loss(self, rule: str) -> str:
        """The key of the rule's mean loss in an evaluation."""
        return rule

    def distribution(self, codes: Sequence[Integers]) -> tuple[Items, Floats]:
        """What the Gibbs rule can predict, and the probability of each for each row."""
        raise self.unknown_rule("distribution")

    def unknown_rule(self, rule: str) -> pb.InputError:
        """The error for a rule that this predictor does not have."""
        return pb.InputError(f"rule must be one of {', '.join(self.rules)}, not {rule!r:.60}")
