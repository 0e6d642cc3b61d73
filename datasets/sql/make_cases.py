"""Writes each `expect` line of `cases.txt` from the case's oracle, and all of `random.txt`.

Run it as `python -m datasets.sql.make_cases`. With `--check`, it changes nothing, and fails if
either file is out of date.
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from .oracle import NAMES, LostError, Value, value
from .random_cases import random_cases

FOLDER = Path(__file__).parent
SEED = 21


def _answer(oracle: str, names: dict[str, Any]) -> str:
    try:
        keys = eval(oracle, names)
    except LostError as lost:
        return f"error {lost}"
    numbers = sorted(int(it.number or 0) if isinstance(it, Value) else it for it in keys)
    return " ".join(map(str, numbers)) or "none"


def with_answers(lines: Iterable[str]) -> Iterator[str]:
    names: dict[str, Any] = dict(NAMES)
    for line in lines:
        word, _, rest = line.partition(" ")
        if word == "table":
            table, _, header = rest.partition(": ")
            columns, names[table] = [it.split() for it in header.split(" | ")], []
        elif word == "row":
            cells = zip(columns, rest.split(" | "), strict=True)
            names[table].append(SimpleNamespace(**{n: value(it, t) for (n, t), it in cells}))
        if word != "expect":
            yield line
        if word == "oracle":
            yield f"expect {_answer(rest, names)}"


def main() -> None:
    cases = (FOLDER / "cases.txt").read_text().splitlines()
    for name, lines in (("cases.txt", cases), ("random.txt", random_cases(SEED))):
        path, text = FOLDER / name, "\n".join(with_answers(lines)) + "\n"
        if "--check" not in sys.argv:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"{path} is out of date: run `python -m datasets.sql.make_cases`")


if __name__ == "__main__":
    main()
