"""Runs the examples in the docstrings of the public names, as a reader would who pasted them."""

import contextlib
import doctest
import inspect
import tempfile

import pacbayes_toolkit as pb
from pacbayes_toolkit import authoring, testing

# The only names that an example may use without importing them.
GLOBALS = {"pb": pb, "authoring": authoring, "testing": testing}
GAUSSIAN_NAMES_WITHOUT_PYTORCH = ("GaussianLinearClassifier",)


def needs_an_example(item):
    """Every function does, and every estimator."""
    return hasattr(item, "fit") if inspect.isclass(item) else inspect.isroutine(inspect.unwrap(item))


def examples_of(item, name):
    """The doctests in the item's own docstring, and in those of the members that it defines."""
    found = doctest.DocTestFinder().find(item, name, globs=GLOBALS)
    return [each for each in found if each.examples]


def check_examples(module, name):
    """Each docstring's examples run in an empty folder, with a fresh copy of the globals."""
    item = getattr(module, name)
    tests = examples_of(item, name)
    if needs_an_example(item):
        assert name in [test.name for test in tests], f"{name} has no example in its docstring"
    for test in tests:
        report = []
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            result = doctest.DocTestRunner(verbose=False).run(test, out=report.append)
        assert not result.failed, "".join(report)
