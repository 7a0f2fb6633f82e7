"""The plugin loads in every pytest run of an environment. CI also tries a real pytest 6.2."""

import runpy

import pytest

from symloss import plugin


def test_the_plugin_needs_nothing_that_pytest_6_or_pluggy_1_0_lacks(monkeypatch):
    used = set()

    def hookimpl(*, hookwrapper=False, tryfirst=False, trylast=False):
        return lambda function: used.add(function.__name__) or function

    monkeypatch.setattr(pytest, "hookimpl", hookimpl)
    for name in ("StashKey", "Stash", "Parser", "Config", "Mark", "TestReport", "TerminalReporter"):
        monkeypatch.delattr(pytest, name, raising=False)
    runpy.run_path(plugin.__file__)
    assert "pytest_runtest_call" in used
