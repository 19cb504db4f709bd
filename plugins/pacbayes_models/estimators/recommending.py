"""Top-N lists, and folding new ids into a fitted rating model."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax

import pacbayes_toolkit as pb
from pacbayes_toolkit.authoring import blocks, whole_number

from ..arrays import Array
from ..fitting.sums import Entries, Summer
from ..predictors.levels import LevelPredictor
from . import inputs

if TYPE_CHECKING:
    from .ratings import RatingCoclustering


def rated(table: pb.Table) -> list[Array] | None:
    """The positions of the ratings, if there are two axes."""
    return list(table.codes) if len(table.codes) == 2 else None


def top_n(model: "RatingCoclustering", ids: Any, n: int, exclude_rated: bool) -> Any:
    """See `RatingCoclustering.recommend`."""
    predictor = model._levels
    n = whole_number("n", n)
    if model._rated is None or not predictor.loss.convex:
        raise pb.InputError("top-N lists need numeric ratings on two axes; use predict instead")
    asked = pd.Series([ids] if np.isscalar(ids) else ids).to_numpy()
    users = inputs.positions_in(model._ids[0], asked)
    items = model._ids[1]
    known = sparse.csr_array((np.ones(len(model._rated[0]), bool), model._rated), (len(model._ids[0]) + 1, len(items)))
    rows = predictor.rows(0, users)
    columns = predictor.rows(1, np.arange(len(items)))
    left = np.hstack([each.assignments[0][rows] @ predictor.loss.levels[each.cells] for each in predictor.members])
    right = np.hstack([each.assignments[1][columns] for each in predictor.members]).T / len(predictor.members)
    n = min(n, len(items))
    best = [np.zeros(0, dtype=int)]
    scores = [np.zeros(0)]
    for block in blocks(len(users), len(items)):
        means = left[block] @ right
        if exclude_rated:
            means[known[users[block]].nonzero()] = -np.inf
        top = np.argpartition(-means, n - 1, axis=1)[:, :n]
        top = np.take_along_axis(top, np.argsort(-np.take_along_axis(means, top, 1), kind="stable"), 1)
        best.append(top.ravel())
        scores.append(np.take_along_axis(means, top, 1).ravel())
    ranks = np.tile(np.arange(1, n + 1), len(users))
    frame = pd.DataFrame(dict(enumerate([asked.repeat(n), items[np.concatenate(best)], ranks, np.concatenate(scores)])))
    return frame[frame[3] > -np.inf].set_axis([*model._columns, "rank", "prediction"], axis=1).reset_index(drop=True)


def folded_in(model: "RatingCoclustering", table: pb.Table, axis: int) -> tuple[Any, LevelPredictor, Any]:
    """The ids, the predictor and the rated positions, after one assignment step for the new ids alone."""
    codes = model._codes(table)
    observed = model._observed(table)
    predictor = model._levels
    if whole_number("axis", axis, least=0) >= len(codes):
        raise pb.InputError(f"axis must be below {len(codes)}, the number of axes")
    if (known := codes[axis] >= 0).any():
        raise pb.InputError(f"{table.where(int(known.argmax()))} has an id that the model knows; refit to add to it")
    new_ids = table.ids[axis]
    own = table.codes[axis]
    features = predictor.loss.features(observed)
    others = [other for other in range(len(codes)) if other != axis]
    partners = [predictor.rows(other, codes[other]) for other in others]
    # The last row is that of unseen ids, and the kernels do not count from the end.
    partners = [
        rows % len(predictor.members[0].assignments[other]) for rows, other in zip(partners, others, strict=True)
    ]
    entries = Entries.grouped(own, len(new_ids), partners, features)
    weight = model.beta_ * predictor.loss.weight(model.baselines_["constant"])
    members = []
    for member in predictor.members:
        assignments = list(member.assignments)
        summer = Summer([(entries, 0)], features.width, [assignments[other] for other in others], np.float64)
        sums = summer(slice(0, len(new_ids)))[:, :, : summer.cells].reshape(len(new_ids), -1)
        costs = np.moveaxis(predictor.loss.costs_at(member.cells), axis + 1, 0).reshape(member.cells.shape[axis], -1)
        seen = assignments[axis][:-1]
        prior = assignments[axis][-1]
        assignments[axis] = np.vstack([seen, softmax(np.log(prior) - weight * sums @ costs.T, axis=1), prior])
        members.append(replace(member, folded=assignments))
    ids = list(model._ids)
    marks = list(predictor.seen)
    ids[axis] = np.concatenate([ids[axis], new_ids], dtype=None if ids[axis].dtype == new_ids.dtype else object)
    marks[axis] = np.append(marks[axis], np.ones(len(new_ids), dtype=bool))
    codes[axis] = own + len(model._ids[axis])
    listed = np.min(codes, axis=0) >= 0
    positions = model._rated and [np.append(old, new[listed]) for old, new in zip(model._rated, codes, strict=True)]
    return tuple(ids), LevelPredictor(members, predictor.loss, marks), positions
