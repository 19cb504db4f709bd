import pytest

import pacbayes_toolkit as pb
from pacbayes_example import Hoeffding
from pacbayes_example_evidence import LossSpread, SecondMoment
from pacbayes_toolkit.testing import check_bound


def test_hoeffding_keeps_its_contract_and_is_not_refuted():
    check_bound(Hoeffding())


def test_hoeffding_has_its_worked_value():
    # λ = 0.04, so it is 0.1 + 0.005 + (5 + 2.995732)/400.
    certificate = pb.certify(pb.MeanLoss(empirical=0.1, n=10_000, kl=5), Hoeffding())
    assert certificate.upper == pytest.approx(0.12498933)


def test_second_moment_keeps_its_contract_and_is_not_refuted():
    check_bound(SecondMoment())


@pytest.mark.parametrize(("low", "unit"), [(0, 1), (-3, 0.01), (1, 4)])
def test_second_moment_has_its_worked_value_in_any_unit(low, unit):
    # ln(10·8/0.05) = 7.377759, and g = ⅛ is best, so it is 0.1 + (0.04 + 0.01)/8 + 8·7.377759/10,000.
    figures = {"empirical": low + 0.1 * unit, "variance": 0.04 * unit**2, "loss_range": (low, low + unit)}
    certificate = pb.certify(LossSpread(**figures, candidates=10, n=10_000), SecondMoment())
    assert (certificate.upper - low) / unit == pytest.approx(0.11215221)
