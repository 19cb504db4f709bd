"""Models saved in format 1, whose evidence had no provenance. It is rebuilt from what the file does record.

Predictions and figures stay as they were. A certificate becomes conditional where the file shows a guess that it did
not disclose, and gains an assumption where the file cannot show whether there was one.
"""

import math
from typing import Any

import pacbayes_toolkit as pb

from .estimators import double_counting, graph_doubts
from .estimators.density import DensityCoclustering
from .estimators.disclosures import Disclosures
from .estimators.graph import GraphClustering
from .estimators.ratings import FOLDED_IN, RatingCoclustering, dropped_ratings
from .problems.pairs import pairs_among

_DROPPED = "Dropped "  # How format 1 began the notice that is its only record of dropped ratings.
_UNCHECKED = "This file cannot show it, and a new fit would not need to assume it:"


def upgrade(fitted: Any, conditions: list[str]) -> None:
    """Give a model that was restored from format 1, with these `conditions`, all that later formats hold."""
    disclosures = Disclosures(conditions=[pb.Condition(sentence) for sentence in conditions])
    if isinstance(fitted, RatingCoclustering):
        _disclose_ratings(fitted, disclosures)
    elif isinstance(fitted, DensityCoclustering):
        _disclose_counts(fitted, disclosures)
    else:
        _disclose_graph(fitted, disclosures)
    held_out = fitted._held_out_evidence is not None
    if held_out:
        disclosures.assumptions.append(f"{_UNCHECKED} the law is not one that the ranks held out by its seed flatter.")
    fitted._provenance = disclosures.provenance(fitted._predictor, held_out, fitted.baselines_)
    conditional = bool(disclosures.conditions) or fitted._predictor.open_alphabet
    for row in fitted._path:
        row["score"] = row["certificate"] if math.isnan(row["validation_loss"]) else row["validation_loss"]
        row["conditional"] = conditional


def _disclose_ratings(fitted: RatingCoclustering, disclosures: Disclosures) -> None:
    if any(notice.startswith(_DROPPED) for notice in fitted.notices_):
        disclosures.conditions.append(dropped_ratings("some rows"))
    if fitted._folded_in:
        disclosures.conditions.append(FOLDED_IN)


def _disclose_counts(fitted: DensityCoclustering, disclosures: Disclosures) -> None:
    evidence = fitted._predictor.members[0].evidence
    if evidence is None:
        return
    if fitted._held_out_evidence is not None:  # The held-out counts were not kept, so the whole cannot be checked.
        disclosures.assumptions.append(f"{_UNCHECKED} the counts were not symmetric or rescaled.")
        return
    counts = evidence.counts
    disclosures.conditions += double_counting.scaled_counts(counts.data)
    disclosures.conditions += double_counting.mirrored_counts(fitted._ids, counts.coords, counts.data)


def _disclose_graph(fitted: GraphClustering, disclosures: Disclosures) -> None:
    evidence = fitted._predictor.members[0].evidence
    held_out = fitted._held_out_evidence
    if fitted.n_repeats_ and not getattr(evidence, "symmetry_chosen", False):
        disclosures.assumptions.append(f"{_UNCHECKED} each pair that was listed both ways had one weight.")
    if fitted.communities:
        graph_doubts.describe_edges(disclosures, fitted.directed_)
        if evidence is not None and evidence.counts.data.max() > 1:
            disclosures.conditions.append(graph_doubts.COUNTED_WEIGHTS)
        return
    observed = fitted.n_observations_ + (held_out.n if held_out else 0)
    complete = observed == pairs_among(len(fitted.nodes_), fitted.directed_)
    graph_doubts.describe_pairs(disclosures, fitted.directed_, complete, held_out is not None)
    if evidence.symmetry_chosen and not fitted.directed_ and not fitted.n_repeats_:
        disclosures.conditions.append(graph_doubts.TRIANGLE)
