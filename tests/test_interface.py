"""A program written against a release keeps working: names, signatures, flags and JSON keys may only grow."""

import pytest

import interface
import pacbayes_toolkit as pb
from samples import DATA


def released():
    files = sorted(DATA.glob("interface/*.txt"))
    assert files
    return {fact for file in files for fact in file.read_text(encoding="utf-8").splitlines()}


def test_every_released_fact_still_holds():
    assert sorted(released() - interface.facts()) == []


@pytest.mark.parametrize(
    "changed",
    [
        lambda evidence, theorem=None, delta=0.05, **options: None,
        lambda evidence, delta=0.05, bound=None, **options: None,
        lambda evidence, bound=None, delta=0.01, **options: None,
        lambda evidence, bound=None, *, delta=0.05, **options: None,
        lambda evidence, bound=None, delta=0.05, *, seed, **options: None,
    ],
    ids=["renamed", "reordered", "another default", "keyword only", "a new need"],
)
def test_a_change_that_breaks_callers_loses_a_fact(changed):
    name = "pacbayes_toolkit.certify"
    promised = set(interface.signature_facts(name, pb.certify)) & released()
    assert promised - set(interface.signature_facts(name, changed))
