"""Every public function and estimator has an example, and every example is right. The networks have their own file."""

from types import SimpleNamespace

import pytest

import pacbayes_gaussian
import pacbayes_models
import pacbayes_toolkit as pb
from docstrings import GAUSSIAN_NAMES_WITHOUT_PYTORCH, check_examples
from pacbayes_toolkit import authoring, testing

PUBLIC = [(module, name) for module in (pb, testing, authoring, pacbayes_models) for name in module.__all__]
PUBLIC += [(pacbayes_gaussian, name) for name in GAUSSIAN_NAMES_WITHOUT_PYTORCH]


@pytest.mark.parametrize(("module", "name"), PUBLIC, ids=lambda value: getattr(value, "__name__", value))
def test_the_examples_are_there_and_right(module, name):
    check_examples(module, name)


def bare():
    """No example."""


class BareEstimator:
    """No example."""

    def fit(self):
        """An example here is not the class's.

        >>> 1 + 1
        2
        """


def wrong():
    """
    >>> 1 + 1
    3
    """


def leaning():
    """
    >>> pytest.__name__
    'pytest'
    """


@pytest.mark.parametrize(
    ("item", "complaint"),
    [(bare, "has no example"), (BareEstimator, "has no example"), (wrong, "Expected:"), (leaning, "NameError")],
)
def test_a_missing_or_faulty_example_is_caught(item, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_examples(SimpleNamespace(item=item), "item")
