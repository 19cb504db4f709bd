import ast
import os
import shutil
import subprocess
import sys

import pytest

import pacbayes_toolkit as pb
from pacbayes_toolkit import authoring
from samples import ROOT

LAYERS = ["numerics", "evidence", "theorems", "harness", "synthetic", "own", "cli"]


def nodes_in(folder):
    for path in sorted(folder.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            yield path, node


def imports_in(folder):
    """(file, the imported module as written, the names taken from it)."""
    for path, node in nodes_in(folder):
        if isinstance(node, ast.Import):
            yield from ((path, alias.name, []) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield path, "." * node.level + (node.module or ""), [alias.name for alias in node.names]


def test_the_core_imports_no_plugin():
    modules = {module.split(".")[0] for _, module, _ in imports_in(ROOT / "pacbayes_toolkit")}
    assert "numpy" in modules
    assert not modules & {"pacbayes_models", "pacbayes_example"}


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_run_one_way(layer):
    above = LAYERS[LAYERS.index(layer) + 1 :]
    siblings = [
        (path, module) for path, module, _ in imports_in(ROOT / "pacbayes_toolkit" / layer) if module[:2] == ".."
    ]
    assert siblings
    assert not [(path, module) for path, module in siblings if module[2:].split(".")[0] in above]


def test_plugins_use_only_public_names():
    public = {"pacbayes_toolkit": pb.__all__, "pacbayes_toolkit.authoring": authoring.__all__}
    for path, module, names in imports_in(ROOT / "plugins/pacbayes_models"):
        if module.startswith("pacbayes_toolkit"):
            assert set(names) <= set(public[module]), path
    used = {
        node.attr
        for _, node in nodes_in(ROOT / "plugins")
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "pb"
    }
    assert used <= set(pb.__all__)


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", {"numba", "scipy", "numpy"}),
        ("fit --help", {"numba", "scipy", "numpy"}),
        ("bound kl --empirical 0.1 --n 10 --kl 1", {"sklearn", "matplotlib", "pandas"}),
        ("list", {"sklearn", "matplotlib"}),
    ],
)
def test_a_command_loads_only_what_it_needs(line, unwanted):
    program = f"import sys, pacbayes_toolkit.cli as c; assert not c.main({line.split()}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.decode().split()
    assert "click" in loaded
    assert not unwanted & set(loaded)


@pytest.mark.parametrize("writable", [True, False])
def test_kernels_compile_once_and_work_where_nothing_can_be_written(tmp_path, writable):
    package = shutil.copytree(
        ROOT / "pacbayes_toolkit", tmp_path / "pacbayes_toolkit", ignore=shutil.ignore_patterns("__pycache__")
    )
    blocked = package / "numerics/__pycache__"
    if not writable:
        blocked.touch()  # A file in the folder's place stops even the superuser.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")}
    environment |= {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked)}
    command = [sys.executable, "-c", "import pacbayes_toolkit as pb; print(pb.kl_inverse_upper(0.0, 1.0))"]
    runs = [subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True) for _ in range(2)]
    assert [float(each.stdout) for each in runs] == pytest.approx(2 * [0.6321205588])
    assert [b"Compiling" in each.stderr for each in runs] == [True, not writable]
