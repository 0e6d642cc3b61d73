"""Notebooks: the extension, the command, and a kernel that another program starts."""

import json

import pytest
from watch_runs import BIG, ROUNDS, command, places, python, reported

pytest.importorskip("IPython")


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))


def notebook(path, *sources, language="python"):
    """A title, and then a cell of code for each source. A comment `# tag: x` gives a tag."""
    cells = [{"cell_type": "markdown", "id": "title", "metadata": {}, "source": "# Title"}]
    for number, source in enumerate(sources):
        tags = source.split("# tag: ")[1:]
        cell = {"cell_type": "code", "id": f"c{number}", "metadata": {"tags": tags}}
        lines = source.splitlines(keepends=True)
        cells.append(cell | {"source": lines, "outputs": [], "execution_count": None})
    kernel = {"name": "python3", "display_name": "Python", "language": language}
    book = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}, "cells": cells}
    path.write_text(json.dumps(book))


def test_the_extension_shows_findings_under_their_cells():
    cells = [
        ROUNDS + "rounds();",
        "%load_ext exactcmp",
        "rounds();",
        "rounds(1);",
        "%reload_ext exactcmp",
        "rounds(); rounds(); 1 / 0",
        "%unload_ext exactcmp",
        "rounds(); import os, sys; print('EXACTCMP_WATCH' in os.environ, file=sys.stderr)",
    ]
    code = (
        "import sys; from IPython import InteractiveShell\n"
        f"for cell in {cells!r}:\n"
        "    InteractiveShell.instance().run_cell(cell, store_history=True)\n"
        "    print('---', file=sys.stderr)"
    )
    outputs = python("-c", code).stderr.split("---\n")
    assert [bool(output) for output in outputs] == [n in (2, 5, 7) for n in range(9)], outputs
    assert outputs[2].startswith("Cell In[1]:2: rounded: ")
    assert "rounded 1 integer\n    return float(n)\n" in outputs[2]
    assert ("rounded 2 integers" in outputs[5], outputs[7]) == (True, "False\n")


def test_the_command_runs_a_notebook_and_names_the_cell(tmp_path):
    (folder := tmp_path / "books").mkdir()
    (folder / "id.txt").write_text(str(BIG))
    cells = [
        "%env A=1\n!echo from a shell\nimport asyncio\nawait asyncio.sleep(0)",
        "n = int(open('id.txt').read())\nx = float(n)",
        "y = 1\n%time y = float(n)",
        "float(n)  # exactcmp: ignore",
        "float(n)  # tag: skip-execution",
        "1 / 0  # tag: raises-exception",
        "print('the end')",
    ]
    notebook(folder / "a.ipynb", *cells)
    result, report = reported(tmp_path, "--write-baseline", "known.json", "books/a.ipynb")
    assert places(report) == [("a.ipynb:cell 3", 2, 1), ("a.ipynb:cell 4", 2, 1)]
    assert report["findings"][0]["source"] == "x = float(n)"
    assert "from a shell" in result.stdout
    assert (result.returncode, result.stdout[-8:]) == (0, "the end\n")

    notebook(folder / "a.ipynb", "pass", *cells[:3], "{}['key']", "print('the end')")
    result = command(tmp_path, "--baseline", "known.json", "books/a.ipynb")
    assert (result.returncode, "no new findings" in result.stderr) == (1, True)
    assert "a.ipynb:cell 6" in result.stdout
    assert "the end" not in result.stdout


def test_a_function_that_a_worker_runs_keeps_its_cell_and_source(tmp_path):
    pytest.importorskip("joblib")
    ignored = f"def ignored(n={BIG}):\n    return float(n)  # exactcmp: ignore"
    work = "import joblib\njoblib.Parallel(2)(joblib.delayed(f)() for f in (rounds, ignored))"
    notebook(tmp_path / "a.ipynb", ROUNDS, ignored, work)
    _, report = reported(tmp_path, "a.ipynb")
    assert places(report) == [("a.ipynb:cell 2", 2, 1)]
    assert report["findings"][0]["source"] == "return float(n)"


def test_a_bad_notebook_is_a_usage_error(tmp_path):
    (tmp_path / "list.ipynb").write_text("[]")
    notebook(tmp_path / "r.ipynb", "x <- 1", language="R")
    for name, message in [("list", "as a notebook of format 4"), ("r", "a notebook of r,")]:
        result = command(tmp_path, f"{name}.ipynb")
        assert (result.returncode, message in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "runner", ["papermill a.ipynb out.ipynb", "nbconvert --execute --to notebook a.ipynb"]
)
def test_a_kernel_that_another_program_starts_is_watched(tmp_path, runner):
    pytest.importorskip("ipykernel")
    pytest.importorskip(runner.split()[0])
    notebook(tmp_path / "a.ipynb", "pass", ROUNDS, "rounds()")
    result, report = reported(tmp_path, "-m", *runner.split())
    assert (places(report), report["unwatched"]) == ([("Cell In[2]", 2, 1)], []), result.stderr
    assert report["findings"][0]["source"] == "return float(n)"
