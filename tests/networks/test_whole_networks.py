"""Every way from a module to a certificate is validated whole, and the manual's page on networks runs."""

import inspect

import pytest

import small  # noqa: F401  It sets the threads.
from manual import PAGES_THAT_NEED_PYTORCH, check_code_on
from pacbayes_gaussian import GaussianNetwork
from whole_networks import SCENARIOS


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_a_way_in_is_true_or_says_why_it_may_not_be(scenario):
    report = scenario.validate(trials=20)
    assert scenario.is_right(report), str(report)


def test_every_option_has_a_scenario(monkeypatch):
    taken = set()
    fit = GaussianNetwork.fit
    draw = GaussianNetwork.draw
    defaults = GaussianNetwork(None).get_params()

    def watched_fit(network, *data):
        taken.update(name for name, value in network.get_params().items() if value != defaults[name])
        return fit(network, *data)

    def watched_draw(network, *data, **options):
        taken.update(options, ("X", "y")[: len(data)])
        return draw(network, *data, **options)

    monkeypatch.setattr(GaussianNetwork, "fit", watched_fit)
    monkeypatch.setattr(GaussianNetwork, "draw", watched_draw)
    for scenario in SCENARIOS:
        scenario.validate(trials=1)
    assert {*defaults, *inspect.signature(draw).parameters} - taken == {"self"}


@pytest.mark.parametrize("page", PAGES_THAT_NEED_PYTORCH, ids=lambda page: page.name)
def test_the_code_on_a_page_runs_and_prints_what_the_page_quotes(page, run):
    check_code_on(page, run)
