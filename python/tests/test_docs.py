"""Runs every docstring, and every `pycon` block of the README and the guides."""

import doctest
import importlib
import pkgutil
import re

import exactcmp
import pytest
from support import ROOT

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
# The watch reports only on code outside the package.
AS_A_USER = {"__name__": "__main__"}
PYCON_BLOCK = re.compile(r"^```pycon\n(.*?)^```", re.DOTALL | re.MULTILINE)

MODULES = ["exactcmp", *(m.name for m in pkgutil.walk_packages(exactcmp.__path__, "exactcmp."))]
DOCSTRINGS = [
    test
    for name in MODULES
    for test in doctest.DocTestFinder().find(importlib.import_module(name), extraglobs=AS_A_USER)
    if test.examples
]
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if "```pycon" in page.read_text(encoding="utf-8")
]


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    """Examples may write files."""
    monkeypatch.chdir(tmp_path)


def run(test):
    report = []
    results = doctest.DocTestRunner(verbose=False, optionflags=FLAGS).run(test, out=report.append)
    if results.failed:
        pytest.fail("".join(report), pytrace=False)
    assert results.attempted > 0


@pytest.mark.parametrize("test", DOCSTRINGS, ids=lambda test: test.name)
def test_docstring(test):
    run(test)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page):
    """A page's blocks are one session. The prose becomes blank lines, to keep line numbers."""
    parts = PYCON_BLOCK.split(page.read_text(encoding="utf-8"))
    parts[::2] = ["\n" * (prose.count("\n") + 1) for prose in parts[::2]]
    run(doctest.DocTestParser().get_doctest("".join(parts), {}, page.name, str(page), 0))


def test_every_public_function_has_an_example():
    public = [getattr(exactcmp, name) for name in exactcmp.__all__]
    functions = [item for item in public if callable(item) and not isinstance(item, type)]
    assert [item.__name__ for item in functions if ">>>" not in (item.__doc__ or "")] == []
