"""pytest's --clkit-sanitize. Every run of pytest imports this, so clkit waits until asked for."""

from __future__ import annotations  # An old pytest lacks these names.

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("clkit").addoption
    add("--clkit-sanitize", action="store_true", help="fail a test whose kernels have a finding")
    add("--clkit-suppressions", metavar="FILE", help="a file of findings to let pass")
    add("--clkit-html", metavar="DIR", help="write the viewer here, for each faulty launch")


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A loader takes its layers as it starts, which a conftest.py may have it do."""
    if early_config.known_args_namespace.clkit_sanitize:
        from clkit.capturing.testing import Plugin

        early_config.pluginmanager.register(Plugin(early_config), "clkit-sanitizer")
