"""The manual's code runs, and its links lead somewhere."""

import re

import pytest

import pacbayes_gaussian
import pacbayes_models
import pacbayes_toolkit as pb
from manual import PAGES, PAGES_THAT_NEED_PYTORCH, check_code_on, code_in
from pacbayes_toolkit import authoring, testing
from samples import ROOT

RUN_HERE = [page for page in PAGES if code_in(page) and page not in PAGES_THAT_NEED_PYTORCH]


@pytest.mark.parametrize("page", RUN_HERE, ids=lambda page: page.name)
def test_the_code_on_a_page_runs_and_prints_what_the_page_quotes(page, run):
    check_code_on(page, run)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_on_a_page_lead_somewhere(page):
    for target, heading in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists()
        if heading:
            assert heading in anchors_in(page.parent / target)


def anchors_in(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_api_reference_lists_each_public_name_once():
    prefixes = {pb: "pb.", testing: "testing.", authoring: "authoring.", pacbayes_models: "", pacbayes_gaussian: ""}
    public = [prefix + name for module, prefix in prefixes.items() for name in module.__all__]
    not_for_import = ["Cell", "Coclustering", "Summary"]
    listed = re.findall(r"\[`([\w.]+)`\]", (ROOT / "docs/api.md").read_text(encoding="utf-8"))
    assert sorted(listed) == sorted(public + not_for_import)


def test_the_readme_quotes_the_real_counterexample(run):
    (summary,) = run(
        "validate printed-26 --scenario exact-bits --json --plugin", ROOT / "validation/printed_26.py"
    ).json["summaries"]
    assert summary["counterexample"] in PAGES[0].read_text(encoding="utf-8")
