"""`pytest --exactcmp` fails each test that causes a finding. Without the flag, nothing is set."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import ExitStack
from typing import Any

import pytest

from exactcmp._watch.findings import Findings
from exactcmp._watch.session import watch


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--exactcmp", action="store_true", help="fail tests that round or miscompare integers"
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("exactcmp"):
        config.pluginmanager.register(_Watcher(config))


class _Watcher:
    def __init__(self, config: pytest.Config) -> None:
        stack = ExitStack()
        config.add_cleanup(stack.close)
        # It keeps the hooks set between tests.
        self._whole_run = stack.enter_context(watch())
        # Those of the collection, and of tests that were skipped.
        self._unclaimed = Findings()
        self._test = ExitStack()
        self._findings = Findings()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self) -> Generator[None, Any, None]:
        with watch() as self._unclaimed:
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self) -> Generator[None, Any, None]:
        with self._test:
            self._findings = self._test.enter_context(watch())
            yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        # A fixture's findings wait for the test, so that it still runs.
        if report.when == "setup" or not self._findings:
            return
        found = self._findings
        self._test.close()
        self._findings = self._test.enter_context(watch())
        text = "\n\n".join(map(str, found))
        if report.passed:
            report.outcome, report.longrepr = "failed", text
            # pytest counts no failure of a test that is marked to fail.
            vars(report).pop("wasxfail", None)
        elif report.skipped:
            self._unclaimed.extend(found)
        else:
            report.sections.append(("exactcmp", text))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._unclaimed and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        self._unclaimed.unwatched = self._whole_run.unwatched
        if self._unclaimed or self._unclaimed.unwatched:
            terminalreporter.section("exactcmp, outside the tests that ran")
            terminalreporter.write_line(str(self._unclaimed))
