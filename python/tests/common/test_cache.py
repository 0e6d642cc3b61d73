"""Old copies leave the cache, and those that someone may need stay."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from internals import module_defining

_cache = module_defining("cached")

# Asks for a copy, and reads it once its standard input ends.
USER = f"""
import sys
from pathlib import Path
from {_cache.__name__} import cached

origin, version = Path(sys.argv[1]), sys.argv[2]
path = cached("made", [origin], version.encode(), lambda path: path.write_text(version))
print(path, flush=True)
sys.stdin.read()
assert path.read_text() == version
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EXACTCMP_CACHE_DIR", str(tmp_path / "cache"))
    for name in ("ours", "theirs"):
        (tmp_path / name).touch()
    return tmp_path / "cache"


def start(origin, version):
    command = [sys.executable, "-c", USER, origin, version]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def finish(process):
    output, _ = process.communicate()
    assert process.returncode == 0
    return Path(output.strip())


def use(origin, version):
    return finish(start(origin, version))


def versions(cache):
    return sorted((folder / "made").read_text() for folder in cache.iterdir())


def test_each_installation_keeps_one_copy(cache, tmp_path):
    use(tmp_path / "theirs", "theirs")
    use(tmp_path / "ours", "1")
    use(tmp_path / "ours", "2")
    assert versions(cache) == ["2", "theirs"]
    (tmp_path / "theirs").unlink()
    use(tmp_path / "ours", "2")
    assert versions(cache) == ["2"]


def test_a_copy_stays_while_a_process_may_use_it(cache, tmp_path):
    running = start(tmp_path / "ours", "1")
    running.stdout.readline()
    use(tmp_path / "ours", "2")
    assert versions(cache) == ["1", "2"]
    finish(running)
    use(tmp_path / "ours", "2")
    assert versions(cache) == ["2"]


@pytest.mark.skipif(os.name != "posix", reason="needs flock")
def test_a_copy_that_is_removed_just_before_it_is_locked_is_made_again(tmp_path, monkeypatch):
    first, flock = use(tmp_path / "ours", "1"), _cache.fcntl.flock

    def lose_the_race(*arguments):
        monkeypatch.setattr(_cache.fcntl, "flock", flock)
        use(tmp_path / "ours", "2")
        assert not first.exists()
        flock(*arguments)

    monkeypatch.setattr(_cache.fcntl, "flock", lose_the_race)
    assert _cache.cached("made", [tmp_path / "ours"], b"1", lambda p: p.write_text("1")) == first
    use(tmp_path / "ours", "2")
    assert first.read_text() == "1"


def test_files_that_the_cache_did_not_make_stay(cache, tmp_path):
    use(tmp_path / "ours", "1")
    others = [cache / ("a" * 32) / "made", cache / ("c" * 32) / "notes", cache / "mine" / "made"]
    for path in others:
        path.parent.mkdir()
        path.touch()
    use(tmp_path / "ours", "2")
    assert [path for path in others if not path.exists()] == []
