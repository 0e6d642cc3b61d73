"""A report as a page, and in a notebook."""

import pickle
import re
from datetime import UTC, datetime
from decimal import Decimal
from xml.etree import ElementTree

import exactcmp as xc
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from command_support import IDS, run
from support import P

MARKUP = "<b a='1'>&amp;</td><script>"
REPORTS = {
    "audit": lambda: xc.audit({MARKUP: [P, P + 1]}),
    "names in a diff": lambda: xc.diff({MARKUP: [P + 1]}, {MARKUP: [1.0]}),
    "cells in a diff": lambda: xc.diff({"text": [MARKUP]}, {"text": ["plain"]}),
    "keys in a diff": lambda: xc.diff({"k": [MARKUP]}, {"k": ["plain"]}, "k"),
    "rules": lambda: xc.diff({"a": [1]}, {MARKUP: [1]}, rename={"a": MARKUP}),
}


def parsed(page):
    """The page without its style. It is well-formed, so an XML parser takes it."""
    return ElementTree.fromstring(re.sub("<style>.*</style>", "", page, flags=re.DOTALL))


def words(element):
    return " ".join("".join(element.itertext()).split())


def shown(left, right):
    """The two cells of an example, with brackets around what is marked."""
    page = xc.diff({"x": [left]}, {"x": [right]}).to_html()
    example = parsed(re.sub("</?mark>", lambda it: "[]"["/" in it[0]], page))
    return [cell.text for cell in example.findall(".//div[@class='example']//dd")]


@pytest.mark.parametrize("make", REPORTS.values(), ids=REPORTS)
def test_the_users_text_stays_text(make):
    report = make()
    page = parsed(report.to_html())
    assert [it.tag for it in page.iter() if it.tag in ("b", "script", "link", "img", "a")] == []
    assert MARKUP in "".join(page.itertext())
    assert report._repr_html_() in report.to_html()
    assert not re.search(r"url\(|@import|https?:", report.to_html())


def test_the_page_opens_with_the_verdict_and_says_what_was_compared(tmp_path):
    (tmp_path / "a.csv").write_text(IDS)
    page = parsed(xc.diff(tmp_path / "a.csv", {"id": [P, P], "as_float": [P, P]}).to_html())
    assert words(page.find("body")).startswith("The tables differ. Compared: 2 rows, in 2 columns.")
    facts = [it.text for it in page.find(".//dl").findall("dd")]
    assert facts[:3] == [str(tmp_path / "a.csv"), "dict", "Paired by position"]
    when = datetime.strptime(facts[3], "%Y-%m-%d %H:%M:%S UTC").replace(tzinfo=UTC)
    assert abs((datetime.now(UTC) - when).total_seconds()) < 600
    assert facts[4] == f"exactcmp {xc.__version__}"


def test_every_rule_that_let_something_pass_is_listed():
    left = {"k": [1], "a": [Decimal("1.99")], "b": [P + 1], "c": [1.0], "d": [""], "e": ["1.0"]}
    right = {"K": [1], "a": [1.99], "b": [float(P)], "c": [1.25], "d": [None], "e": [1], "f": [0]}
    rules = {"as_printed": "a", "allow_rounded": "b", "abs_tol": {"c": 0.5}, "ignore": "f"}
    report = xc.diff(
        left, right, "k", empty_is_null=True, rename={"k": "K"}, types={"e": "decimal"}, **rules
    )
    page = parsed(report.to_html())
    assert page.find(".//header[@class='ok']/h1").text == "The tables are equal."
    assert [it.text for it in page.findall(".//li")][:7] == [
        '"f" is ignored.',
        'In "c", two numbers may differ by 0.5.',
        'In "a", a float passes if it prints as the other side.',
        'In "b", a float passes if it is the other side rounded, even with digits lost.',
        "An empty string counts as a null.",
        'The text in "e" is read as decimal.',
        'The right table\'s "K" counts as "k".',
    ]
    assert "b: passes by a rule" in words(page) and "about" not in report


def test_a_bar_has_each_kind_of_cell_and_the_cause_is_named():
    left = [1, 1, 1, Decimal("0.1"), 2**60 + 1, 2**61 + 1, 5, None]
    right = [1.0, 1.0, 1.0, 0.1, 2.0**60, 2.0**61, 6.0, 1.0]
    page = parsed(xc.diff({"x": left}, {"x": right}).to_html())
    bar = page.findall(".//div[@class='bar']")[-1]
    shares = {it.get("class"): int(it.get("style").split()[-1]) for it in bar}
    assert shares == {"equal": 3, "rounded": 1, "lost": 2, "different": 1, "null": 1}
    assert "passed through a 64-bit float" in words(page)


def test_the_differing_digits_are_marked():
    assert shown(1234567890123456789, 1.2345678901234568e18) == [
        "12345678901234567[89]",
        "12345678901234567[68]",
    ]
    assert shown(Decimal("7.5"), Decimal("7.501")) == ["7.5", "7.5[01]"]
    assert shown("a ", "a") == ['"a[ ]"', '"a"']
    left, _ = shown("x" * 500 + "a" + "x" * 500, "x" * 500 + "b" + "x" * 500)
    assert "[a]" in left and len(left) < 140


def test_an_audit_has_its_verdict_and_its_counts():
    page = parsed(xc.audit({"id": [P, P + 1]}).to_html())
    assert page.find(".//h1").text == "A float would lose some of these values."
    assert [cell.text for cell in page.find(".//tbody/tr")] == ["id", "2", "1", "2", "1", "2"]


def test_html_has_the_words_of_the_text_and_survives_pickling():
    report = pickle.loads(pickle.dumps(xc.explain(P + 1, float(P))))
    assert words(parsed(report._repr_html_())).split() == str(report).split()


@pytest.mark.parametrize("command", [["audit"], ["diff", "-"]], ids=["audit", "diff"])
def test_the_command_writes_the_page_and_never_over_a_table(command, tmp_path):
    table, page = tmp_path / "ids.csv", tmp_path / "report.html"
    table.write_text(IDS.replace("993,", "995,"))
    assert run(*command, str(table), "--html", str(page)).returncode == 1
    assert str(table) in words(parsed(page.read_text(encoding="utf-8")))

    (tmp_path / "link.html").symlink_to(table)
    refused = run(*command, str(table), "--html", str(tmp_path / "link.html"))
    assert refused.returncode == 2 and "would overwrite" in refused.stderr
    assert table.read_text().startswith("id,")


def test_the_page_is_not_written_among_a_folders_parts(tmp_path):
    part = tmp_path / "0.parquet"
    pq.write_table(pa.table({"id": [1]}), part)
    for page in (part, tmp_path / "report.html"):
        assert "would overwrite" in run("audit", str(tmp_path), "--html", str(page)).stderr
    assert xc.audit(tmp_path)["rows"] == 1
