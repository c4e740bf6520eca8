import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from explorer.core import memory
from tests.support.command import COMMAND
from tests.support.screen import Screen, chromium, launch, serving


@pytest.fixture(scope="session")
def browser():
    if not chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(autouse=True)
def no_saved_work():
    """The tests share their servers, and each would find the last one's work."""
    for path in memory.work_folder().glob("*.microscope"):
        path.unlink()


@pytest.fixture
def servers():
    """Holds a test's own servers until its tabs are closed: a tab that outlives its server logs errors."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def visit(browser, servers):
    """Opens tabs. A console error or a request to another host fails the test."""
    screens = []
    yield lambda url, **size: screens.append(Screen(browser, url, **size)) or screens[-1]
    for screen in screens:
        screen.page.close()
    assert not [fault for screen in screens for fault in screen.faults]


@pytest.fixture(scope="session")
def sample_url(browser):
    with serving(COMMAND, "--no-browser") as url:
        yield url


@pytest.fixture(scope="session")
def planted_url(browser, three_types, tmp_path_factory):
    """Three types of 150, 100 and 50 cells, the last from a donor of its own, with names that look like HTML."""
    data = three_types.copy()
    data.obs["<i>donor"] = ["<img src=x>" if kind == "type 2" else "$$a$$" for kind in data.obs["type"]]
    data.obs_names = [f"<b>{name}" for name in data.obs_names]
    data.var_names = ["<img/src=x>", *data.var_names[1:]]
    data.write_h5ad(path := tmp_path_factory.mktemp("data") / "a&amp;b.h5ad")
    with serving(COMMAND, path, "--no-browser", "--no-qc") as url:
        yield url


@pytest.fixture
def sample(visit, sample_url):
    return visit(sample_url).ready()


@pytest.fixture
def planted(visit, planted_url):
    return visit(planted_url).ready()
