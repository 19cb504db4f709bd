"""Out-of-bag certificates for the majority vote of a bagged classifier."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn import get_config
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from sklearn.utils.validation import has_fit_parameter, validate_data

from .. import checks
from ..bound import Bound
from ..certificate import Certificate
from ..certification import certify
from ..checks import Array
from ..errors import InputError
from ..evidence import VoteLosses
from ..numerics import kl_inverse_upper
from ..numerics.grids import blocks
from ..numerics.information import divergence
from ..theorems.budget import kl_terms


@dataclass(frozen=True, kw_only=True, eq=False)
class CertifiedVote:
    """A weight for each voter of `forest`, and the certificate of their vote."""

    weights: Array
    certificate: Certificate
    forest: Any = field(repr=False)

    def predict(self, X: Any) -> Array:
        """The certified vote. The forest's own `predict` averages probabilities, which is another predictor."""
        votes = _votes(self.forest, _checked_features(self.forest, X))
        support = np.array([self.weights @ (votes == label) for label in range(len(self.forest.classes_))])
        return np.asarray(self.forest.classes_[support.argmax(axis=0)])

    def __str__(self) -> str:
        return str(self.certificate)


def certify_forest(
    forest: Any, X: Any, y: Any, *, optimise: bool = True, delta: float = 0.05, bound: str | Bound = "vote-tandem"
) -> CertifiedVote:
    """Certify a fitted scikit-learn random forest or bagging classifier on the very `X` and `y` it was fitted to.

    Each voter is judged on the rows that it did not see. The weights minimise the tandem bound, or are equal without
    `optimise`. `compare(vote.certificate.evidence)` shows the other vote bounds.
    """
    delta = checks.fraction("delta", delta)
    _check_forest(forest)
    X, labels = _checked_features(forest, X), _label_positions(forest, y)
    if X.shape[0] != forest._n_samples or len(labels) != X.shape[0]:
        raise InputError(
            f"give the {forest._n_samples} rows that the forest was fitted to; for others, use certify_losses"
        )
    samples = forest.estimators_samples_
    _check_same_data(forest, X, labels, samples[0])
    judged = np.array([np.bincount(sample, minlength=len(labels)) == 0 for sample in samples])
    shared, both_wrong = _overlaps(judged), _overlaps(judged & (_votes(forest, X) != labels))
    if not shared.min():
        raise InputError(
            "two voters share no out-of-bag row; fit with bootstrap=True, more rows or a lower max_samples"
        )
    tandem, uniform = both_wrong / shared, np.full(len(samples), 1 / len(samples))
    weights = _tandem_weights(tandem, int(shared.min()), delta) if optimise else uniform
    evidence = VoteLosses(
        gibbs=min(1.0, weights @ tandem.diagonal()),
        tandem=min(1.0, weights @ tandem @ weights),
        n=shared.diagonal().min(),
        n_tandem=shared.min(),
        kl=divergence(weights, uniform),
    )
    certificate = certify(evidence, bound, delta)
    predictor = f"the {'weighted' if optimise else 'equal'} majority vote of the {len(samples)} voters' labels"
    return CertifiedVote(weights=weights, certificate=replace(certificate, predictor=predictor), forest=forest)


def _check_forest(forest: Any) -> None:
    if not isinstance(forest, RandomForestClassifier | ExtraTreesClassifier | BaggingClassifier):
        raise InputError(
            f"expected a random forest or a bagging classifier, not {type(forest).__name__}; see certify_losses"
        )
    if not hasattr(forest, "estimators_") or getattr(forest, "n_outputs_", 1) != 1:
        raise InputError("the forest must be fitted, to one column of labels")
    base = forest.estimator_
    plain_tree = type(base) in (DecisionTreeClassifier, ExtraTreeClassifier) and base.class_weight is None
    if not plain_tree and (has_fit_parameter(base, "sample_weight") or get_config()["enable_metadata_routing"]):
        raise InputError(
            f"bagging shows a {type(base).__name__} its out-of-bag rows too, at weight 0, and it may learn from them; "
            "wrap it in make_pipeline(…), without metadata routing, so that it gets only its own rows"
        )
    if forest.warm_start or len(forest.estimators_samples_) != len(forest.estimators_):
        raise InputError("with warm_start the voters' samples cannot be recovered; fit in one go")
    if getattr(forest, "class_weight", None) is not None or getattr(forest, "_sample_weight", None) is not None:
        raise InputError(
            "class or sample weights can make the out-of-bag rows depend on their labels; fit without them"
        )


def _checked_features(forest: Any, X: Any) -> Any:
    try:
        dtype = None if isinstance(forest, BaggingClassifier) else np.float32
        return validate_data(forest, X, reset=False, accept_sparse="csr", dtype=dtype, ensure_all_finite=False)
    except (ValueError, TypeError) as error:
        raise InputError(f"X does not fit the forest: {' '.join(str(error).split()):.200}") from None


def _label_positions(forest: Any, y: Any) -> Array:
    matches = np.asarray(y).reshape(-1, 1) == forest.classes_
    if not matches.any(axis=1).all():
        raise InputError("y has a label that the forest does not know; give the labels that it was fitted to")
    return np.asarray(matches.argmax(axis=1))


def _seen_by(forest: Any, voter: int, X: Any) -> Any:
    return X[:, forest.estimators_features_[voter]] if isinstance(forest, BaggingClassifier) else X


def _votes(forest: Any, X: Any) -> Array:
    """The position among the classes that each voter (rows) gives each example."""
    return np.array(
        [each.predict(_seen_by(forest, at, X)).astype(np.int32) for at, each in enumerate(forest.estimators_)]
    )


def _check_same_data(forest: Any, X: Any, labels: Array, sample: Array) -> None:
    """Reordered rows would be judged by voters that saw them. A tree's leaves remember enough to tell."""
    voter = forest.estimators_[0]
    if not hasattr(voter, "tree_"):
        return
    tree, found = voter.tree_, np.zeros((voter.tree_.node_count, len(forest.classes_)))
    np.add.at(found, (voter.apply(_seen_by(forest, 0, X))[sample], labels[sample]), 1)
    leaves, remembered = tree.children_left < 0, tree.value[:, 0] * tree.weighted_n_node_samples[:, None]
    if getattr(voter, "monotonic_cst", None) is None and not np.allclose(
        found[leaves][:, voter.classes_.astype(int)], remembered[leaves]
    ):
        raise InputError(
            "X and y are not the rows that the forest was fitted to, in their order; give those, unweighted"
        )


def _overlaps(marks: Array) -> Array:
    """For each pair of rows, the number of columns that both mark."""
    total = np.zeros((len(marks), len(marks)))
    for block in blocks(marks.shape[1], len(marks)):
        part = marks[:, block].astype(float)
        total += part @ part.T
    return total


def _tandem_weights(tandem: Array, n: int, delta: float) -> Array:
    """Descend from equal weights on the tandem bound itself, with the kl inverse differentiated implicitly."""
    fixed = sum(kl_terms(0.0, n, delta).values())

    def bound_and_gradient(scores: Array) -> tuple[float, Array]:
        log_ratio = log_softmax(scores) + math.log(len(scores))
        weights = np.exp(log_ratio) / len(scores)
        q = min(max(float(weights @ tandem @ weights), 1e-12), 1 - 1e-9)
        p = min(kl_inverse_upper(q, (2 * max(float(weights @ log_ratio), 0.0) + fixed) / n), 1 - 1e-12)
        by_epsilon = p * (1 - p) / (p - q)
        by_weights = 2 * by_epsilon * (math.log(p * (1 - q) / (q * (1 - p))) * tandem @ weights + log_ratio / n)
        return n * p, n * weights * (by_weights - weights @ by_weights)

    return np.asarray(
        np.exp(log_softmax(minimize(bound_and_gradient, np.zeros(len(tandem)), jac=True, method="L-BFGS-B").x))
    )
