"""Running independent tasks on threads, on processes or on a Dask cluster, with the same results on each."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import cloudpickle
import joblib
from threadpoolctl import ThreadpoolController

from ..errors import InputError, WorkerError, describe_exception

if TYPE_CHECKING:
    from distributed import Client

_MOST_JOBS = 1024
_SECONDS_TO_CONNECT = 5

Result = TypeVar("Result")


def run_tasks(
    tasks: Sequence[Callable[[], Result]], *, jobs: int = 1, scheduler: str | None = None, threads: bool = False
) -> Iterator[tuple[int, Result]]:
    """Yield (position, result) for each task as it finishes.

    `jobs` counts local workers, or is -1 for one on each core; they are `threads` if the tasks release the GIL.
    `scheduler` is the address of a Dask scheduler to use instead. BLAS gets one thread, as its sums depend on how
    many it has.
    """
    if not isinstance(jobs, int) or not (jobs == -1 or 1 <= jobs <= _MOST_JOBS):
        raise InputError(f"jobs must be a number of workers from 1 to {_MOST_JOBS}, or -1 for every core, not {jobs!r}")
    if scheduler is None and (threads or joblib.effective_n_jobs(jobs) == 1):
        with one_blas_thread():
            if jobs == 1 or len(tasks) == 1:
                yield from enumerate(task() for task in tasks)
            else:
                calls = (joblib.delayed(_numbered)(*numbered) for numbered in enumerate(tasks))
                yield from joblib.Parallel(jobs, backend="threading", return_as="generator_unordered")(calls)
        return
    # Pickled here, so that classes from plugin files and notebooks travel by value on every back end.
    payloads = ((position, _pickled(task)) for position, task in enumerate(tasks))
    if scheduler is not None:
        yield from _on_cluster(scheduler, payloads)
        return
    try:
        calls = (joblib.delayed(_run_pickled)(*payload) for payload in payloads)
        yield from joblib.Parallel(jobs, backend="loky", return_as="generator_unordered", batch_size=1)(calls)
    except BrokenExecutor:
        raise WorkerError("a worker was killed, perhaps for lack of memory; run again, with fewer jobs") from None


def one_blas_thread() -> AbstractContextManager[object]:
    """A context in which matrix products use one thread."""
    return _thread_pools().limit(limits=1, user_api="blas")  # type: ignore[no-any-return]


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy has a BLAS of its own, which must be loaded to be found.

    return ThreadpoolController()


def _numbered(position: int, task: Callable[[], Result]) -> tuple[int, Result]:
    return position, task()


def _pickled(task: Callable[[], object]) -> bytes:
    try:
        return bytes(cloudpickle.dumps(task))
    except Exception as error:
        raise InputError(f"the work cannot be sent to workers ({describe_exception(error)}); use one job") from None


def _run_pickled(position: int, payload: bytes) -> tuple[int, Any]:
    with one_blas_thread():
        return _numbered(position, pickle.loads(payload))


def _on_cluster(address: str, payloads: Iterator[tuple[int, bytes]]) -> Iterator[tuple[int, Any]]:
    with _client(address) as client:
        import distributed

        futures = (client.submit(_run_pickled, *payload, pure=False) for payload in payloads)
        finished = distributed.as_completed(futures, loop=client.loop)
        try:
            for future in finished:
                yield future.result()
        except distributed.KilledWorker:
            raise WorkerError("a task killed every worker that ran it; give the workers more memory") from None


@contextmanager
def _client(address: str) -> Iterator["Client"]:
    try:
        import distributed
    except ImportError:
        raise InputError("a scheduler needs the extra [dask]; install the toolkit again with it") from None
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"no Dask scheduler answers at {address}; give its address as tcp://HOST:PORT") from None
    with client:
        yield client
