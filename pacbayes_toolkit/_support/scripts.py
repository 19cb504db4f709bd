"""Running a user's Python file as a module. Workers get its classes and functions by value, so they need no copy."""

import hashlib
import sys
from pathlib import Path
from types import ModuleType

_PREFIX = "pacbayes_plugin_"


def run_script(file: Path) -> ModuleType:
    """The module that the file at this resolved path makes."""
    import cloudpickle

    module = ModuleType(_PREFIX + hashlib.sha256(bytes(file)).hexdigest()[:12])
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    cloudpickle.register_pickle_by_value(module)
    exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return module


def scripts() -> dict[str, ModuleType]:
    """The modules that `run_script` has made, by name."""
    return {name: module for name, module in sys.modules.copy().items() if name.startswith(_PREFIX)}
