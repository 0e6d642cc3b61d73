"""Each kind of fault that check_imports.py is there to find, in a small tree."""

from pathlib import Path

import pytest
from check_imports import LAYERS, PACKAGE, problems

Y = "cli/src/commands/b/y.rs"
CLEAN = {
    **{
        f"{folder}/{layer}/{'__init__.py' if folder == PACKAGE else 'mod.rs'}": ""
        for folder, layers in LAYERS.items()
        for layer in layers.split()
    },
    **{f"{folder}/lib.rs": "" for folder in LAYERS if folder != PACKAGE},
    **{Path(folder).with_name("Cargo.toml").as_posix(): "" for folder in LAYERS},
    "src/lib.rs": "pub use number::Number; pub use ops::*; type Result<T> = T;",
    "src/number/mod.rs": "use crate::{Result, options::Isa}; pub struct Number;",
    "src/ops/mod.rs": "use crate::number::Number; pub fn hash() {}",
    "cli/src/commands/a.rs": "use crate::commands::b::B;",
    "cli/src/commands/b/mod.rs": "pub use self::x::{X as Renamed}; pub use y::*; pub struct B;",
    "cli/src/commands/b/x.rs": "use super::{B, y::Y};",
    Y: "pub struct Y;",
    "python/exactcmp/__init__.py": "from exactcmp._watch import f",
    "python/exactcmp/_watch/__init__.py": "import json\nfrom exactcmp import _native, spark",
    "python/exactcmp/spark/__init__.py": "from ._b import g",
    "python/exactcmp/spark/_b.py": "",
}


@pytest.fixture
def found(tmp_path, monkeypatch):
    def after_adding(name, text):
        for file, contents in {**CLEAN, name: CLEAN.get(name, "") + "\n" + text}.items():
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(contents)
        return "\n".join(problems(Path())).replace("\\", "/")

    monkeypatch.chdir(tmp_path)
    return after_adding


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("src/options/mod.rs", "//! [`crate::ops`]\n/* crate::ops */"),
        ("src/options/mod.rs", 'const A: X = (\'"\', "\\" crate::ops {", r#"" crate::ops"#);'),
        ("src/options/mod.rs", "pub(crate) fn f<'a>(x: &'a u8) -> impl Sized + use<'a> {}"),
        (Y, "use super::B; mod tests { use super::*; use super::x; }"),
        ("python/exactcmp/spark/_b.py", "from exactcmp import _native"),
        ("tables/Cargo.toml", "exactcmp-files.workspace = true"),
    ],
)
def test_what_is_allowed(found, name, text):
    assert found(name, text) == ""


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("src/loose.rs", "", "src/loose is in no layer"),
        ("src/exec/mod.rs", "use crate::{column::{A, B}, compare::C};", "compare, a later layer"),
        ("src/exec/a.rs", "fn f() { super::super::ops::g::<u8>() }", "ops, a later layer"),
        ("src/exec/mod.rs", "macro_rules! m { () => { $crate::ops::g() } }", "ops, a later layer"),
        ("src/exec/mod.rs", "use crate::hash;", "ops, a later layer"),
        ("src/exec/mod.rs", "use crate::Number;", "reaches number through lib.rs"),
        ("files/src/read/mod.rs", "use crate::write::W;", "write, a later layer"),
        ("python/src/loose.rs", "", "python/src/loose is in no layer"),
        ("python/exactcmp/_loose.py", "", "python/exactcmp/_loose is in no layer"),
        ("files/Cargo.toml", "exactcmp-tables.workspace = true", "tables, a later crate"),
        ("files/Cargo.toml", "[dependencies.exactcmp-cli]", "cli, a later crate"),
        ("src/exec/mod.rs", "const A: X = ['\\x1b','\"']; use crate::ops; // \"", "a later layer"),
        ("src/exec/mod.rs", "use crate::*;", "ops, a later layer"),
        (Y, "use crate::commands::a;", "b/y.rs imports a"),
        (Y, "use super::x::X;", "b/y.rs imports x"),
        (Y, "use crate::commands::b::Renamed;", "b/y.rs imports x"),
        (Y, "use super::*;", "b/y.rs imports x"),
        (Y, "mod tests { use super::super::x; }", "b/y.rs imports x"),
        (
            "python/exactcmp/spark/_b.py",
            "def f():\n import exactcmp._watch",
            "_watch, a later layer",
        ),
        ("python/exactcmp/spark/_b.py", "from .. import _watch", "_b.py imports _watch"),
        ("python/exactcmp/spark/_b.py", "from exactcmp.spark import g", "_b.py imports __init__"),
    ],
)
def test_what_is_refused(found, name, text, message):
    assert message in found(name, text)
