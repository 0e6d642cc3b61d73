"""Checks that crates and their layers import one way, and that no modules form a cycle.

A folder counts as one module among its siblings, and is then checked within, in the same way.

In Rust, a child is part of its parent: the two may use each other's items. A name that a parent
only re-exports counts as an import of the module that defines it. Every `crate::` and `super::`
path is an import, in a `use` or not. Comments do not count, and generated code is not read.

In Python, a package's `__init__.py` is a sibling of the package's other modules, because a cycle
through it is a real one. Imports in functions and under `TYPE_CHECKING` count too.
"""

import ast
import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

CORE = "src"
PACKAGE = "python/exactcmp"
# Each crate may depend on those before it, and each of its layers may import those before it.
LAYERS = {
    CORE: "options number column exec compare ops",
    "batch/src": """layouts moments spelling terminal copies text formatting postgres cells memory
        parallel""",
    "files/src": "read write load",
    "tables/src": "page nested sort damage explain audit diff recover inputs",
    "cli/src": "freed_pages memory abrupt_exit progress output html input commands",
    "duckdb/src": "footer types read write functions",
    "python/src": "runtime column import export ops polars reports watch",
    "datafusion/src": """operators types printed statistics registry constants functions digits
        coercion keys names literals conversions null_if subqueries expressions views rule
        prepare""",
    PACKAGE: "_native _common _columns _libraries _ops _tables duckdb spark _reports _watch",
}
# These stand above every layer.
ENTRY_POINTS = {"lib", "main", "bin", "__init__", "__main__"}

# Comments and literals, which are dropped, or else a token.
RUST_TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | [bc]?r(\#*)".*?"\1 | "(?:\\.|[^"\\])*" | '(?:\\.[^']*|[^'\\])'
    | (?P<token> (?:r\#)?\w+ | :: | \S )""",
    re.DOTALL | re.VERBOSE,
)

Module = tuple[str, ...]


class Import(NamedTuple):
    file: Path
    source: Module
    target: Module
    through_root: bool = False


def use_tree(tokens: list[str], at: int, prefix: Module = ()) -> Iterator[tuple[str, Module]]:
    """Each path in the tree that starts at `at`, after the name that it binds."""
    while tokens[at + 1] == "::" and tokens[at] != "{":
        prefix, at = (*prefix, tokens[at]), at + 2
    if tokens[at] != "{":
        path = prefix if tokens[at] == "self" else (*prefix, tokens[at])
        yield tokens[at + 2] if tokens[at + 1] == "as" else path[-1], path
        return
    depth = 0
    for end in range(at, len(tokens)):
        depth += (tokens[end] == "{") - (tokens[end] == "}")
        if depth == 0:
            return
        if depth == 1 and tokens[end] in ("{", ",") and tokens[end + 1] != "}":
            yield from use_tree(tokens, end + 1, prefix)


def rust_paths(file: Path, module: Module) -> Iterator[tuple[str | None, Module]]:
    """The paths in a file, from the crate's root, each after the name that a `use` gives it."""
    matches = RUST_TOKEN.finditer(file.read_text(encoding="utf-8"))
    tokens = [";", *(match["token"] for match in matches if match["token"]), ";", ";"]
    # For each open brace, the inline module that it starts, if any.
    braces: list[str | None] = []
    for at, token in enumerate(tokens):
        is_use = tokens[at - 1] == "use"
        if token == "{":
            braces.append(tokens[at - 1] if tokens[at - 2] == "mod" else None)
        elif token == "}":
            braces.pop()
        elif is_use or (token in ("crate", "super") and tokens[at - 1] != "::" == tokens[at + 1]):
            for name, path in use_tree(tokens, at):
                absolute = [*module, *filter(None, braces)]
                for part in path:
                    if part == "crate":
                        absolute.clear()
                    elif part == "super":
                        absolute.pop()
                    elif part != "self":
                        absolute.append(part)
                yield name if is_use and not braces else None, tuple(absolute)


def rust_imports(folder: Path) -> Iterator[Import]:
    def module_of(file: Path) -> Module:
        parts = file.relative_to(folder).with_suffix("").parts
        return parts[:-1] if parts[-1] == "mod" or parts in (("lib",), ("main",)) else parts

    files = {file: module_of(file) for file in sorted(folder.rglob("*.rs"))}
    modules = set(files.values())
    paths = [(file, *found) for file in files for found in rust_paths(file, files[file])]
    names = {(*files[file], name): path for file, name, path in paths if name not in (None, "*")}
    globs = [(files[file], path[:-1]) for file, name, path in paths if name == "*"]
    words = {files[file]: set(re.findall(r"\w+", file.read_text("utf-8"))) for file in files}

    def homes(path: Module, seen: frozenset[Module] = frozenset()) -> Iterator[Module]:
        """The module that defines an item. A glob may stand for several."""
        length = max(n for n in range(len(path) + 1) if path[:n] in modules)
        module, item = path[:length], path[: length + 1]
        if item == module or item in seen:
            onward = []
        elif item[-1] == "*":
            onward = [m for m in modules if m[:-1] == module != m]
            onward += [to for name, to in names.items() if name[:-1] == module]
        elif item in names:
            onward = [names[item] + path[length + 1 :]]
        else:
            sources = (to for owner, to in globs if owner == module)
            onward = [to + path[length:] for to in sources if item[-1] in words.get(to, ())]
        if not onward:
            yield module
        for further in onward:
            yield from homes(further, seen | {item})

    for file, _, path in paths:
        source = files[file]
        # Only an ancestor's re-exports can hide a sibling. Any other folder is a whole.
        shared = shared_depth(source, path)
        if path[: shared + 1] in modules:
            yield Import(file, source, path)
        elif shared < len(source):
            yield from (Import(file, source, home, shared == 0) for home in homes(path))


def python_imports(folder: Path) -> Iterator[Import]:
    files = {
        file: file.relative_to(folder.parent).with_suffix("").parts
        for file in sorted([*folder.rglob("*.py"), *folder.rglob("*.pyi")])
    }
    modules = set(files.values())
    for file, source in files.items():
        for node in ast.walk(ast.parse(file.read_bytes(), file)):
            if not isinstance(node, ast.Import | ast.ImportFrom):
                continue
            base = ""
            if isinstance(node, ast.ImportFrom):
                relative = "." * node.level + (node.module or "")
                base = resolve_name(relative, ".".join(source[:-1])) + "."
            for alias in node.names:
                path = tuple((base + alias.name).split("."))
                choices = (path, (*path, "__init__"), path[:-1], (*path[:-1], "__init__"))
                if target := next((choice for choice in choices if choice in modules), None):
                    yield Import(file, source[1:], target[1:])


def shared_depth(left: Module, right: Module) -> int:
    return max(n for n in range(min(len(left), len(right)) + 1) if left[:n] == right[:n])


def cycles(imports: list[Import]) -> Iterator[str]:
    graph: dict[Module, dict[Module, Path]] = {}
    for file, source, target, _ in imports:
        depth = shared_depth(source, target) + 1
        if depth <= min(len(source), len(target)):
            graph.setdefault(source[:depth], {}).setdefault(target[:depth], file)
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            edges = list(pairwise(reversed(error.args[1])))
            yield "cycle: " + ", ".join(f"{graph[a][b]} imports {b[-1]}" for a, b in edges)
            # Without one of its imports, the next cycle shows.
            del graph[edges[0][0]][edges[0][1]]


def layering(folder: Path, layers: list[str], imports: list[Import]) -> Iterator[str]:
    sources = (file for file in folder.rglob("*") if file.suffix in (".rs", ".py", ".pyi"))
    found = {Path(file.relative_to(folder).parts[0]).stem for file in sources}
    for name in sorted(found - {*layers, *ENTRY_POINTS}):
        yield f"{folder / name} is in no layer"
    for name in sorted(set(layers) - found):
        yield f"{folder / name} is missing"
    for file, source, target, through_root in imports:
        if source and target and source[0] != target[0] and {source[0], target[0]} <= set(layers):
            if layers.index(target[0]) > layers.index(source[0]):
                yield f"{file} imports {target[0]}, a later layer"
            elif through_root:
                yield f"{file} reaches {target[0]} through lib.rs; name the layer"


def later_crates(manifest: Path, earlier: list[str]) -> Iterator[str]:
    for crate in re.findall(r"(?m)(?:^|dependencies\.)exactcmp-(\w+)", manifest.read_text("utf-8")):
        if f"{crate}/src" not in earlier:
            yield f"{manifest} depends on {crate}, a later crate"


def problems(root: Path) -> Iterator[str]:
    for position, (name, layers) in enumerate(LAYERS.items()):
        folder = root / name
        imports = list((python_imports if name == PACKAGE else rust_imports)(folder))
        yield from layering(folder, layers.split(), imports)
        yield from cycles(imports)
        # The core's manifest is also the workspace's, which names every crate.
        if name not in (CORE, PACKAGE):
            yield from later_crates(folder.parent / "Cargo.toml", list(LAYERS)[:position])


if __name__ == "__main__":
    # Run from the repository's root. Exits with 1 after printing any problems.
    sys.exit("\n".join(dict.fromkeys(problems(Path()))) or None)
