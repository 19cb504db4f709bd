"""Whole-procedure scenarios for the ways in for a user's own model."""

import math
from dataclasses import dataclass

import numpy as np
import openpyxl
import pandas as pd
import sklearn
from scipy.special import ndtr, softmax
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import pacbayes_toolkit as pb
from whole import as_certificate, command, scenario, scratch_folder


def coins():
    """Each of 200 columns is a hypothesis whose losses are fair coins, so the luckiest is as bad as any."""
    return {"X": np.random.default_rng(0).integers(2, size=(10_000, 200)).astype(bool), "n": 100}


def longer_coins():
    return coins() | {"n": 5000}


def noise(rows=50_000, n=4000):
    """Fair coins for labels, so that only a leak can certify less than a half."""
    rng = np.random.default_rng(0)
    return {"X": rng.standard_normal((rows, 2), dtype=np.float32), "y": rng.integers(2, size=rows), "n": n}


def separable():
    X = np.random.default_rng(0).standard_normal((10_000, 5))
    return {"X": X, "y": (X.sum(axis=1) > 0).astype(int), "n": 500}


def luckiest(X):
    """The errors of the best column, and its loss."""
    best = X.mean(axis=0).argmin()
    return X[:, best], lambda X, y: X[:, best]


def held_out(X, y, delta, kind):
    errors, loss = luckiest(X)
    return pb.certify_losses(errors.astype(kind), candidates=X.shape[1], delta=delta), loss


def compared(X, y, delta, plugin=None):
    errors, loss = luckiest(X)
    evidence = pb.ErrorCount(errors=errors.sum(), n=len(errors), kl=math.log(X.shape[1]))
    return pb.compare(evidence, delta=delta, bounds=plugin and ["kl", plugin]).best, loss


class Impossible(pb.Bound):
    name, accepts = "impossible", pb.MeanLoss

    def upper(self, evidence, delta):
        return -1.0


def figures_by_command(X, y, delta, subcommand):
    errors, loss = luckiest(X)
    printed = command(f"{subcommand} --errors {errors.sum()} --n {len(errors)} --kl {math.log(X.shape[1])}", delta)
    return as_certificate(printed.get("best", printed)), loss


def losses_in_a_file(X, y, delta, write):
    with scratch_folder():
        printed = command(f"losses {write(X[:, 0])}", delta)
    return as_certificate(printed), lambda X, y: X[:, 0]


def plain_text(errors):
    np.savetxt("losses.txt", errors, "%d")
    return "losses.txt"


def blank_where_it_failed(errors):
    pd.DataFrame({"loss": np.where(errors, np.nan, 0), "": ""}).to_csv("losses.csv", index=False)
    return "losses.csv"


def workbook(errors, failure):
    """In the second column, where a cell without a value looks like an empty row."""
    book = openpyxl.Workbook()
    for error in errors:
        book.active.append([None, failure if error else 0])
    book.save("losses.xlsx")
    return "losses.xlsx"


def posterior(X, y, delta, learnt=False, **options):
    def near_the_luckiest(part):
        return np.eye(X.shape[1])[part.mean(axis=0).argmin()]

    result = pb.certify_posterior(X, pb.learn_prior(near_the_luckiest, X) if learnt else None, delta=delta, **options)
    return result.certificate, lambda X, y: X @ result.posterior


def posterior_by_command(X, y, delta):
    with scratch_folder():
        np.savetxt("losses.csv", X, "%d", ",")
        printed = command("posterior losses.csv", delta)
    return as_certificate(printed["certificate"]), lambda X, y: X @ list(printed["posterior"].values())


def stochastic(X, y, delta, rng, hypothesis, **options):
    """The posterior is its prior, N(1, I), and `hypothesis(rng)` is supposed to draw from it."""
    mean = np.ones(X.shape[1])

    def draw_loss(rng, X, y):
        return (X @ hypothesis(rng) > 0) != y

    def gibbs_loss(X, y):
        return ndtr(-(2 * y - 1) * (X @ mean) / np.linalg.norm(X, axis=1))

    settings = {"kl": 0, "draws": 300, "delta": delta, "seed": rng.integers(2**32), "progress": False}
    return pb.certify_stochastic(draw_loss, (X, y), **settings, **options), gibbs_loss


def two_hypotheses():
    """One always errs and one never does, on so many rows that all the doubt lies in the draws."""
    return {"X": np.tile([False, True], (20_000, 1)), "n": 5000}


def one_hypothesis_in_order():
    """It errs on half of the rows, which the procedure sorts."""
    return {"X": np.tile([[False, False], [True, True]], (20_000, 1)), "n": 5000}


def even_mixture(X, y, delta, rng, draw, **options):
    """The posterior is its prior, half on each of two columns. The best of any `candidates` runs is kept."""
    even = np.array([0.5, 0.5])

    def draw_loss(rng, rows):
        return rows[np.arange(len(rows)), draw(even, rng, len(rows))]

    settings = {"kl": 0, "draws": 40, "delta": delta, "progress": False, "monte_carlo_share": 0.9} | options
    in_order = X[X[:, 0].argsort()]
    seeds = rng.integers(2**32, size=options.get("candidates", 1))
    runs = [pb.certify_stochastic(draw_loss, (in_order,), seed=seed, **settings) for seed in seeds]
    return min(runs, key=lambda certificate: certificate.upper), lambda X, y: X @ even


def recursive(X, y, delta, rng, draw, low=0, high=1, in_place=False, **options):
    """Each posterior leans hard on the columns that were lucky on its own chunk. An error costs `high`."""

    def update(prior, n, chunk):
        posterior = softmax(np.log(prior + 1e-300) - chunk.sum(axis=0))
        if in_place:
            prior[:] = posterior
        return prior if in_place else posterior

    def draw_loss(posterior, rng, rows):
        errors = rows[np.arange(len(rows)), draw(posterior, rng, len(rows))]
        return errors if (low, high) == (0, 1) else np.where(errors, high, low)

    uniform = np.full(X.shape[1], 1 / X.shape[1])
    settings = {"loss_range": (low, high), "delta": delta, "seed": rng.integers(2**32), "progress": False}
    result = pb.certify_recursive(update, draw_loss, (X,), prior=uniform, kl=pb.categorical_kl, **settings, **options)
    return result.certificate, lambda X, y: low + (high - low) * (X @ result.posterior)


def one_for_all(posterior, rng, rows):
    return rng.choice(len(posterior), p=posterior)


def one_for_each(posterior, rng, rows):
    return rng.choice(len(posterior), rows, p=posterior)


def one_for_each_third(posterior, rng, rows):
    return rng.choice(len(posterior), 3, p=posterior)[3 * np.arange(rows) // rows]


def the_mode(posterior, rng, rows):
    return posterior.argmax()


def unequal_columns():
    """One column never errs and the other always does, so one draw for all rows says nothing of their mixture."""
    return {"X": np.tile([False, True], (1000, 1)), "n": 300}


def recursive_on_a_wide_posterior(X, y, delta, rng):
    def draw_loss(posterior, rng, rows):
        return rows[:, one_for_all(posterior, rng, len(rows))]

    even = np.array([0.5, 0.5])
    settings = {"chunks": 2, "delta": delta, "seed": rng.integers(2**32), "progress": False}
    result = pb.certify_recursive(
        lambda prior, *_: prior, draw_loss, (X,), prior=even, kl=pb.categorical_kl, **settings
    )
    return result.certificate, lambda X, y: X @ even


def ids_with_random_labels():
    return {"X": np.arange(20_000)[:, None], "y": np.random.default_rng(0).integers(2, size=20_000), "n": 2000}


def recursive_memoriser(X, y, delta, rng, in_place=False, **options):
    """Each posterior leans to the label of every id in its chunk, which only the KL and the unseen rows can offset."""
    leaning = 0.75

    def update(prior, n, ids, labels):
        posterior = prior if in_place else prior.copy()
        posterior[ids[:, 0], labels] = leaning
        posterior[ids[:, 0], 1 - labels] = 1 - leaning
        return posterior

    def draw_loss(posterior, rng, ids, labels):
        return rng.random(len(ids)) > posterior[ids[:, 0], labels]

    even = np.full((20_000, 2), 0.5)
    settings = {"delta": delta, "seed": rng.integers(2**32), "progress": False, "draws_per_row": True}
    result = pb.certify_recursive(update, draw_loss, (X, y), prior=even, kl=pb.categorical_kl, **settings, **options)
    return result.certificate, lambda X, y: 1 - result.posterior[X[:, 0], y]


def single_draw(X, y, delta, rng):
    posterior = softmax(-X.sum(axis=0) / 2)
    drawn = rng.choice(len(posterior), p=posterior)
    log_ratio = math.log(posterior[drawn] * len(posterior))
    evidence = pb.SingleDrawLoss(empirical=X[:, drawn].mean(), n=len(X), log_ratio=log_ratio)
    return pb.certify(evidence, delta=delta), lambda X, y: X[:, drawn]


def transductive(X, y, delta):
    errors, loss = luckiest(X)
    evidence = pb.TransductiveLoss(empirical=errors.mean(), n=len(X), total=200, kl=math.log(X.shape[1]))
    return pb.compare(evidence, delta=delta).best, loss


def a_small_table():
    return {"X": coins()["X"][:200], "n": 100, "sampling": "without-replacement"}


@dataclass(frozen=True, kw_only=True)
class WithVariance(pb.MeanLoss):
    variance: float


@dataclass(frozen=True, kw_only=True)
class WithDeclaredVariance(WithVariance):
    loss_powers = {"variance": 2}


class Bernstein(pb.Bound):
    """Maurer and Pontil's, which is right for a loss in [0, 1]."""

    name, accepts = "bernstein", WithVariance

    def upper(self, evidence, delta):
        nats = math.log(2 / delta)
        return (
            evidence.empirical + math.sqrt(2 * evidence.variance * nats / evidence.n) + 7 * nats / 3 / (evidence.n - 1)
        )


def a_plugins_field(X, y, delta, unit, kind=WithVariance):
    losses = unit * X[:, 0]
    evidence = kind(empirical=losses.mean(), variance=losses.var(ddof=1), n=len(X), kl=0, loss_range=(0, unit))
    return pb.certify(evidence, Bernstein(), delta), lambda X, y: unit * X[:, 0]


def one_coin():
    return {"X": np.array([[0.0], [1.0]]), "n": 100_000}


def vote(X, y, delta, grow):
    """`grow` returns the forest, and the order of the rows that it is then certified on."""
    forest, order = grow(X, y)
    certified = pb.certify_forest(forest, X[order], y[order], delta=delta)
    return certified.certificate, lambda X, y: certified.predict(X) != y


AS_FITTED, REVERSED = slice(None), slice(None, None, -1)


def pipelines(**settings):
    return BaggingClassifier(make_pipeline(DecisionTreeClassifier()), 10, **settings)


def forest_as_fitted(X, y):
    return RandomForestClassifier(10).fit(X, y), AS_FITTED


def pipelines_as_fitted(X, y):
    return pipelines().fit(X, y), AS_FITTED


def pipelines_on_other_rows(X, y):
    return pipelines().fit(X, y), REVERSED


def monotonic_trees_on_other_rows(X, y):
    return RandomForestClassifier(10, monotonic_cst=X.shape[1] * [0]).fit(X, y), REVERSED


def settings_changed_afterwards(X, y):
    return pipelines(max_samples=0.7).fit(X, y).set_params(bootstrap=False), AS_FITTED


def grown_on_other_rows(X, y):
    forest = RandomForestClassifier(1, warm_start=True).fit(X, y)
    forest.set_params(n_estimators=15).fit(X[REVERSED], y[REVERSED])
    return forest.set_params(warm_start=False), AS_FITTED


class LabelEncoding(TransformerMixin, BaseEstimator):
    """Replaces the first feature by the label that it came with, as target encoding does to an id."""

    def fit(self, X, y):
        self.labels_ = dict(zip(X[:, 0].tolist(), y.tolist(), strict=True))
        return self

    def transform(self, X):
        return np.array([[self.labels_.get(value, 0)] for value in X[:, 0].tolist()])


def routed_while_fitting(X, y):
    """With routing, the encoding sees the out-of-bag rows too."""
    with sklearn.config_context(enable_metadata_routing=True):
        voter = make_pipeline(LabelEncoding(), GaussianNB().set_fit_request(sample_weight=True))
        return BaggingClassifier(voter, 3, max_samples=0.5).fit(X, y), AS_FITTED


def vote_of_a_refitted_forest(X, y, delta):
    forest = RandomForestClassifier(10).fit(X, y)
    certified = pb.certify_forest(forest, X, y, delta=delta, optimise=False)
    forest.fit(X, 1 - y)
    return certified.certificate, lambda X, y: certified.predict(X) != y


def an_easy_rule():
    law = noise(rows=10_000, n=1000)
    return law | {"y": (law["X"][:, 0] > 0).astype(int)}


NOT_AS_FITTED = "not the rows that the forest was fitted to"
SCENARIOS = (
    scenario("losses: errors of the best candidate", held_out, coins, kind=bool),
    scenario("losses: numbers of the best candidate", held_out, coins, kind=float),
    scenario("losses: a text file", losses_in_a_file, coins, write=plain_text),
    scenario("losses: blank rows for failures", losses_in_a_file, coins, "empty rows", write=blank_where_it_failed),
    scenario("losses: formulas", losses_in_a_file, coins, "no stored value", write=lambda each: workbook(each, "=1")),
    scenario("losses: sheet errors", losses_in_a_file, coins, "#REF!", write=lambda each: workbook(each, "#REF!")),
    scenario("compare", compared, coins),
    scenario("compare: an impossible claim", compared, coins, plugin=Impossible()),
    scenario("compare: the command", figures_by_command, coins, subcommand="compare"),
    scenario("bound: the command", figures_by_command, coins, subcommand="bound binomial"),
    scenario("certify: a plugin's field", a_plugins_field, one_coin, unit=1),
    scenario("certify: a plugin's field in small units", a_plugins_field, one_coin, "what unit", unit=0.01),
    scenario(
        "certify: a declared field in small units", a_plugins_field, one_coin, unit=0.01, kind=WithDeclaredVariance
    ),
    scenario("posterior", posterior, coins),
    scenario("posterior: a learnt prior", posterior, coins, learnt=True),
    scenario("posterior: by its variance", posterior, coins, bound="empirical-bernstein"),
    scenario("posterior: by χ²", posterior, longer_coins, bound="chi-squared"),
    scenario("posterior: the command", posterior_by_command, coins),
    scenario("stochastic", stochastic, separable, hypothesis=lambda rng: rng.normal(1, 1, 5)),
    scenario("stochastic: frozen draws", stochastic, separable, "fresh_draws", hypothesis=lambda rng: np.ones(5)),
    scenario("stochastic: blocks", even_mixture, two_hypotheses, draw=one_for_all, block_size=100),
    scenario(
        "stochastic: blocks of sorted rows",
        even_mixture,
        one_hypothesis_in_order,
        draw=one_for_all,
        block_size=5,
        fresh_draws=True,
    ),
    scenario("stochastic: frozen blocks", even_mixture, two_hypotheses, "fresh_draws", draw=the_mode, block_size=100),
    scenario(
        "stochastic: the best candidate",
        even_mixture,
        two_hypotheses,
        draw=one_for_all,
        block_size=1,
        candidates=30,
        fresh_draws=True,
    ),
    scenario("stochastic: a draw for each row", even_mixture, two_hypotheses, draw=one_for_each, draws_per_row=True),
    scenario(
        "stochastic: one draw that passes for many",
        even_mixture,
        two_hypotheses,
        "draw_loss",
        draw=one_for_all,
        draws_per_row=True,
    ),
    scenario(
        "stochastic: a draw for each batch",
        even_mixture,
        two_hypotheses,
        "share one hypothesis",
        draw=one_for_each_third,
        draws_per_row=True,
    ),
    scenario("recursive", recursive, longer_coins, draw=one_for_each, draws_per_row=True),
    scenario("recursive: a memoriser", recursive_memoriser, ids_with_random_labels),
    scenario("recursive: a memoriser in place", recursive_memoriser, ids_with_random_labels, in_place=True),
    scenario("recursive: a memorising prior", recursive_memoriser, ids_with_random_labels, chunks=[1800, 200], gamma=0),
    scenario("recursive: one row at a time", recursive_on_a_wide_posterior, unequal_columns),
    scenario(
        "recursive: learning in place", recursive, longer_coins, draw=one_for_each, draws_per_row=True, in_place=True
    ),
    scenario(
        "recursive: stars, and γ above 1",
        recursive,
        longer_coins,
        draw=one_for_each,
        draws_per_row=True,
        low=1,
        high=5,
        gamma=1.2,
        chunks=[1000, 4000],
    ),
    scenario("recursive: frozen draws", recursive, coins, "fresh_draws", draw=the_mode, draws_per_row=True),
    scenario("single draw", single_draw, coins),
    scenario("transductive", transductive, a_small_table),
    scenario("forest", vote, an_easy_rule, grow=forest_as_fitted),
    scenario("forest: pipelines", vote, an_easy_rule, grow=pipelines_as_fitted),
    scenario("forest: pipelines, other rows", vote, noise, NOT_AS_FITTED, grow=pipelines_on_other_rows),
    scenario("forest: monotonic, other rows", vote, noise, NOT_AS_FITTED, grow=monotonic_trees_on_other_rows),
    scenario("forest: settings changed", vote, noise, NOT_AS_FITTED, grow=settings_changed_afterwards),
    scenario("forest: grown on other rows", vote, noise, NOT_AS_FITTED, grow=grown_on_other_rows),
    scenario("forest: routing", vote, noise, NOT_AS_FITTED, grow=routed_while_fitting),
    scenario("forest: refitted afterwards", vote_of_a_refitted_forest, an_easy_rule),
)
