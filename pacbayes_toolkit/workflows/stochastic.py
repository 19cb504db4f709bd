"""A stochastic model, such as a Bayesian network, whose Gibbs loss can only be sampled."""

import zlib
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._support import checks
from .._support.arrays import Floats, Integers
from .._support.progress import tracked
from .._support.rows import Rows, common_length
from ..certificate import Certificate
from ..certification import certify
from ..errors import InputError
from ..evidence import Condition, Provenance, SampledLoss
from ..numerics.information import divergence
from .held_out import checked_losses
from .priors import LearntPrior

_FEWEST_CYCLES = 4  # Losses that take few values may repeat two or three times by chance.


def certify_stochastic(
    draw_loss: Callable[..., ArrayLike],
    data: tuple[Rows, ...] | LearntPrior | None = None,
    *,
    kl: float,
    n: int | None = None,
    draws: int = 10_000,
    loss_range: tuple[float, float] = (0.0, 1.0),
    delta: float = 0.05,
    monte_carlo_share: float = 0.2,
    seed: int = 0,
    progress: bool = True,
    fresh_draws: bool = False,
) -> Certificate:
    """Certify a posterior, with the Monte Carlo correction, which gets `monte_carlo_share` of `delta`.

    `draw_loss(rng, *data)` draws a fresh hypothesis and returns its loss on each example, or the mean of them.
    `data` is a tuple of arrays or the result of `learn_prior`, and sets n. Give `n` instead if `draw_loss(rng)`
    holds the data itself. `kl` is KL(posterior‖prior) in nats: see `gaussian_kl` and `categorical_kl`.

    Draws that all give the same losses, or go round in a cycle, make the certificate conditional: that is what a
    network in evaluation mode or a reused key does. Set `fresh_draws` if you know that each is drawn anew.
    """
    if (data is None) == (n is None) or not isinstance(data, tuple | LearntPrior | None):
        raise InputError("give either data, as a tuple such as (X, y) or from learn_prior, or the number n of examples")
    arrays = data.data if isinstance(data, LearntPrior) else data or ()
    n = common_length(arrays) if n is None else n
    about_the_prior = (data._assumption(),) if isinstance(data, LearntPrior) else ()

    def certified(empirical: float, conditions: tuple[Condition, ...] = ()) -> Certificate:
        provenance = Provenance(assumptions=about_the_prior, conditions=conditions)
        evidence = SampledLoss(
            empirical=empirical, draws=draws, n=n, kl=kl, loss_range=loss_range, provenance=provenance
        )
        return certify(evidence, delta=delta, share=checks.fraction("monte_carlo_share", monte_carlo_share))

    low, high = checks.interval("loss_range", loss_range)
    certified(low)  # So that a bad argument is reported before the draws, not after.
    rng = np.random.default_rng(checks.whole_number("seed", seed, least=0))
    total = 0.0
    checksums = np.empty(int(draws), dtype=np.uint32)
    for draw in tracked(range(int(draws)), draws, "Drawing hypotheses", progress):
        losses = checked_losses("the drawn loss", draw_loss(rng, *arrays), loss_range)
        if losses.shape not in ((), (n,)):
            raise InputError(f"draw_loss must return one loss for each of the {n} examples, not shape {losses.shape}")
        total += float(losses.mean())
        checksums[draw] = zlib.crc32(losses.tobytes())
    return certified(min(max(total / draws, low), high), () if fresh_draws else _doubts_about(checksums))


def _doubts_about(checksums: Integers) -> tuple[Condition, ...]:
    """The condition that draws with these checksums need, if they repeat."""
    period = _period(checksums)
    if period == 1:
        fault = "every draw gave the same losses"
    elif period is not None and period * _FEWEST_CYCLES <= len(checksums):
        fault = f"the losses repeat after every {period:,} draws"
    else:
        return ()
    remedy = "draw each hypothesis anew from rng, or give fresh_draws=True if you do"
    return (Condition(f"{fault}, so draw_loss may not be drawing from the posterior", remedy, "fresh_draws"),)


def _period(sequence: Integers) -> int | None:
    """The length of the cycle that the whole sequence goes round at least twice, if there is one."""
    first_half = sequence[: (len(sequence) + 1) // 2]
    shift = sequence.tobytes().find(first_half.tobytes(), sequence.itemsize) // sequence.itemsize
    return shift if shift > 0 and np.array_equal(sequence[shift:], sequence[:-shift]) else None


def gaussian_kl(mean: ArrayLike, std: ArrayLike, prior_mean: ArrayLike, prior_std: ArrayLike) -> float:
    """KL(N(mean, std²)‖N(prior_mean, prior_std²)) for independent coordinates, in nats. The arguments broadcast.

    >>> round(pb.gaussian_kl([1, 0], 1, 0, 1), 6)
    0.5
    """
    means = checks.finite("mean", mean), checks.finite("prior_mean", prior_mean)
    stds = checks.finite("std", std, 0), checks.finite("prior_std", prior_std, 0)
    if not all(each.all() for each in stds):
        raise InputError("a standard deviation must be above 0; a point mass has an infinite KL from a Gaussian")
    mean, prior_mean, std, prior_std = _broadcast(*means, *stds)
    log_ratio = 2 * (np.log(std) - np.log(prior_std))
    with np.errstate(over="ignore"):
        return float((np.expm1(log_ratio) - log_ratio + ((mean - prior_mean) / prior_std) ** 2).sum() / 2)


def categorical_kl(posterior: ArrayLike, prior: ArrayLike) -> float:
    """KL(posterior‖prior) in nats. Each row is an independent choice, and their divergences add up.

    >>> round(pb.categorical_kl([1, 0], [0.5, 0.5]), 6)
    0.693147
    """
    rows = checks.distributions("posterior", posterior), checks.distributions("prior", prior)
    if rows[0].shape[-1] != rows[1].shape[-1]:
        raise InputError(
            f"the posterior has {rows[0].shape[-1]} categories and the prior {rows[1].shape[-1]}; match them"
        )
    return float(np.sum(divergence(*_broadcast(*rows))))


def _broadcast(*arrays: Floats) -> Sequence[Floats]:
    shapes = [array.shape for array in arrays]
    try:
        together = np.broadcast_arrays(*arrays)
    except ValueError:
        together = None
    # A column against a row would broadcast too, and count every coordinate many times.
    if together is None or together[0].size > max(array.size for array in arrays):
        raise InputError(f"the shapes {', '.join(map(str, shapes))} do not match; give each coordinate once")
    return together
