"""A bound sees every field of a kind in the unit that the kind declares, or not at all."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pacbayes_toolkit as pb
from kinds import MEAN, Spy, kind


def as_seen(evidence, accepts=None):
    spy = Spy(accepts or type(evidence))
    pb.certify(evidence, spy)
    return spy.saw


@kind
class Summary(pb.MeanLoss):
    quartiles: object
    deviation: float
    by_name: dict
    count: int
    label: str = "text has no unit"
    sorted: bool = False

    loss_fields = ("quartiles",)
    loss_powers = {"deviation": 1, "by_name": 2, "count": 0}

    @cached_property
    def variance(self):
        return self.deviation**2


def summary_of(losses, loss_range):
    figures = {"quartiles": np.quantile(losses, [0.25, 0.75]).tolist(), "by_name": {"variances": [losses.var()]}}
    return Summary(
        empirical=losses.mean(), deviation=losses.std(), count=7, n=9, kl=2, loss_range=loss_range, **figures
    )


@given(st.floats(-100, 100), st.floats(0.01, 100), st.integers(0, 99))
def test_a_bound_sees_what_the_rescaled_losses_would_have_given(low, width, seed):
    unit = np.random.default_rng(seed).uniform(0.1, 0.9, 9)
    evidence = summary_of(low + width * unit, (low, low + width))
    assert evidence.variance == pytest.approx(width**2 * unit.var())  # It is now cached, in the user's units.
    seen = as_seen(evidence)
    assert (seen.empirical, seen.deviation, seen.variance) == pytest.approx((unit.mean(), unit.std(), unit.var()))
    assert seen.quartiles == pytest.approx(np.quantile(unit, [0.25, 0.75]))
    assert seen.by_name["variances"][0] == pytest.approx(unit.var())
    assert (seen.count, seen.n, seen.kl, seen.label, seen.loss_range) == (7, 9, 2, evidence.label, (0, 1))


@kind
class Undeclared(pb.MeanLoss):
    extra: object = 0.25


@pytest.mark.parametrize(
    "extra",
    [
        0.25,
        3,
        np.float32(1),
        [1.0],
        {"a": (2,)},
        np.ones(2),
        np.array([1.0], dtype=object),
        deque([1]),
        SimpleNamespace(sd=1),
    ],
)
def test_an_undeclared_number_is_an_error_once_it_could_be_misread(extra):
    assert as_seen(Undeclared(**MEAN, extra=extra)).extra is extra
    scaled = Undeclared(**MEAN, extra=extra, loss_range=(0, 4))
    with pytest.raises(pb.PluginError, match=r"what unit extra is in.*loss_powers"):
        as_seen(scaled)
    assert pb.certify(scaled, "kl").upper == pb.certify(pb.MeanLoss(**MEAN, loss_range=(0, 4)), "kl").upper
    withheld = as_seen(scaled, accepts=pb.MeanLoss).extra
    for use in bool, float, np.sqrt, lambda value: 2 * value, lambda value: value == 0, lambda value: value > 0:
        with pytest.raises(pb.PluginError, match="what unit extra is in"):
            use(withheld)


def test_a_kind_with_slots_is_rescaled_and_certified():
    @dataclass(frozen=True, kw_only=True, slots=True)
    class Slotted(pb.MeanLoss):
        variance: float
        loss_powers = {"variance": 2}

    seen = as_seen(Slotted(empirical=2, variance=4, kl=0, n=10, loss_range=(1, 5)))
    assert (seen.empirical, seen.variance, seen.n) == (0.25, 0.25, 10)


def test_evidence_inside_evidence_is_rescaled_too():
    member = pb.GridLoss(assignments=[np.eye(2)], empirical=2, n=10, levels=2, loss_range=(1, 5))
    (seen,) = as_seen(pb.MixtureLoss(members=[member])).members
    assert (seen.empirical, seen.loss_range, seen.levels) == (0.25, (0, 1), 2)


@pytest.mark.parametrize(
    ("declarations", "cause"),
    [
        ({"loss_powers": {"extar": 2}}, "'extar', which is not among its fields"),
        ({"batched_fields": {"extar": 0}}, "'extar'"),
        ({"loss_fields": ("extra",), "loss_powers": {"extra": 1}}, "keep one"),
        ({"loss_powers": ("extra",)}, "as mappings"),
        ({"loss_fields": "extra"}, "as a tuple of names"),
        ({"flags": {"extra": "help"}}, r"pb\.Flag"),
    ],
)
def test_a_wrong_declaration_is_named(declarations, cause):
    wrong = kind(type("Wrong", (Undeclared,), declarations))
    with pytest.raises(pb.PluginError, match=cause):
        wrong(**MEAN)
    with pytest.raises(pb.PluginError, match=cause):
        pb.register(Spy(wrong))


def test_units_on_a_kind_that_is_never_rescaled_are_refused():
    wrong_base = kind(type("WrongBase", (pb.Evidence,), {"loss_powers": {"n": 0}}))
    with pytest.raises(pb.PluginError, match="BoundedLoss"):
        as_seen(wrong_base(n=10))
