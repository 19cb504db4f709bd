"""Where bounds, scenarios and models are found by name."""

import logging
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from os import PathLike
from pathlib import Path
from types import MappingProxyType, ModuleType
from typing import Any

import pluggy

from . import hooks
from ._support.scripts import run_script, scripts
from .bound import Bound, quantity_of
from .errors import InputError, PluginError, describe_exception, unknown_name
from .evidence import Evidence, Sampling
from .model import Model
from .scenario import Scenario

_KINDS: Mapping[str, type] = {"bound": Bound, "scenario": Scenario, "model": Model}


class Registry:
    """Bounds, scenarios and models by name, starting with the installed plugins unless `entry_points` is false.

    A broken plugin is logged and listed in `problems`, and the rest load. `files` lists the files that were loaded.
    """

    def __init__(self, *, entry_points: bool = True) -> None:
        self.problems: list[str] = []
        self.files: list[str] = []
        self._plugins: list[tuple[str, pluggy.PluginManager]] = []
        self._tables: dict[str, dict[str, Any]] = {}
        self._providers: dict[tuple[str, str], str] = {}
        self._clashes: dict[tuple[str, str], PluginError] = {}
        installed = metadata.entry_points(group=hooks.PROJECT) if entry_points else ()
        for entry in sorted(installed, key=lambda entry: (entry.name != __package__, entry.name)):
            try:
                self._plugins.append((entry.name, _manager_of(entry.load())))
            except (Exception, SystemExit) as error:
                self._report(entry.name, error)

    def bounds(self) -> Mapping[str, Bound]:
        """The registered bounds, by name."""
        return MappingProxyType(self._table("bound"))

    def scenarios(self) -> Mapping[str, Scenario]:
        """The registered scenarios, by name."""
        return MappingProxyType(self._table("scenario"))

    def models(self) -> Mapping[str, Model]:
        """The registered models, by name."""
        return MappingProxyType(self._table("model"))

    def bound(self, bound: str | Bound) -> Bound:
        """The bound of that name. An object is checked and passed through."""
        return self._find("bound", bound)  # type: ignore[no-any-return]

    def scenario(self, scenario: str | Scenario) -> Scenario:
        """The scenario of that name. An object is checked and passed through."""
        return self._find("scenario", scenario)  # type: ignore[no-any-return]

    def model(self, model: str | Model) -> Model:
        """The model of that name. An object is checked and passed through."""
        return self._find("model", model)  # type: ignore[no-any-return]

    def register(self, plugin: Any) -> Any:
        """Add a bound, a scenario or a model (an object or its class), or a module or object with hooks.

        It returns its argument, so it also serves as a class decorator. A name that is taken is an error.
        """
        owner = plugin if isinstance(plugin, type) else type(plugin)
        for kind, base in _KINDS.items():
            if issubclass(owner, base):
                self._add_all([(kind, _checked(kind, plugin))], _provider_of(owner))
                return plugin
        manager = _manager_of(plugin)
        provider = _provider_of(plugin if isinstance(plugin, ModuleType) else owner)
        self._add_all([(kind, item) for kind in _KINDS for item in _offered(manager, kind)], provider)
        return plugin

    def load_file(self, path: str | PathLike[str]) -> None:
        """Run a Python file as a plugin. Workers get its classes by value, so they need no copy of it."""
        file = Path(path).resolve()
        if not file.is_file():
            raise InputError(f"there is no plugin file {path}; check the path")
        if any(file == Path(known).resolve() for known in self.files):
            return
        self.files.append(str(path))
        try:
            module = run_script(file)
            registered_itself = any(provider.startswith(str(file)) for provider in self._providers.values())
            if not registered_itself or any(name.startswith(f"{hooks.PROJECT}_register") for name in vars(module)):
                self.register(module)
        except _DuplicateName:
            raise
        except (Exception, SystemExit) as error:
            self._report(str(path), error)

    def _table(self, kind: str) -> dict[str, Any]:
        """Hooks run on first need, so that asking for a bound imports no model."""
        if kind not in self._tables:
            table = self._tables[kind] = {}
            for provider, manager in self._plugins:
                try:
                    offered = _offered(manager, kind)
                except (Exception, SystemExit) as error:
                    self._report(provider, error)
                    continue
                for item in offered:
                    if (kind, item.name) in self._providers:  # Neither may answer to a name that both claim.
                        self._clashes[kind, item.name] = self._clash(kind, item.name, provider)
                        self._report(provider, self._clashes[kind, item.name])
                    else:
                        table[item.name] = item
                        self._providers[kind, item.name] = provider
        return self._tables[kind]

    def _add_all(self, items: list[tuple[str, Any]], provider: str) -> None:
        names = [(kind, item.name) for kind, item in items]
        for kind, name in names:
            if name in self._table(kind) or names.count((kind, name)) > 1:
                raise self._clash(kind, name, provider)
        for kind, item in items:
            self._tables[kind][item.name] = item
            self._providers[kind, item.name] = provider

    def _clash(self, kind: str, name: str, provider: str) -> PluginError:
        first = self._providers.get((kind, name), provider)
        return _DuplicateName(f"the {kind} {name!r} comes from both {first} and {provider}; rename or remove one")

    def _find(self, kind: str, wanted: Any) -> Any:
        if not isinstance(wanted, str):
            return _checked(kind, wanted)
        table = self._table(kind)
        if (kind, wanted) in self._clashes:
            raise self._clashes[kind, wanted]
        if wanted not in table:
            raise unknown_name(kind, wanted, table)
        return table[wanted]

    def _report(self, provider: str, error: BaseException) -> None:
        cause = str(error) if isinstance(error, PluginError) else describe_exception(error)
        self.problems.append(f"The plugin {provider} is broken: {cause}")
        logging.getLogger(__package__).warning(self.problems[-1])


class _DuplicateName(PluginError):
    """Unlike other faults of a plugin file, this one stops the command: the user must say which they mean."""


def _provider_of(owner: Any) -> str:
    name = owner.__name__ if isinstance(owner, ModuleType) else owner.__module__
    where = getattr(scripts().get(name), "__file__", name)
    return str(where) if isinstance(owner, ModuleType) else f"{where} ({owner.__qualname__})"


def _manager_of(plugin: Any) -> pluggy.PluginManager:
    """A manager for each plugin, so that the fault of one cannot hide what another offers."""
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    known = [f"{hooks.PROJECT}_register_{kind}s" for kind in _KINDS]
    try:
        manager.register(plugin, name="plugin")
        manager.check_pending()
    except pluggy.PluginValidationError as error:
        cause = str(error).split(" in plugin ")[0].splitlines()[0]
        raise PluginError(f"{cause}; the hooks take no arguments and are {', '.join(known)}") from None
    if not manager.get_hookcallers(plugin):
        raise PluginError(f"it offers nothing; call pb.register, or mark one of {', '.join(known)} with @pb.hookimpl")
    return manager


def _offered(manager: pluggy.PluginManager, kind: str) -> list[Any]:
    results = getattr(manager.hook, f"{hooks.PROJECT}_register_{kind}s")()
    lists = [[result] if isinstance(result, _KINDS[kind] | type) else result for result in results]
    return [_checked(kind, item) for items in lists for item in items]


def _checked(kind: str, item: Any) -> Any:
    """`item` as an object that has what its kind needs."""
    base = _KINDS[kind]
    if isinstance(item, type) and issubclass(item, base):
        item = item()
    if not isinstance(item, base):
        raise PluginError(f"{item!r:.60} is not a {kind}; subclass pb.{base.__name__}")
    if not isinstance(getattr(item, "name", None), str) or not item.name:  # type: ignore[attr-defined]
        raise PluginError(f"the {kind} {type(item).__name__} has no name; set name = '…' in its class")
    if attribute := {"bound": "accepts", "scenario": "yields"}.get(kind):
        evidence = getattr(item, attribute, None)
        if not (isinstance(evidence, type) and issubclass(evidence, Evidence)):
            raise PluginError(f"{type(item).__name__}.{attribute} must be a kind of evidence, such as pb.MeanLoss")
    if isinstance(item, Bound) and quantity_of(item) not in item.accepts.quantities:
        raise PluginError(f"{item.name}.certifies must be one of: {', '.join(item.accepts.quantities)}")
    if isinstance(item, Bound) and not isinstance(item.sampling, Sampling):
        raise PluginError(f"{item.name}.sampling must be made of pb.Sampling's schemes, such as pb.Sampling.IID")
    return item


@cache
def default_registry() -> Registry:
    """The registry that `certify`, `validate` and the command look names up in."""
    return Registry()


def bounds() -> Mapping[str, Bound]:
    """The bounds of the default registry, by name."""
    return default_registry().bounds()


def scenarios() -> Mapping[str, Scenario]:
    """The scenarios of the default registry, by name."""
    return default_registry().scenarios()


def models() -> Mapping[str, Model]:
    """The models of the default registry, by name."""
    return default_registry().models()


def register(plugin: Any) -> Any:
    """Add a bound, a scenario, a model or a module with hooks to the default registry, and return it."""
    return default_registry().register(plugin)
