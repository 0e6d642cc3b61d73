"""A report in a notebook."""

import pickle
from xml.etree import ElementTree

import exactcmp as xc
import pytest
from support import P

MARKUP = "<b a='1'>&amp;</td>"
REPORTS = {
    "audit": lambda: xc.audit({MARKUP: [P, P + 1]}),
    "names in a diff": lambda: xc.diff({MARKUP: [P + 1]}, {MARKUP: [1.0]}),
    "cells in a diff": lambda: xc.diff({"text": [MARKUP]}, {"text": ["plain"]}),
    "keys in a diff": lambda: xc.diff({"k": [MARKUP]}, {"k": ["plain"]}, "k"),
}


def parsed(report):
    return ElementTree.fromstring(report._repr_html_().replace("<br>", "<br/>"))


@pytest.mark.parametrize("make", REPORTS.values(), ids=REPORTS)
def test_the_users_text_stays_text(make):
    page = parsed(make())
    assert page.find(".//b") is None
    assert MARKUP in "".join(page.itertext())


def test_counts_are_a_table():
    row = parsed(xc.audit({"id": [P, P + 1]})).find("table/tbody/tr")
    assert [cell.text for cell in row] == ["id", "2", "1", "2", "1", "2"]


def test_html_has_the_words_of_the_text_and_survives_pickling():
    report = pickle.loads(pickle.dumps(xc.explain(P + 1, float(P))))
    assert " ".join(parsed(report).itertext()).split() == str(report).split()
