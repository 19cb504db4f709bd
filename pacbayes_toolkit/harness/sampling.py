"""Monte Carlo: every bound and δ meets the same samples."""

import zlib
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from .._support.arrays import Floats, Mask, Numbers
from ..bound import Bound
from ..claims import claim
from ..evidence import Evidence
from ..evidence.batches import batch_size
from ..scenario import Scenario
from .tally import Tally, judge

_BLOCK = 1000  # Trials at a time, so that memory does not grow with their number.
_MOST_PIECES = 8


def pieces(trials: int) -> list[range]:
    """The blocks of trials, in a few pieces that workers can share. They depend on `trials` alone."""
    blocks = -(-trials // _BLOCK)
    return [range(first, blocks, _MOST_PIECES) for first in range(min(blocks, _MOST_PIECES))]


def sample(
    scenario: Scenario, position: int, checks: Sequence[tuple[Bound, float]], trials: int, seed: int, piece: range
) -> list[Tally]:
    """A tally for each (bound, δ) on the case at `position`. The samples do not depend on the bounds."""
    tallies = [Tally() for _ in checks]
    case = scenario.cases[position]
    stream = (zlib.crc32(scenario.name.encode()), position)
    for block in piece:
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(*stream, block)))
        size = min(_BLOCK, trials - block * _BLOCK)
        failed = np.zeros((len(checks), size), dtype=bool)
        slack = np.full((len(checks), size), np.nan)
        try:
            for trial, evidence, truth in _rounds(scenario, case, rng, size):
                for (bound, delta), tally, fails, gaps in zip(checks, tallies, failed, slack, strict=True):
                    if (verdicts := _judged(bound, delta, evidence, truth, tally)) is None:
                        continue
                    violated, gap = verdicts
                    if trial is None:
                        fails |= violated
                        np.fmin(gaps, gap, out=gaps)
                    else:
                        fails[trial] |= violated.any()
                        gaps[trial] = np.fmin.reduce(gap, initial=gaps[trial])
        except (Exception, SystemExit) as error:
            for tally in tallies:
                tally.fail("the scenario", error)
            break
        for tally, fails, gaps in zip(tallies, failed, slack, strict=True):
            tally.trials += size
            tally.violations += int(fails.sum())
            tally.judged += int((~np.isnan(gaps)).sum())
            tally.slack += sum(gaps[~np.isnan(gaps)].tolist())
    return tallies


def _rounds(
    scenario: Scenario, case: Mapping[str, object], rng: np.random.Generator, trials: int
) -> Iterator[tuple[int | None, Evidence, Numbers]]:
    """(trial, evidence, truth), where a trial of None stands for a batch over them all."""
    batch = scenario.batch(rng, trials, **case)
    sources = [(None, batch)] if batch is not None else ((t, scenario.trial(rng, **case)) for t in range(trials))
    empty = True
    for trial, pairs in sources:
        for evidence, truth in pairs:
            if not isinstance(evidence, scenario.yields):
                raise TypeError(f"it must yield ({scenario.yields.__name__}, truth), not {type(evidence).__name__}")
            if trial is None and batch_size(evidence) != trials:
                raise TypeError(
                    f"a batch must hold evidence for each of the {trials} trials, in the fields that "
                    f"{type(evidence).__name__}.batched_fields lists"
                )
            empty = False
            yield trial, evidence, truth
    if empty:
        raise TypeError("it yielded no evidence")


def _judged(bound: Bound, delta: float, evidence: Evidence, truth: Numbers, tally: Tally) -> tuple[Mask, Floats] | None:
    tally.n = max(tally.n, evidence.n)
    try:
        if (claimed := claim(bound, evidence, delta)) is None:
            return None
        violated, slack = judge(bound, evidence, claimed, truth, tally)
    except (Exception, SystemExit) as error:
        tally.fail("the bound", error)
        return None
    return violated[0], slack[0]
