"""The same work on a Dask cluster, which the test starts on loopback."""

import pytest
from distributed import LocalCluster

import pacbayes_toolkit as pb
from pacbayes_models import RatingCoclustering
from samples import ratings


def test_a_campaign_and_a_search_give_the_same_result_on_a_cluster():
    class Local(pb.Bound):
        name, accepts = "local", pb.MeanLoss

        def upper(self, evidence, delta):
            return evidence.empirical + 0.1

    settings = {"scenarios": ["point-masses", "graded-losses"], "trials": 50}
    model = RatingCoclustering((3, 3), scale=(1, 5))
    here = pb.validate([Local(), "kl"], **settings), model.fit(ratings(), "rating").certificate()
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        report = pb.validate([Local(), "kl"], scheduler=address, **settings)
        certificate = model.set_params(scheduler=address).fit(ratings(), "rating").certificate()
    assert (report, certificate) == here
    with pytest.raises(pb.InputError, match="no Dask scheduler answers"):
        pb.validate("kl", scheduler=address, **settings)
