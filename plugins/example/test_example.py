import pytest

import pacbayes_toolkit as pb
from pacbayes_example import Hoeffding
from pacbayes_toolkit.testing import check_bound


def test_hoeffding_keeps_its_contract_and_is_not_refuted():
    check_bound(Hoeffding())


def test_hoeffding_has_its_worked_value():
    # λ = 0.04, so it is 0.1 + 0.005 + (5 + 2.995732)/400.
    certificate = pb.certify(pb.MeanLoss(empirical=0.1, n=10_000, kl=5), Hoeffding())
    assert certificate.upper == pytest.approx(0.12498933)
