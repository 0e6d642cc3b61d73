"""Writes THIRD-PARTY-NOTICES, with cargo-about. `--check` needs only Cargo.

The Python module links in the command and the DuckDB extension, so its notices cover those too.
"""

import argparse
import json
import re
import subprocess
import sys
import tomllib
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[1]
NOTICES = ROOT / "THIRD-PARTY-NOTICES"
MANIFEST = ["--locked", "--manifest-path", "python/Cargo.toml"]
HEADER = """\
Notices for the crates that are linked into exactcmp's Python module, command and DuckDB extension.
Each of those uses some of the crates. Rust's standard library, copyright The Rust Project
Developers, is linked in too, under the Apache License 2.0.

scripts/notices.py writes this file, with cargo-about.
"""
RULE = "=" * 80
# cargo-about gives the text of each licence, but not these: the notices that Apache-2.0 asks to be
# passed on, and the licences of the C code and data that a crate bundles in a folder.
EXTRAS = ("NOTICE*", "COPYRIGHT*", "*/LICENSE")


def write() -> None:
    with TemporaryDirectory() as folder:
        output = Path(folder, "about.json")
        options = ["--fail", "--config", "about.toml", "--format", "json", "-o", str(output)]
        subprocess.run(["cargo", "about", "generate", *MANIFEST, *options], cwd=ROOT, check=True)
        found = json.loads(output.read_bytes())

    texts = [
        (licence["name"], licence["text"], user["crate"])
        for licence in found["licenses"]
        for user in licence["used_by"]
    ]
    # Where it recognises no file, it gives the standard text, with a blank for the owner.
    blank = [crate for _, text, crate in texts if "Copyright (c) <year>" in text]
    for crate in (each["package"] for each in found["crates"]):
        home = Path(crate["manifest_path"]).parent
        patterns = (*EXTRAS, "LICENSE*") if crate in blank else EXTRAS
        for path in sorted(path for pattern in patterns for path in home.glob(pattern)):
            texts.append((path.relative_to(home).as_posix(), path.read_text("utf-8"), crate))

    # Copies that differ only in their spacing are given once.
    first: dict[str, str] = {}
    users = defaultdict(set)
    for title, text, crate in texts:
        if crate["source"]:  # Our own crates have none.
            text = first.setdefault(" ".join(text.split()), text)
            users[title, text].add(f"* {crate['name']} v{crate['version']}")
    lines = [HEADER]
    for (title, text), crates in sorted(users.items()):
        lines += [RULE, f"{title}, of:", *sorted(crates), RULE, "", text.strip("\r\n"), ""]
    NOTICES.write_text("\n".join("\n".join(lines).splitlines()) + "\n", "utf-8", newline="\n")


def check() -> None:
    targets = tomllib.loads((ROOT / "about.toml").read_text("utf-8"))["targets"]
    command = ["cargo", "tree", *MANIFEST, "--edges=normal,no-proc-macro", "--prefix=none"]
    command += [f"--target={target}" for target in targets]
    tree = subprocess.check_output(command, cwd=ROOT, encoding="utf-8")
    linked = set(re.findall(r"^(?!exactcmp)\S+ v\S+", tree, re.MULTILINE))
    named = set(re.findall(r"^\* (\S+ v\S+)$", NOTICES.read_text("utf-8"), re.MULTILINE))
    assert linked, tree
    if missing := sorted(linked - named):
        sys.exit(f"{NOTICES.name} lacks {', '.join(missing)}: run scripts/notices.py")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a linked crate is not named")
    if parser.parse_args().check:
        check()
    else:
        write()
