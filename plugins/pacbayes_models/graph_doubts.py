"""What is in doubt about a graph's direction, repeats, absent pairs and nodes, and what settles each."""

import numpy as np

import pacbayes_toolkit as pb
from pacbayes_toolkit.authoring import counted

from .disclosures import Disclosures
from .double_counting import undeclared_counts
from .graph_input import Edges

_SAY_THE_DIRECTION = "give --directed or --undirected (directed=True or False)"

GUESSED_DIRECTION = pb.Condition("whether the graph is directed was read off the data", _SAY_THE_DIRECTION, "directed")
TRIANGLE = pb.Condition(
    "the matrix fills one triangle, and was taken for an undirected graph", _SAY_THE_DIRECTION, "directed"
)
SOME_BOTH_WAYS = pb.Condition(
    "some pairs are listed both ways, as in a directed graph, which was taken as undirected",
    _SAY_THE_DIRECTION,
    "directed",
)
MIRRORED_ARCS = pb.Condition(
    "the graph was taken as directed, but it is symmetric, so each pair may count twice",
    "give --undirected (directed=False), or --repeats all (repeats='all') if the two ways are independent",
    "directed",
)
NODES_OFF_THE_EDGES = pb.Condition(
    "the nodes were read off the edges, which omit isolated ones", "declare --nodes (nodes=)", "nodes"
)
ABSENT_AS_MISSING = pb.Condition(
    "the pairs that are not listed were taken as missing, although they may weigh 0",
    "give --absent zero or --absent missing (absent=)",
    "absent",
)
COUNTED_WEIGHTS = undeclared_counts("a weight", "--weights ignore to count each edge once")


def merged_pairs(edges: Edges, communities: bool) -> pb.Condition:
    """The doubt about listings of one pair that are more than each other's mirror image."""
    doubt = (
        f"{counted(edges.repeats, 'repeated or mirrored listing')} had to be merged, so it is about the merged graph, "
        "not its listed rows"
    )
    remedy = "give --directed if the two ways differ, or --repeats mean (repeats='mean') if you mean the merged graph"
    if communities:
        remedy += ", or --repeats all if each listing is an independent draw"
    return pb.Condition(doubt, remedy, "repeats")


def lists_only_what_occurred(table: pb.Table, edges: Edges) -> bool:
    """Whether a labelled matrix has no isolated node, as a cross-tabulation of edges never has."""
    linked = np.concatenate([ends[edges.weights > 0] for ends in edges.codes])
    return table.labelled and bool(np.bincount(linked, minlength=table.shape[0]).all())


def describe_edges(disclosures: Disclosures, directed: bool, ignore_weights: bool = False) -> None:
    """Say what a certificate on communities is about."""
    disclosures.sampling = pb.Sampling.IID
    disclosures.scope.append("on pairs of distinct nodes")
    if ignore_weights:
        disclosures.scope.append("with every edge alike whatever its weight")
        disclosures.assumptions.append("An observation is a listed edge, which counts as one draw of a pair.")
    else:
        disclosures.assumptions.append("An observation is a drawn pair, and a weight w counts as w draws.")
    if not directed:
        disclosures.assumptions.append("The probability is also over the random order given to each pair's ends.")
    disclosures.assumptions.append("Self-loops are left out: the law is that of a draw, given that it is no loop.")


def describe_pairs(disclosures: Disclosures, directed: bool, complete: bool, held_out: bool) -> None:
    """Say what a certificate on weights is about. A `complete` graph has a weight, or a 0, for every pair."""
    disclosures.sampling = pb.Sampling.FIXED_POSITIONS
    if not complete:
        disclosures.sampling |= pb.Sampling.WITHOUT_REPLACEMENT
    disclosures.scope.append(f"on {'ordered' if directed else 'unordered'} pairs of distinct nodes")
    both_ways = ", and its two directions are two observations" if directed else ""
    disclosures.assumptions.append(f"An observation is the weight of a pair{both_ways}.")
    if not held_out:
        disclosures.assumptions.append(
            "The loss is that on a fresh draw at those pairs or, if they are a uniform sample of all pairs, on all."
        )
