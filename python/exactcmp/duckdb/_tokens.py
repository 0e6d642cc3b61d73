"""SQL text as tokens. DuckDB's own tokenizer gives no ends, and differs between releases."""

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
        return self.text.upper()

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def name(self) -> str:
        return self.text[1:-1].replace('""', '"') if self.text[0] == '"' else self.text


def tokenize(sql: str) -> Iterator[Token]:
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


def split(tokens: Sequence[Token], is_mark: Callable[[Token], bool]) -> list[list[Token]]:
    """The runs between the marks, without those that are empty."""
    runs: list[list[Token]] = [[]]
    for token in tokens:
        if is_mark(token):
            runs.append([])
        else:
            runs[-1].append(token)
    return [run for run in runs if run]


def members(sql_type: str) -> list[tuple[str, str]]:
    """The name and type of each member of a nested type. The name may be empty."""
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
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


def string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
