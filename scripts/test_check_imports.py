"""Each kind of fault that check_imports.py is there to find, in a small tree."""

from pathlib import Path

import pytest
from check_imports import CRATES, LAYERS, problems

CLEAN = {
    "src/lib.rs": "pub use number::Number; pub use ops::*; type Result<T> = T;",
    **{f"src/{layer}/mod.rs": "" for layer in LAYERS},
    "src/number/mod.rs": "use crate::{Result, options::Isa}; pub struct Number;",
    "src/ops/mod.rs": "use crate::number::Number; pub fn hash() {}",
    **{f"{crate}/lib.rs": "" for crate in CRATES},
    "cli/src/a.rs": "use crate::b::B;",
    "cli/src/b/mod.rs": "pub use self::x::{X as Renamed}; pub use y::*; pub struct B;",
    "cli/src/b/x.rs": "use super::{B, y::Y};",
    "cli/src/b/y.rs": "pub struct Y;",
    "python/exactcmp/__init__.py": "from exactcmp._a import f",
    "python/exactcmp/_a.py": "import json\nfrom exactcmp import _native, spark",
    "python/exactcmp/_native.pyi": "",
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
        ("cli/src/b/y.rs", "use super::B; mod tests { use super::*; use super::x; }"),
        ("python/exactcmp/spark/_b.py", "from exactcmp import _native"),
    ],
)
def test_what_is_allowed(found, name, text):
    assert found(name, text) == ""


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("src/loose.rs", "", "src/loose.rs is in no layer"),
        ("src/exec/mod.rs", "use crate::{column::{A, B}, compare::C};", "compare, a later layer"),
        ("src/exec/a.rs", "fn f() { super::super::ops::g::<u8>() }", "ops, a later layer"),
        ("src/exec/mod.rs", "macro_rules! m { () => { $crate::ops::g() } }", "ops, a later layer"),
        ("src/exec/mod.rs", "use crate::hash;", "ops, a later layer"),
        ("src/exec/mod.rs", "use crate::Number;", "reaches number through lib.rs"),
        ("src/exec/mod.rs", "use crate::*;", "ops, a later layer"),
        ("cli/src/b/y.rs", "use crate::a;", "cli/src/b/y.rs imports a"),
        ("cli/src/b/y.rs", "use super::x::X;", "cli/src/b/y.rs imports x"),
        ("cli/src/b/y.rs", "use crate::b::Renamed;", "cli/src/b/y.rs imports x"),
        ("cli/src/b/y.rs", "use super::*;", "cli/src/b/y.rs imports x"),
        ("cli/src/b/y.rs", "mod tests { use super::super::x; }", "cli/src/b/y.rs imports x"),
        ("python/exactcmp/spark/_b.py", "def f():\n import exactcmp._a", "_b.py imports _a"),
        ("python/exactcmp/spark/_b.py", "from .. import _a", "_b.py imports _a"),
        ("python/exactcmp/spark/_b.py", "from exactcmp.spark import g", "_b.py imports __init__"),
    ],
)
def test_what_is_refused(found, name, text, message):
    assert message in found(name, text)
