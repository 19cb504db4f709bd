"""Predicting and evaluating, for each of the two kinds of predictor."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

import pacbayes_toolkit as pb
from pacbayes_toolkit.authoring import interval, whole_number

from ..arrays import Array
from ..predictors.density import DensityPredictor
from ..predictors.levels import LevelPredictor
from ..predictors.losses import SCALE_LOSSES, ScaleLoss
from . import inputs
from .base import Coclustering
from .hashing import hashed_rows

MOST_LEVELS = 1000


class Predicting(Coclustering):
    """A model that can be asked for predictions by rule, and knows which rules its certificate covers."""

    _categories: Array | None = None

    def _scale_loss(self, name: str, scale: Any, levels: Any, table: pb.Table, zero: bool = False) -> ScaleLoss:
        """The loss on `scale`, which the values must keep to, or on one that spans them (and 0, if `zero`)."""
        if levels is not None and whole_number("levels", levels, least=2) > MOST_LEVELS:
            raise pb.InputError(f"levels is past the limit of {MOST_LEVELS}; use fewer")
        if scale is not None:
            low, high = interval("scale", scale)
            table.numbers(low, high, "mend the value, or declare the scale that the data really have")
        else:
            values = table.numbers()
            low, high = (float(end(values, initial=0 if zero else values[0])) for end in (np.min, np.max))
            high = high if high > low else low + max(1.0, abs(low))
            self._disclosures.doubt(
                f"the scale {low:g} to {high:g} was read off the data", "declare it with --scale (scale=)", "scale"
            )
        if not 1e-100 < high - low < 1e100:
            raise pb.InputError(f"the scale {low:g} to {high:g} is too wide or narrow to compute with; change its unit")
        return SCALE_LOSSES[name](low, high, 2)

    @property
    def covered_rules_(self) -> tuple[str, ...]:
        covered = self._provenance.predictor
        assert covered is not None
        return covered.rules

    @property
    def rule_(self) -> str:
        return self.covered_rules_[0]

    def _within_scope(self, table: pb.Table) -> Array:
        """Which rows the certificate speaks of. A closed alphabet or a fixed set of positions leaves new ids out."""
        predictor = self._predictor
        closed = isinstance(predictor, DensityPredictor) and not predictor.open_alphabet
        if closed or self._provenance.sampling == pb.Sampling.FIXED_POSITIONS:
            return ~predictor.unseen(self._codes(table))
        return np.ones(len(table), dtype=bool)

    def _rule(self, rule: str | None) -> str:
        check_is_fitted(self)
        return str(inputs.one_of("rule", rule or self.rule_, self._predictor.rules))

    def _predict(self, table: pb.Table, rule: str | None, random_state: Any = None) -> Array:
        rule = self._rule(rule)
        codes = self._codes(table)
        predictor = self._predictor
        if isinstance(predictor, DensityPredictor):
            return predictor.log_probability(codes)
        assert isinstance(predictor, LevelPredictor)
        rng = np.random.default_rng([self._seed, 3] if random_state is None else random_state)
        predictions = predictor.predict(codes, rule, _draws(table, rng) if rule == "gibbs" else None)
        return predictions if self._categories is None else self._categories[predictions]

    def _distribution(self, table: pb.Table) -> tuple[Array, Array]:
        """The levels that the Gibbs rule can predict, and their probabilities for each row."""
        codes = self._codes(table)
        predictor = self._predictor
        assert isinstance(predictor, LevelPredictor)
        probabilities = np.empty((len(table), len(predictor.used_levels)))
        for rows, masses in predictor.distributions(codes):
            probabilities[rows] = masses
        levels = predictor.loss.levels if self._categories is None else self._categories
        return levels[predictor.used_levels], probabilities

    def _observed(self, table: pb.Table) -> Array:
        """The values of new data as the predictor's losses take them."""
        predictor = self._predictor
        if isinstance(predictor, DensityPredictor):
            return counts_of(table)
        if table.values is None:
            raise pb.InputError("the data have no values to compare the predictions with; give a value for each row")
        if self._categories is not None:
            return category_positions(table, self._categories)
        assert isinstance(predictor, LevelPredictor)
        low, high = predictor.loss.levels[[0, -1]]
        return table.numbers(low, high, "fit with a scale that holds every value")

    def _evaluate(self, table: pb.Table, only: str | None = None) -> dict[str, Any]:
        codes = self._codes(table)
        observed = self._observed(table)
        predictor = self._predictor
        counts = observed if isinstance(predictor, DensityPredictor) else np.ones(len(observed))
        if not counts.sum():
            raise pb.InputError("the data hold no observations to evaluate on")
        results: dict[str, Any] = {}
        for rule in [only] if only else predictor.rules:
            losses = predictor.losses(codes, observed, rule)[0]
            inside = np.isfinite(losses) & (counts > 0)
            mean = float(np.average(losses[inside], weights=counts[inside])) if inside.any() else np.inf
            results["log_loss" if rule == "density" else rule] = mean
        unseen = float(np.average(predictor.unseen(codes), weights=counts))
        return results | {"n": round(counts.sum()), "unseen_share": unseen, "covered": list(self.covered_rules_)}

    def _score(self, table: pb.Table) -> float:
        return -float(next(iter(self._evaluate(table, self._rule(None)).values())))


def _draws(table: pb.Table, rng: np.random.Generator) -> Array:
    """A uniform number for each row, from its ids. By position alone, every call with one row would get the same."""
    mixed = hashed_rows(table.ids, table.codes, salt=int(rng.integers(2**63)))
    earlier = pd.Series(mixed).groupby(mixed).cumcount().to_numpy(np.uint64)
    return np.asarray((pd.util.hash_array(mixed + earlier) >> np.uint64(11)) / 2.0**53)


def counts_of(table: pb.Table) -> Array:
    """How often each row occurred: once, unless it says otherwise."""
    if table.values is None:
        return np.ones(len(table))
    return table.numbers(0, 2.0**53, "counts cannot be negative")


def category_positions(table: pb.Table, categories: Array) -> Array:
    """The position of each value among `categories`."""
    assert table.values is not None
    if (missing := pd.isna(table.values)).any():
        raise pb.InputError(f"{table.where(int(missing.argmax()))} has no value; mend or remove it")
    positions = inputs.positions_in(categories, table.values)
    if positions.min() < 0:
        row = int(positions.argmin())
        known = ", ".join(f"{category!s:.20}" for category in categories[:12])
        raise pb.InputError(
            f"{table.where(row)} has {table.values[row]!s:.40}, which is not among the categories {known}; "
            "mend it, or fit with every category declared"
        )
    return positions
