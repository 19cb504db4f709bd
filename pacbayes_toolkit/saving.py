"""Saved models: one zip archive of JSON and NumPy arrays, with no pickle. docs/files-and-command.md has the format."""

import dataclasses
import io
import json
import zipfile
from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np

from . import evidence
from ._support.checks import Array
from ._support.files import atomic_write
from ._support.limits import MAX_FILE_BYTES, check_limit
from .errors import InputError, describe_exception
from .evidence.predictions import ClusteredLoss
from .model import Model
from .registry import default_registry

FORMAT = "pacbayes-model"
VERSION = 2
_MANIFEST = "model.json"


def save(fitted: Any, path: str | PathLike[str]) -> None:
    """Write a fitted estimator, with its ids and evidence. If that fails, any old file at `path` stays whole."""
    owners = [model for model in default_registry().models().values() if model.estimator is type(fitted)]
    if not owners:
        raise InputError(f"no registered model can save a {type(fitted).__name__}; give a fitted estimator")
    save_model(owners[0], fitted, path)


def load(path: str | PathLike[str]) -> Any:
    """The estimator in a file that `save` or `pacbayes fit -o` wrote. Loading runs no code from the file."""
    return load_model(path)[1]


def save_model(model: Model, fitted: Any, path: str | PathLike[str]) -> None:
    """Like `save`, given the model that `fitted` belongs to."""
    arrays: list[Array] = []
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "model": model.name,
        "state": _encoded(model.dump(fitted), arrays),
    }
    with atomic_write(path) as stream, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(_MANIFEST, "w", force_zip64=True) as member:
            member.write(json.dumps(manifest).encode())
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load_model(path: str | PathLike[str]) -> tuple[Model, Any]:
    """Like `load`, with the model that the estimator belongs to."""
    foreign = InputError(f"{path} is not a saved model, or is cut short; make one with pacbayes fit -o")
    try:
        archive = zipfile.ZipFile(path)
    except OSError as error:
        raise (
            InputError(f"cannot read {path}: {error.strerror}; check the path") if error.filename else foreign
        ) from None
    except Exception:
        raise foreign from None
    with archive:
        if _MANIFEST not in archive.namelist():
            raise foreign
        check_limit(sum(each.file_size for each in archive.infolist()), 8 * MAX_FILE_BYTES, "bytes", "check the file")
        try:
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest.get("format") != FORMAT:
                raise _Refusal(foreign)
            if manifest["version"] > VERSION:
                raise _Refusal(
                    f"{path} has the newer format {manifest['version']}; upgrade pacbayes-toolkit to open it"
                )
            if (model := default_registry().models().get(manifest["model"])) is None:
                raise _Refusal(f"{path} needs the model {manifest['model']!r}; install its plugin, or give --plugin")
            return model, model.restore(_decoded(manifest["state"], archive))
        except _Refusal as refusal:
            raise InputError(str(refusal)) from None
        except Exception as error:
            raise InputError(f"{path} is damaged ({describe_exception(error):.150}); restore it or fit again") from None


class _Refusal(Exception):
    """The file is whole, but not for this installation to open."""


def _encoded(value: Any, arrays: list[Array]) -> Any:
    """JSON for `value`, in which every object has one key that names its kind."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, list):
        return [_encoded(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _encoded(list(value), arrays)}
    if isinstance(value, Mapping):
        return {"dict": {str(key): _encoded(item, arrays) for key, item in value.items()}}
    if isinstance(value, np.ndarray) and value.dtype.kind == "O":
        # Ids are compared as text, so one that JSON cannot hold keeps its meaning as text.
        items = (item.item() if isinstance(item, np.number) else item for item in value.ravel())
        return {"objects": [value.shape, [item if isinstance(item, int | float) else str(item) for item in items]]}
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if hasattr(value, "tocoo"):
        stored = value.tocoo()
        return {"sparse": _encoded([stored.data, stored.coords, stored.shape], arrays)}
    if isinstance(value, evidence.Sampling):
        return {"sampling": list(value.names)}
    if type(value) is getattr(evidence, type(value).__name__, None):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}
        if isinstance(value, ClusteredLoss):
            del fields["empirical"]  # It follows from the values and weights.
        return {"evidence": [type(value).__name__, _encoded(fields, arrays)]}
    raise InputError(f"a {type(value).__name__} cannot be saved; use numbers, text, lists, dicts and arrays")


def _decoded(node: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(node, list):
        return [_decoded(item, archive) for item in node]
    if not isinstance(node, dict):
        return node
    ((kind, content),) = node.items()
    match kind:
        case "tuple":
            return tuple(_decoded(content, archive))
        case "dict":
            return {key: _decoded(item, archive) for key, item in content.items()}
        case "objects":
            return np.array(content[1], dtype=object).reshape(content[0])
        case "array":
            return np.load(io.BytesIO(archive.read(f"{content}.npy")), allow_pickle=False)
        case "sparse":
            from scipy.sparse import coo_array

            data, coords, shape = _decoded(content, archive)
            return coo_array((data, coords), shape=shape)
        case "sampling":
            return evidence.Sampling.named(*content)
        case "evidence" if content[0] in evidence.__all__:
            return getattr(evidence, content[0])(**_decoded(content[1], archive))
    raise ValueError(f"unknown entry {kind!r}")
