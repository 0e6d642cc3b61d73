"""Runs the examples in the docstrings and the manual, and follows the manual's links."""

import doctest
import importlib.util
import os
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys

import exactcmp
import pytest
from support import ROOT

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
# The watch reports only on code outside the package.
AS_A_USER = {"__name__": "__main__"}
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# A command after its prompt, with its here-document if it has one, and then its output.
COMMAND = re.compile(r"^\$ (.*<<'EOF'\n(?:.*\n)*?EOF\n|.*\n)((?:(?!\$ ).*\n)*)", re.MULTILINE)

# The oldest environment lacks these, and an adapter or an example imports its library.
MISSING = [
    name
    for name in ("dask", "deltalake", "pyiceberg", "sqlalchemy", "xarray")
    if not importlib.util.find_spec(name)
]
MODULES = ["exactcmp"] + [
    module.name
    for module in pkgutil.walk_packages(exactcmp.__path__, "exactcmp.")
    if not set(module.name.split(".")) & set(MISSING)
]
DOCSTRINGS = [
    test
    for name in MODULES
    for test in doctest.DocTestFinder().find(importlib.import_module(name), extraglobs=AS_A_USER)
    if test.examples
]
PATTERNS = ("*.md", "docs/**/*.md", "[!.]*/README.md", "python/**/README.md")
MARKDOWN = sorted({page for pattern in PATTERNS for page in ROOT.glob(pattern)})
PAGES = [
    page for page in MARKDOWN if re.search("```(pycon|console)", page.read_text(encoding="utf-8"))
]


def page_name(page):
    return page.relative_to(ROOT).as_posix()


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


class Shell:
    """Runs a page's commands in turn, and prints what a terminal would show."""

    def __init__(self):
        self.exit_code = 0

    def __call__(self, command):
        if os.name != "posix":
            pytest.skip("the shell examples need a POSIX shell")
        script = f"""
            python() {{ {shlex.quote(sys.executable)} -u "$@"; }}
            exactcmp() {{ python -m exactcmp "$@"; }}
            (exit {self.exit_code})  # The command may be `echo $?`.
            {command}"""
        done = subprocess.run(
            ["sh", "-c", script],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            check=False,
        )
        self.exit_code = done.returncode
        print(done.stdout, end="")


def shell_examples(block):
    """Each command of a `console` block, as a doctest example that calls `shell`."""
    assert block.startswith("$ ")
    for found in COMMAND.finditer(block):
        line = block.count("\n", 0, found.start())
        yield doctest.Example(f"shell({found[1]!r})", found[2], lineno=line)


def page_examples(text):
    readers = {"pycon": doctest.DocTestParser().get_examples, "console": shell_examples}
    for block in CODE_BLOCK.finditer(text):
        if block[1] in readers:
            for example in readers[block[1]](block[2]):
                example.lineno += text.count("\n", 0, block.start(2))
                yield example


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_page(page, tmp_path):
    """A page's `pycon` and `console` blocks are one session, in one folder.

    In the expected output, `...` stands for any text. A guide makes its own files, and the other
    pages may use two samples from the repository.
    """
    if page.parent.name != "guides":
        for sample in ("datasets/sample.csv", "examples/refunds_broken.py"):
            (tmp_path / sample).parent.mkdir()
            shutil.copy(ROOT / sample, tmp_path / sample)
    text = page.read_text(encoding="utf-8")
    for name in set(re.findall(r">>> (?:import|from) (\w+)", text)) & set(MISSING):
        pytest.skip(f"needs {name}")
    names = {"shell": Shell()}
    run(doctest.DocTest(list(page_examples(text)), names, page.name, str(page), 0, text))


def prose(page):
    return CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that GitHub gives the headings. A repeated heading gains `-1`, `-2` and so on."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    repeats = {f"{slug}-{n}" for slug in slugs for n in range(1, slugs.count(slug))}
    return {*slugs, *repeats}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", MARKDOWN, ids=page_name)
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
    assert [link for link in links if not resolves(link, page)] == []


def test_every_public_function_has_an_example():
    public = [getattr(exactcmp, name) for name in exactcmp.__all__]
    functions = [item for item in public if callable(item) and not isinstance(item, type)]
    assert [item.__name__ for item in functions if ">>>" not in (item.__doc__ or "")] == []
