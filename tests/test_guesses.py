"""Each guess between the data and the evidence is disclosed, names what settles it, and is then gone."""

import itertools
import json
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import pacbayes_toolkit as pb
from pacbayes_models import DensityCoclustering, GraphClustering, RatingCoclustering
from samples import counts, edge_list, graph, ratings

RATINGS, COUNTS, ADJACENCY = ratings(), counts()[0], graph(nodes=30)
EDGES = edge_list(ADJACENCY)
REVERSED = EDGES.set_axis(["target", "source"], axis=1)
SQUARE = counts(20, 20)[0]
STARS = np.triu(np.random.default_rng(0).integers(1, 6, (20, 20)))
NAMED = pd.DataFrame(COUNTS).rename(index="r{}".format, columns="c{}".format)
ONE_EDITED = SQUARE + SQUARE.T + np.eye(20, k=19, dtype=int)

RATE = RatingCoclustering(1, scale=(1, 5))
COUNT = DensityCoclustering(1)
PAIRS = GraphClustering(1, scale=(0, 1), nodes=range(30))
COMMUNITIES = GraphClustering(1, communities=True, nodes=range(30), directed=False)

# The model, its data, the argument that the condition names, and the settings that settle it.
GUESSES = {
    "last rating": (
        clone(RATE).set_params(repeats="last"),
        (pd.concat([RATINGS, RATINGS[:1]]), "rating"),
        {"repeats": "revised"},
    ),
    "all ratings": (RATE, (pd.concat([RATINGS, RATINGS[:1]]), "rating"), {"repeats": "all"}),
    "symmetric ratings": (RATE, (STARS + np.triu(STARS, 1).T,), {"repeats": "all"}),
    "scale": (RatingCoclustering(1), (RATINGS, "rating"), {"scale": (1, 5)}),
    "categories": (RatingCoclustering(1, loss="zero-one"), (RATINGS, "rating"), {"categories": [1, 2, 3, 4, 5]}),
    "events": (COUNT, (np.argwhere(COUNTS), 1), {"alphabet": "closed"}),
    "cross-tabulation": (COUNT, (NAMED,), {"alphabet": "closed"}),
    "symmetric counts": (COUNT, (SQUARE + SQUARE.T,), {"weights": "counts"}),
    "nearly symmetric counts": (COUNT, (sparse.csr_array(ONE_EDITED),), {"weights": "counts"}),
    "symmetric counts in another order": (
        clone(COUNT).set_params(alphabet="closed"),
        (pd.DataFrame(SQUARE + SQUARE.T).rename(index=str, columns=str).sample(frac=1, axis=1, random_state=0),),
        {"weights": "counts"},
    ),
    "scaled counts": (COUNT, (3 * COUNTS,), {"weights": "counts"}),
    "unnamed totals": (COUNT, (np.vstack([COUNTS, COUNTS.sum(axis=0)]),), {"weights": "counts"}),
    "triangle": (PAIRS, (sparse.triu(ADJACENCY),), {"directed": False}),
    "asymmetric matrix": (PAIRS, (ADJACENCY.toarray() * np.linspace(0.5, 1, 30),), {"directed": True}),
    "some arcs both ways": (PAIRS, (pd.concat([EDGES, REVERSED[:9]]),), {"directed": True}),
    "symmetric arcs": (clone(PAIRS).set_params(directed=True), (ADJACENCY,), {"directed": False}),
    "symmetric digraph": (PAIRS, (nx.from_scipy_sparse_array(ADJACENCY).to_directed(),), {"directed": False}),
    "unequal weights": (
        clone(PAIRS).set_params(directed=False, absent="zero"),
        (pd.concat([EDGES.assign(weight=1), REVERSED.assign(weight=0.5)]),),
        {"repeats": "mean"},
    ),
    "asymmetric booleans": (
        clone(PAIRS).set_params(directed=False),
        (np.random.default_rng(0).random((30, 30)) < 0.5,),
        {"repeats": "mean"},
    ),
    "repeated draws": (COMMUNITIES, (pd.concat([EDGES, EDGES[:9]]),), {"repeats": "all"}),
    "weights as counts": (COMMUNITIES, (100 * ADJACENCY,), {"weights": "ignore"}),
    "absent pairs": (PAIRS, (EDGES.assign(weight=0.5),), {"absent": "zero"}),
    "one stray zero": (PAIRS, (EDGES.assign(weight=np.sign(np.arange(len(EDGES)))),), {"absent": "zero"}),
    "near neighbours": (clone(PAIRS).set_params(distance_scale=1), (ADJACENCY,), {"absent": "zero"}),
    "listed nodes": (GraphClustering(1), (EDGES,), {"nodes": range(30)}),
    "cross-tabulated nodes": (
        clone(COMMUNITIES).set_params(nodes=None),
        (pd.DataFrame(ADJACENCY.toarray()).rename_axis("node"),),
        {"nodes": range(30)},
    ),
}


@pytest.mark.parametrize(("model", "data", "settling"), GUESSES.values(), ids=GUESSES)
def test_a_guess_names_the_flag_that_settles_it(model, data, settling):
    (condition,) = clone(model).fit(*data).evidence_.provenance.conditions
    (argument,) = settling
    assert condition.argument == argument
    assert f"--{argument}" in str(condition) or "--undirected" in str(condition)
    assert not clone(model).set_params(**settling).fit(*data).certificate().conditional


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (RATE, (STARS + np.tril(STARS[::-1, ::-1], -1),)),
        (COUNT, (SQUARE,)),
        (COUNT, (NAMED.reindex(index=[*NAMED.index, "unused"], columns=[*NAMED.columns, "unused"], fill_value=0),)),
        (clone(COUNT).set_params(holdout=0.2), (NAMED,)),
        (PAIRS, (ADJACENCY,)),
        (PAIRS, (pd.concat([EDGES, REVERSED]),)),
        (PAIRS, (pd.concat([EDGES, EDGES]),)),
        (clone(PAIRS).set_params(directed=True), (1.0 * (np.random.default_rng(0).random((30, 30)) < 0.003),)),
        (COMMUNITIES, (ADJACENCY,)),
        (COUNT, (np.array([50, 30, 20]),)),
        (PAIRS, (EDGES.assign(weight=np.arange(len(EDGES)) % 2),)),
        (PAIRS, (np.where(ADJACENCY.toarray(), 0.5, np.nan),)),
    ],
)
def test_clean_input_stays_unconditional(model, data):
    assert clone(model).fit(*data).certificate().conditions == ()


@pytest.mark.parametrize("triangle", [np.triu, np.tril])
def test_a_triangle_of_zeros_is_no_second_opinion(triangle):
    model = clone(PAIRS).set_params(directed=False)
    assert clone(model).fit(triangle(ADJACENCY.toarray())).certificate() == model.fit(ADJACENCY.toarray()).certificate()


def test_declared_draws_add_up_and_a_mirror_image_does_not():
    model = clone(COMMUNITIES).set_params(repeats="all")
    assert model.fit(pd.concat([EDGES, EDGES[:9], REVERSED[:5]])).certificate().n == len(EDGES) + 14
    assert model.fit(ADJACENCY).certificate().n == len(EDGES)
    with pytest.raises(pb.InputError, match="only communities"):
        clone(PAIRS).set_params(repeats="all").fit(pd.concat([EDGES, EDGES]).assign(weight=1))


def test_what_is_no_observation_is_refused():
    stored = sparse.csr_array((RATINGS["rating"], (RATINGS["user"], RATINGS["item"])))
    with pytest.raises(pb.InputError, match="pads its blocks"):
        RatingCoclustering(1, scale=(0, 5)).fit(stored.tobsr((2, 2)))
    with pytest.raises(pb.InputError, match="complex"):
        clone(RATE).fit(stored * (1 + 1j))


def test_edges_without_the_weight_that_others_have_are_disclosed():
    network = nx.Graph([(0, 1, {"weight": 0.5}), (1, 2)])
    assert "on 1 edge without one" in str(GraphClustering(1, scale=(0, 1)).fit(network).certificate())


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2), st.integers(1, 5)), min_size=8, max_size=40), st.data())
def test_row_order_changes_no_hold_out(rows, data):
    shuffled = data.draw(st.permutations(rows))
    for model in RatingCoclustering(1, scale=(1, 5), repeats="all", holdout=0.5), DensityCoclustering(1, holdout=0.5):
        first, second = (clone(model).fit(np.array(each)[:, :2], np.array(each)[:, 2]) for each in (rows, shuffled))
        assert first.certificate() == second.certificate()


@pytest.mark.parametrize("one_pair", [False, True])
def test_one_seed_does_not_always_hold_out_the_same_ranks(one_pair):
    """The predictor says 0 or 1, so the held-out loss shows the rank of the one row that is held out."""
    losses = set()
    for shift in range(12):
        ids = np.zeros((50, 1)) if one_pair else np.arange(50)[:, None] + 100 * shift
        model = RatingCoclustering(1, scale=(0, 1), levels=2, repeats="all", holdout=0.02)
        loss = model.fit(ids, np.arange(50) / 200 + shift * 1e-9).certificate().empirical
        losses.add(round(loss, 5))
    assert len(losses) > 6


def test_the_path_holds_no_certificate_that_is_not_one():
    events = np.random.default_rng(0).zipf(1.8, size=(600, 2))
    for select in "bound", "validation":
        model = DensityCoclustering(2, holdout=0.3, select=select).fit(events, y=1)
        assert model.path_["certificate"].isna().all()
        assert model.path_["score"].notna().all()
        assert all(axes.has_data() for axes in model.plot_path().axes)
    assert DensityCoclustering(2).fit(events, y=1).path_["conditional"].all()
    assert not DensityCoclustering(2).fit(COUNTS).path_["conditional"].any()


@pytest.mark.parametrize(
    ("fit", "covered"),
    [
        ("graph edges.csv", [True, False, False, False]),
        ("graph edges.csv --communities", [True, False, False, False]),
        ("graph edges.csv --communities --holdout 0.2", [True, False, True, False]),
        ("cooccurrence edges.csv", [True, True, False, False]),
    ],
)
def test_predict_covers_no_loop_and_no_id_outside_the_alphabet(run, fit, covered):
    EDGES.to_csv("edges.csv", index=False)
    Path("ask.csv").write_text("source,target\n3,9\n9,9\n3,new\nnew,new\n")
    run(f"fit {fit} --clusters 1 -o model")
    assert [row["covered"] for row in run("predict model ask.csv --json").json] == covered


def conditions(result):
    return " ".join(result.json.get("certificate", result.json)["conditions"])


def test_a_guessed_column_is_not_silently_a_count(run):
    RATINGS.to_csv("rating.csv", index=False)
    RATINGS.rename(columns={"rating": "count"}).to_csv("count.csv", index=False)
    fit = "fit cooccurrence --clusters 1 --holdout 0.2 --json"
    assert "in rating, a value of w" in conditions(run(fit, "rating.csv"))
    for declared in "rating.csv --value rating", "rating.csv --weights counts", "count.csv":
        assert not conditions(run(f"{fit} {declared}"))
    once_each = run(f"{fit} rating.csv --ids user,item --value none")
    assert (conditions(once_each), once_each.json["n"], len(once_each.json["clusters"])) == ("", len(RATINGS), 2)
    RATINGS.assign(rating=1 * (RATINGS["rating"] > 3)).to_csv("clicked.csv", index=False)
    assert "--weights" in conditions(run(fit, "clicked.csv"))
    EDGES.assign(time=1_082_040_961 + np.arange(len(EDGES))).to_csv("times.txt", sep=" ", index=False, header=False)
    assert "seems to hold times; give --ids 1,2 --value none" in run("fit graph times.txt --communities").error
    assert run("fit graph times.txt --communities --value none --json").json["n"] == len(EDGES)


@pytest.mark.parametrize(
    ("command", "contents", "doubt", "settling"),
    [
        ("losses", "0\n0.5\n0.0\n0.25\n", "pandas writes such a header", "--header"),
        ("losses", "0.5\n0.1\n\n0.2\n\n", "from line 3 on", None),
        ("posterior", "a,b\n0,1\n,\n0,1\n", "from line 3 on", None),
    ],
)
def test_a_doubt_about_a_file_of_losses_reaches_its_certificate(run, command, contents, doubt, settling):
    Path("losses.csv").write_text(contents)
    assert doubt in conditions(run(f"{command} losses.csv --json"))
    if settling is None:
        Path("losses.csv").write_text(contents.replace("\n\n", "\n", 1).replace(",\n", ""))
    assert not conditions(run(f"{command} losses.csv --json {settling or ''}"))


def test_blanks_in_a_graphs_matrix_may_be_zeros(run):
    pd.DataFrame(ADJACENCY.toarray()).replace(0, np.nan).rename(index="n{}".format, columns="n{}".format).to_csv(
        "a.csv"
    )
    assert "--absent" in conditions(run("fit graph a.csv --scale 0 1 --clusters 1 --json"))


def test_ignored_weights_are_named_in_the_sentence():
    model = clone(COMMUNITIES).set_params(weights="ignore").fit(100 * ADJACENCY)
    assert "whatever its weight" in str(model.certificate())
    assert model.certificate().upper == clone(COMMUNITIES).fit(ADJACENCY).certificate().upper


def test_a_formula_beside_the_table_disturbs_nothing(run):
    book = openpyxl.Workbook()
    for row in [["loss", None, "=AVERAGE(A:A)"], [0.5], [0.25]]:
        book.active.append(row)
    book.save("losses.xlsx")
    assert run("losses losses.xlsx --json").json["empirical"] == 0.375


def test_a_matrix_is_not_a_list_of_losses(run):
    np.savetxt("losses.csv", np.full((9, 6), 0.5), delimiter=",")
    assert "is a matrix" in run("losses losses.csv --layout wide").error


def write_column(cells):
    book = openpyxl.Workbook()
    for cell in cells:
        book.active.append([cell])
    book.save("losses.xlsx")


def rewrite_workbook(replacements):
    with zipfile.ZipFile("losses.xlsx") as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile("losses.xlsx", "w") as archive:
        for name, text in members.items():
            for old, new in replacements.items():
                text = text.replace(old, new)
            archive.writestr(name, text)


@pytest.mark.parametrize("position", [0, 5, 10])
@pytest.mark.parametrize(("cell", "cause"), [("=1", "no stored value"), ("#REF!", "#REF!"), ("#N/A", "#N/A")])
def test_a_cell_without_a_value_never_vanishes(run, cell, cause, position):
    write_column(position * [0] + [cell] + (10 - position) * [0])
    error = run("losses losses.xlsx").error
    assert f"line {position + 1} " in error
    assert cause in error


def test_a_stored_result_counts_only_if_the_workbook_was_calculated(run):
    write_column([0, 0, 0, "=1"])
    rewrite_workbook({"<v></v>": "<v>1</v>", "<v />": "<v>1</v>", "<v/>": "<v>1</v>"})
    assert "no stored value" in run("losses losses.xlsx").error
    rewrite_workbook({'fullCalcOnLoad="1"': ""})
    assert run("losses losses.xlsx --json").json["empirical"] == 0.25


def test_a_spreadsheet_error_is_neither_a_comment_nor_an_id_but_may_stand_aside(run):
    for row in "#REF!,,,", "#REF!,b,3,", "a,#N/A,3,":
        Path("ratings.csv").write_text(f"user,item,rating,note\na,b,1,\n{row}\n")
        assert "line 3 of ratings.csv has the spreadsheet error #" in run("fit ratings ratings.csv").error
    Path("ratings.csv").write_text("user,item,rating,note\na,b,1,#REF!\na,c,2,\n")
    assert run("fit ratings ratings.csv --json").json["n"] == 2


class Erratic(ClassifierMixin, BaseEstimator):
    """Comes out differently each time, with no random_state to set."""

    cuts = itertools.cycle([0.2, 0.35, 0.5, 0.65, 0.8])

    def fit(self, X, y):
        self.classes_, self.cut_ = np.unique(y), next(self.cuts)
        return self

    def predict(self, X):
        return (X[:, 0] > self.cut_).astype(int)


FEATURES = np.random.default_rng(0).random((300, 3))
LABELS = (FEATURES[:, 0] > 0.5).astype(int)


def test_a_vote_survives_a_refit_of_its_forest():
    forest = RandomForestClassifier(5, random_state=0).fit(FEATURES, LABELS)
    vote = pb.certify_forest(forest, FEATURES, LABELS)
    before = vote.predict(FEATURES)
    forest.estimators_[0].fit(FEATURES, 1 - LABELS)
    forest.fit(FEATURES, 1 - LABELS)
    assert vote.predict(FEATURES).tolist() == before.tolist()
    assert pb.compare(vote.certificate.evidence).best.predictor == vote.certificate.predictor


def test_voters_that_cannot_be_checked_are_disclosed():
    frozen = make_pipeline(FrozenEstimator(StandardScaler().fit(FEATURES)), DecisionTreeClassifier())
    for voter, doubt in (Erratic(), "could not be checked"), (frozen, "frozen step"):
        forest = BaggingClassifier(voter, 3, random_state=0).fit(FEATURES, LABELS)
        assert doubt in str(pb.certify_forest(forest, FEATURES, LABELS))


@pytest.mark.parametrize(
    "forest",
    [
        RandomForestClassifier(4, monotonic_cst=[1, 0, 0]),
        BaggingClassifier(make_pipeline(DecisionTreeClassifier()), 4, max_features=2, bootstrap_features=True),
    ],
    ids=["monotonic", "pipeline"],
)
def test_a_voter_without_telling_leaves_is_fitted_again(forest):
    labels = np.random.default_rng(1).integers(2, size=300)
    forest.set_params(random_state=0).fit(FEATURES, labels)
    assert not pb.certify_forest(forest, FEATURES, labels).certificate.conditional
    with pytest.raises(pb.InputError, match="in their order"):
        pb.certify_forest(forest, FEATURES[::-1], labels[::-1])


@pytest.mark.parametrize(
    ("sequence", "doubt"),
    [
        (40 * [0.1], "the same losses"),
        (14 * [0.1, 0.2, 0.2], "after every 3 draws"),
        (20 * [0] + [0.1] + 19 * [0], None),
        (np.random.default_rng(0).integers(2, size=40).tolist(), None),
    ],
)
def test_draws_that_repeat_are_disclosed(sequence, doubt):
    def certificate(**options):
        losses = iter(sequence)
        return pb.certify_stochastic(lambda rng: next(losses), n=100, kl=1, draws=40, **options)

    assert certificate().conditional == bool(doubt)
    assert (doubt or "") in json.dumps(certificate().conditions)
    assert not certificate(fresh_draws=True).conditional
