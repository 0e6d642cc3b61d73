"""Reads the SQL cases that every engine runs. datasets/sql/cases.txt describes the format."""

import re
import runpy
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

FOLDER = Path(__file__).parents[3] / "datasets" / "sql"
#: The oracle that gave the expected answers.
exact_sql = SimpleNamespace(**runpy.run_path(str(FOLDER / "oracle.py")))


@dataclass
class Table:
    name: str
    #: Each column's name and type.
    columns: list
    #: The cells as text, with "NULL" for a null.
    rows: list

    def select(self):
        """A query that gives its rows, with no literal that an engine could round."""
        names = ", ".join(name for name, _ in self.columns)
        casts = ", ".join(f"CAST({name} AS {kind}) AS {name}" for name, kind in self.columns)
        cells = ([it if it == "NULL" else f"'{it}'" for it in row] for row in self.rows)
        rows = ", ".join(f"({', '.join(row)})" for row in cells)
        return f"SELECT {casts} FROM (VALUES {rows}) AS cells({names})"


@dataclass
class Case:
    statements: list
    #: The sorted integers, or the text of the value that must be refused.
    expected: list | str
    #: Whether `check` reports `checked`, or None if either is right.
    finding: bool | None
    #: Why the engine cannot run it.
    skip: str | None

    @property
    def checked(self):
        stores = [it for it in self.statements if it.startswith(("INSERT", "UPDATE"))]
        return (stores or self.statements)[-1]

    def __str__(self):
        return self.checked


def read(name, engine):
    """The tables and the cases of "cases" or "random", as they are for this engine."""
    tables, cases = [], []
    for block in (FOLDER / f"{name}.txt").read_text().split("\n\n"):
        common, own = {}, {}
        for line in block.splitlines():
            word, _, rest = line.partition(" ")
            common.setdefault(word, []).append(rest)
            if word == engine:
                word, rest, why = re.fullmatch(r"(\w+) ?(.*?) -- (.+)", rest).groups()
                own.setdefault(word, []).append(why if word == "skip" else rest)
        lines = common | own
        if "table" in lines:
            table, header = lines["table"][0].split(": ")
            rows = [row.split(" | ") for row in lines["row"]]
            tables.append(Table(table, [it.split() for it in header.split(" | ")], rows))
        elif "sql" in lines:
            first, *rest = words = lines["expect"][0].split()
            expected = rest[0] if first == "error" else [int(it) for it in words if it != "none"]
            finding = {"yes": True, "no": False}.get(lines.get("finding", [None])[0])
            cases.append(Case(lines["sql"], expected, finding, lines.get("skip", [None])[0]))
    return tables, cases
