"""Checks that an installed wheel works, and is fit to publish. It needs no other package."""

import re
import subprocess
import sys
import sysconfig
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory

import exactcmp as xc

HEADER = "id,as_float"
INTACT = "9007199254740992,9007199254740992.0"
ROUNDED = "9007199254740993,9007199254740992.0"
SCRIPT = [str(Path(sysconfig.get_path("scripts"), "exactcmp"))]
MODULE = [sys.executable, "-m", "exactcmp"]
ROOT = Path(__file__).parents[1]
# Where a link or a picture points: in Markdown, inline or by reference, and in HTML.
LINK = re.compile(r"""(?:\]\(|^ *\[.+\]:|\b(?:href|src)=)[\s<"']*([^\s)>"']+)""", re.MULTILINE)


def check_metadata() -> None:
    installed = distribution("exactcmp")
    for name in ("LICENSE-APACHE", "LICENSE-MIT", "THIRD-PARTY-NOTICES"):
        assert installed.read_text(f"licenses/{name}") == (ROOT / name).read_text("utf-8"), name

    description = installed.metadata["Description"]
    assert description, "there is no description"
    dead = [link for link in LINK.findall(description) if not link.startswith("https://")]
    assert not dead, f"outside the repository, the description's links are dead: {dead}"


def check_command(command: list[str], folder: Path) -> None:
    text, parquet = folder / "ids.csv", folder / "ids.parquet"
    text.write_text(f"{HEADER}\n{INTACT}\n{ROUNDED}\n")
    subprocess.run([*command, "filter", text, "id", "gt", "0", "-o", parquet], check=True)
    assert xc.audit(parquet)["columns"]["id"]["changed_by_float64"] == 1

    # Windows refuses to replace a file that is still open.
    for file in (text, parquet):
        subprocess.run([*command, "filter", file, "id", "gt", "as_float", "-o", file], check=True)
    assert text.read_text().splitlines() == [HEADER, ROUNDED]
    assert xc.diff(text, parquet)["ok"]


def main() -> None:
    check_metadata()

    # Enough rows for the SIMD kernels and for several threads.
    ids = list(range(2**53, 2**53 + 500_000))
    floats = [float(number) for number in ids]
    assert xc.eq(ids, floats) == [a == b for a, b in zip(ids, floats, strict=True)]

    assert Path(xc.__file__).with_name("spark").joinpath("scala", "ExactExtension.scala").is_file()

    for command in (SCRIPT, MODULE):
        with TemporaryDirectory() as folder:
            check_command(command, Path(folder))
    print(f"exactcmp {xc.__version__} works, in {Path(xc.__file__).parent}")


if __name__ == "__main__":
    main()
