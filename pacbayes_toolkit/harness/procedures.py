"""A campaign against a whole procedure: all that happens between the user's data and the certificate."""

import logging
import os
import shlex
from collections.abc import Iterable, Sequence
from functools import partial, reduce
from operator import add
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from .. import checks
from ..errors import InputError, unknown_name
from ..evidence import Sampling
from ..files import make_folder
from ..limits import MAX_ROWS, MAX_TRIALS, check_limit
from ..parallel import run_tasks
from ..progress import tracked
from ..scripts import scripts
from ..text import counted
from . import checkpoints
from .populations import Laws, Population, hostile_laws, laws_from, users_population
from .procedure_trials import Procedure, Trials, optional_arguments
from .report import Report
from .tally import Tally
from .verdicts import USUAL_DELTA, Cell, cells_of, summarise

DEFAULT_TRIALS = 40
USUAL_N = 200
_TABLE_FOR_EACH_DRAW = 4  # By default a sample is at most a quarter of the user's table.
_SHORTEST_PIECE = 5  # Trials that a worker runs, and a rerun keeps, together.
_MOST_PIECES = 200

_log = logging.getLogger("pacbayes_toolkit")


def validate_procedure(
    procedure: Procedure,
    X: Any = None,
    y: Any = None,
    *,
    groups: Any = None,
    n: int | None = None,
    sampling: Sampling | str | None = None,
    scenarios: str | Iterable[str] | None = None,
    deltas: float | Sequence[float] = (USUAL_DELTA,),
    trials: int = DEFAULT_TRIALS,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = False,
) -> Report:
    """Try to refute `procedure(X, y, delta)`, which fits and certifies, and returns `(certificate, loss)`.

    The certificate is a `Certificate` or an upper bound, and `loss(X, y)` is the certified predictor's on each row.
    Each trial gives the procedure `n` rows of a table, and the truth is its mean loss over the whole table. A procedure
    that takes `rng` gets a generator. An exception or a conditional certificate makes the verdict inconclusive.

    - `X`, `y`: the table, which is tried as "data" and with "shuffled-labels". Without one, there are "noise",
      "wide-noise" and "rare-errors": normal features, with labels of 0 and 1. `scenarios` chooses among these.
    - `n`: by default 200, or a quarter of the table if that is less.
    - `groups`: the group of each row. Then n whole groups are drawn, the truth is the loss on a random row of a random
      group, and a procedure that takes `groups` is told them.
    - `sampling`: "iid", "without-replacement", or "fixed-positions", which draws one row from each group. By default
      it is i.i.d., unless the certificate rules that out.

    The other arguments, and the report, are those of `validate`.

    >>> def tests_on_the_training_rows(X, y, delta):
    ...     weights = X.T @ (2 * y - 1)
    ...     loss = lambda X, y: (X @ weights > 0) != y
    ...     return pb.certify_losses(loss(X, y), delta=delta), loss
    >>> pb.validate_procedure(tests_on_the_training_rows, scenarios="noise").verdict
    'refuted'
    """
    arguments = optional_arguments(procedure, grouped=groups is not None)
    trials, seed = checks.whole_number("trials", trials), checks.whole_number("seed", seed, least=0)
    check_limit(trials, MAX_TRIALS, "trials", "use fewer")
    if X is None and (y is not None or groups is not None):
        raise InputError("y and groups describe the rows of X; give X too")
    table = None if X is None else users_population(X, y, groups)
    scheme = _scheme(sampling)
    n = _sample_size(n, scheme, table)
    laws = _chosen(hostile_laws(n, seed) if table is None else laws_from(table, seed), scenarios)
    cells_to_run = [
        Trials(procedure, arguments, name, population, n, scheme, delta, seed)
        for name, population in laws.items()
        for delta in _levels(deltas)
    ]
    store = None if out is None else checkpoints.Checkpoints(make_folder(out) / "cells")
    tallies = _tallies(cells_to_run, trials, table, store, jobs, scheduler, progress)
    name = getattr(getattr(procedure, "func", procedure), "__name__", type(procedure).__name__)
    case = {"n": n} | ({} if scheme is None else {"sampling": scheme.names[0]})
    entries = [(name, each.law, case, each.delta, tally) for each, tally in zip(cells_to_run, tallies, strict=True)]
    cells = cells_of(entries)
    worst_first = sorted(cells, key=lambda cell: -cell.delta_used)
    summary = summarise(name, "loss", worst_first, partial(_replay, procedure, table, trials, seed))
    report = Report(summaries={name: summary}, cells=cells, seed=seed, trials=trials, subject="procedure")
    if out is not None:
        report.write(out)
    return report


def _scheme(sampling: Sampling | str | None) -> Sampling | None:
    if sampling is None:
        return None
    scheme = sampling if isinstance(sampling, Sampling) else Sampling.named(str(sampling))
    if len(scheme) != 1:
        raise InputError(f"a campaign draws in one way, so sampling must be one scheme, not {sampling!r}")
    return scheme


def _sample_size(n: int | None, scheme: Sampling | None, table: Population | None) -> int:
    if scheme is Sampling.FIXED_POSITIONS:
        if table is None or table.groups is None or n not in (None, table.units):
            raise InputError("fixed positions draw one row from each group; give X and groups, and leave n out")
        return table.units
    if n is None:
        return USUAL_N if table is None else min(USUAL_N, max(1, table.units // _TABLE_FOR_EACH_DRAW))
    n = checks.whole_number("n", n)
    check_limit(n, MAX_ROWS, "examples in a sample", "give a smaller n")
    if table is not None and n > table.units and scheme is Sampling.WITHOUT_REPLACEMENT:
        raise InputError(f"{n:,} cannot be drawn from {table.units:,} without replacement; give a smaller n")
    if table is not None and 2 * n > table.units:
        _log.info(f"With n = {n:,} out of {table.units:,}, memorising is real learning, so a leak may not show.")
    return n


def _chosen(laws: Laws, names: str | Iterable[str] | None) -> Laws:
    wanted = [names] if isinstance(names, str) else list(names or laws)
    for name in wanted:
        if name not in laws:
            raise unknown_name("law to sample from", str(name), laws)
    return {name: laws[name] for name in wanted}


def _levels(deltas: float | Sequence[float]) -> list[float]:
    levels = [checks.fraction("delta", delta) for delta in np.atleast_1d(deltas).tolist()]
    if not levels:
        raise InputError("there is no δ to check; give at least one")
    return list(dict.fromkeys(levels))


def _tallies(
    cells: Sequence[Trials],
    trials: int,
    table: Population | None,
    store: checkpoints.Checkpoints | None,
    jobs: int,
    scheduler: str | None,
    progress: bool,
) -> list[Tally]:
    """A tally for each cell, from pieces that are run or that an earlier run left in `store`."""
    step = max(_SHORTEST_PIECE, -(-trials // _MOST_PIECES))
    runs = [range(first, min(first + step, trials)) for first in range(0, trials, step)]
    pieces = [(cell, run) for cell in cells for run in runs]
    files = [] if store is None else _files(store, pieces, table)
    finished = {position: kept[0] for position, file in enumerate(files) if (kept := checkpoints.read(file))}
    if finished:
        _log.info(f"Keeping {counted(sum(tally.trials for tally in finished.values()), 'finished trial')}.")
    pending = [position for position in range(len(pieces)) if position not in finished]
    calls = [partial(Trials.run, *pieces[position]) for position in pending]
    for number, tally in tracked(run_tasks(calls, jobs=jobs, scheduler=scheduler), len(calls), "Validating", progress):
        finished[pending[number]] = tally
        if files:
            checkpoints.write(files[pending[number]], [tally])
    # Added in their order, not as they finished, so that the result does not depend on the workers.
    in_order = [finished[position] for position in range(len(pieces))]
    return [reduce(add, in_order[first : first + len(runs)]) for first in range(0, len(pieces), len(runs))]


def _files(
    store: checkpoints.Checkpoints, pieces: Sequence[tuple[Trials, range]], table: Population | None
) -> list[Path]:
    data = None if table is None else (table.X, table.y, table.groups)
    subject = checkpoints.fingerprint_of_call(pieces[0][0].procedure, data)
    keys = [(cell.law, cell.n, cell.sampling, cell.delta, cell.seed, run) for cell, run in pieces]
    return [store.file_named(subject, *key) for key in keys]


def _replay(procedure: Procedure, table: Population | None, trials: int, seed: int, cell: Cell) -> str:
    """A command if the procedure came from a file, and otherwise a call."""
    settings = {**cell.case, "trials": trials, "seed": seed}
    for script in scripts().values():
        if getattr(script, "procedure", None) is procedure:
            flags = {"procedure": os.path.relpath(str(script.__file__)), "scenario": cell.scenario, "delta": cell.delta}
            words = (word for name, value in (flags | settings).items() for word in (f"--{name}", str(value)))
            return shlex.join(["pacbayes", "validate", *words])
    arguments = ["procedure"]
    if table is not None:
        arguments.append("X" if table.y is None else "X, y")
    if table is not None and table.groups is not None:
        arguments.append("groups=groups")
    keywords = {"scenarios": cell.scenario, "deltas": [cell.delta]} | settings
    arguments += [f"{name}={value!r}" for name, value in keywords.items()]
    return f"pb.validate_procedure({', '.join(arguments)})"
