"""One session of each browser serves all tests of the page."""

import pytest


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    import browsers
    with getattr(browsers, request.param)(tmp_path_factory.mktemp(request.param)) as running:
        yield running


@pytest.fixture
def page(browser, request):
    """In a window of the size that the test's module gives as WINDOW."""
    import browsers
    shown = browsers.Page(browser)
    shown.resize(*request.module.WINDOW)
    yield shown
    assert browser.execute_script("localStorage.clear(); return window.errors ?? []") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')"
                                  ".filter(e => !e.name.startsWith('data:'))") == []
    if browser.name != "firefox":
        assert browser.get_log("browser") == []
