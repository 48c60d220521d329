"""The scheduler and the deliverer carry neither the catalogue nor the index. The runner has both, as a control."""

import subprocess

import pytest

from template import ROOT, Template

CRATES = {"watchbell-news", "watchbell-sources", "scraper"}
# Text from each, since a release build has no symbols.
MARKS = {b"api.github.com", b"a segment is damaged"}
CASES = pytest.mark.parametrize(
    ("function", "has_both"), [("Scheduler", False), ("Deliverer", False), ("Runner", True)]
)


@CASES
def test_dependencies(function, has_both):
    command = ["cargo", "tree", "--locked", "--edges", "normal", "--prefix", "none", "--package"]
    tree = subprocess.check_output([*command, f"watchbell-{function.lower()}"], cwd=ROOT, text=True)
    assert CRATES & set(tree.split()) == (CRATES if has_both else set())


@CASES
def test_binary(function, has_both):
    """The functions are built together, with one set of features, so the tree alone does not settle it."""
    binary = (ROOT / Template().functions()[function]["CodeUri"] / "bootstrap").read_bytes()
    assert {mark for mark in MARKS if mark in binary} == (MARKS if has_both else set())
