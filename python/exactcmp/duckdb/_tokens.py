"""Splits SQL text into tokens, and quotes names and strings.

DuckDB's own tokenizer does not say where a token ends, and differs between releases.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<skipped> \s+ | --[^\n\r]* )
    | [eE]'(?:\\.|''|[^'\\])*' | '(?:''|[^'])*' | "(?:""|[^"])*"
    | (?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)
    | (?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][+-]?\d+)? | [\w$]+ | \?\d*
    | /\* | := | => | ->>? | << | >> | [<>!=]= | <> | .""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")


class Token(NamedTuple):
    text: str
    start: int
    #: How many brackets are open around it.
    depth: int

    @property
    def word(self) -> str:
        """The text in upper case, to compare with keywords."""
        return self.text.upper()

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def name(self) -> str:
        """The identifier that the token spells, without its double quotes."""
        return self.text[1:-1].replace('""', '"') if self.text[0] == '"' else self.text


def tokenize(sql: str) -> Iterator[Token]:
    """The tokens, without white space and comments. Block comments may nest."""
    at = depth = 0
    while match := _TOKEN.match(sql, at):
        text, at = match[0], match.end()
        if text == "/*":
            comments = 1
            while comments and (mark := _COMMENT_MARK.search(sql, at)):
                comments, at = comments + (1 if mark[0] == "/*" else -1), mark.end()
        elif not match["skipped"]:
            depth -= text in (")", "]", "}")
            yield Token(text, match.start(), depth)
            depth += text in ("(", "[", "{")


def split(tokens: Sequence[Token], is_separator: Callable[[Token], bool]) -> list[list[Token]]:
    """The runs of tokens between the separators. Empty runs are left out."""
    runs: list[list[Token]] = [[]]
    for token in tokens:
        if is_separator(token):
            runs.append([])
        else:
            runs[-1].append(token)
    return [run for run in runs if run]


def members(sql_type: str) -> list[tuple[str, str]]:
    """The name, which may be empty, and type of each member of a nested type such as a STRUCT."""
    if sql_type.endswith("]"):
        return [("", sql_type[: sql_type.rindex("[")])]
    if not sql_type.startswith(("STRUCT(", "TUPLE(", "MAP(", "UNION(")):
        return []
    found = []
    for run in split(list(tokenize(sql_type))[2:-1], lambda t: t.text == "," and t.depth == 1):
        is_named = len(run) > 1 and run[1].text not in ("(", "[", "WITH")
        found.append((run[0].name * is_named, sql_type[run[is_named].start : run[-1].end]))
    return found


def quoted(*names: str) -> str:
    """The names as one dotted SQL identifier."""
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


def string(text: str) -> str:
    """The text as an SQL string literal."""
    return "'" + text.replace("'", "''") + "'"
