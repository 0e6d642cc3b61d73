"""Starts a PostgreSQL server of its own, for tests and benchmarks.

It listens only on a socket in a temporary folder. `scripts/setup-postgres` finds or installs it.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SETUP = Path(__file__).parents[1] / "scripts" / "setup-postgres"


@contextmanager
def server() -> Iterator[str]:
    """Gives the URI of an empty database."""
    programs = Path(subprocess.check_output([SETUP], text=True).strip())
    # PostgreSQL does not run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:

        def run(program: str, *arguments: str) -> None:
            command = [str(programs / program), "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, cwd=folder, user=user, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        run("initdb", "--username=postgres", "--auth=trust", "--no-sync", "--no-locale", "-EUTF8")
        options = f"-k {folder} -c listen_addresses= -c fsync=off -c max_wal_size=4GB"
        run("pg_ctl", "start", "--wait", f"--log={folder}/log", "-o", options)
        try:
            yield f"postgresql:///postgres?user=postgres&host={folder}"
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")
