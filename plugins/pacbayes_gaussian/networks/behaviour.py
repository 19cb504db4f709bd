"""Checks that a module is what the theorems take it for: a fixed function of its weights and of one row."""

import copy
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

import pacbayes_toolkit as pb
from pacbayes_toolkit.authoring import describe_exception

from .examples import Examples

# As a share of a usual score. Another batch size sums in another order, and CUDA may round to 10 bits.
_ROUNDING = {"cpu": 1e-4, "cuda": 1e-2}
_ROWS_ON_THEIR_OWN = 2


@torch.no_grad()
def check_behaviour(module: nn.Module, examples: Examples) -> None:
    """Raise `InputError` unless this module, which no row has been through yet, can be certified on the `examples`."""
    inputs = examples.spread()
    _check_own_weights(copy.deepcopy(module), inputs)
    in_use = copy.deepcopy(module)
    scores = scores_of(in_use, inputs)
    _check_classes(scores, examples.labels)
    if not torch.equal(scores, scores_of(in_use, inputs)):
        raise pb.InputError(
            "the module scores one batch differently each time, even in evaluation mode; make its randomness or its "
            "memory depend on self.training, as in F.dropout(x, training=self.training)"
        )
    small_batches = torch.arange(len(inputs)).flip(0).view(-1, _ROWS_ON_THEIR_OWN)
    on_their_own = torch.cat([scores_of(copy.deepcopy(module), inputs[rows]) for rows in small_batches])
    if not agree(on_their_own.flip(0), scores, scores.device.type):
        raise pb.InputError(
            "a row's scores depend on the other rows of its batch; use GroupNorm or LayerNorm, let batch "
            "normalisation track running statistics, or set batch_first=True, and take no mean over the batch"
        )


@torch.no_grad()
def check_redrawing(draws: Callable[[], Iterator[nn.Module]], examples: Examples) -> None:
    """The same, for the modules that `draws` yields alike each time, which must also forget their earlier weights."""
    inputs = examples.spread()
    unused = draws()
    in_use = draws()
    check_behaviour(next(unused), examples)
    scores_of(next(in_use), inputs)
    if not torch.equal(scores_of(next(in_use), inputs), scores_of(next(unused), inputs)):
        raise pb.InputError("the module caches something of its weights, and so ignores new ones; switch the cache off")


def agree(these: Tensor, those: Tensor, device: str) -> bool:
    """Whether scores differ by no more than that device's rounding. Only the top two set the scale, not a mask's."""
    if these.shape != those.shape:
        return False
    usual_score = float(those.topk(2, dim=1).values.abs().amax(dim=1).median())
    return torch.allclose(these, those, rtol=_ROUNDING[device], atol=_ROUNDING[device] * usual_score)


def scores_of(module: nn.Module, inputs: Tensor) -> Tensor:
    """The module's class scores, with a clear error if it gives none."""
    try:
        scores = module(inputs.clone())
    except Exception as error:
        cause = describe_exception(error)
        raise pb.InputError(
            f"the module fails on a batch of shape {tuple(inputs.shape)} and type {inputs.dtype} ({cause:.200}); "
            "give X the shape and the type that it takes, such as floats from 0 to 1 for pixels"
        ) from error
    if not isinstance(scores, Tensor):
        raise pb.InputError(
            f"the module returns a {type(scores).__name__}; wrap it in one that returns just the tensor of class scores"
        )
    if scores.ndim != 2 or len(scores) != len(inputs) or scores.shape[1] < 2:
        raise pb.InputError(
            f"the module returns the shape {tuple(scores.shape)} for {len(inputs)} rows; it must give each row a score "
            "for every class, so two for two classes"
        )
    return scores


def _check_classes(scores: Tensor, labels: Tensor) -> None:
    classes = scores.shape[1]
    if labels.max() >= classes:
        raise pb.InputError(
            f"y has the label {int(labels.max()):,}, and the module scores {classes:,} classes; number them from 0 to "
            f"{classes - 1:,}"
        )
    if not scores.isfinite().all():
        raise pb.InputError(
            "the module's scores are NaN or infinite; scale the inputs down, or lower the learning rate"
        )


def _check_own_weights(module: nn.Module, inputs: Tensor) -> None:
    """A closure or a global survives copying, and may hold a layer that was trained on the rows."""
    with _NotingWeights() as used:
        scores_of(module, inputs)
    if not used.weights.keys() <= set(map(id, module.parameters())):
        raise pb.InputError(
            "the module uses weights that are not among its parameters, through a closure, a list or a global; make "
            "each such layer an attribute of the module"
        )


class _NotingWeights(TorchFunctionMode):
    """Collects the `weights` that any operation is given, by their identities."""

    def __init__(self) -> None:
        super().__init__()
        self.weights: dict[int, nn.Parameter] = {}

    def __torch_function__(
        self,
        func: Callable[..., object],
        types: Collection[type],
        args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> object:
        keywords = kwargs or {}
        self._note([args, list(keywords.values())])
        return func(*args, **keywords)

    def _note(self, argument: object) -> None:
        if isinstance(argument, nn.Parameter):
            self.weights[id(argument)] = argument
        elif isinstance(argument, list | tuple):
            for item in argument:
                self._note(item)
