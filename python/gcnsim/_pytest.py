"""A plugin for pytest, which would cut a finding short: under a test that fails, it shows the findings in full."""

from collections.abc import Generator
from typing import Any

import pytest

from ._reports import Report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, Any]:
    faulty: list[Report] = []

    def listen(report: Report) -> None:
        if not report:
            faulty.append(report)

    Report._listeners.append(listen)
    try:
        return (yield)
    except AssertionError:
        item.add_report_section("call", "gcnsim", "\n".join(map(repr, faulty)))
        raise
    finally:
        Report._listeners.remove(listen)
