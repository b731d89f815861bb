from contextlib import contextmanager

import pytest

from tests.support.browser import TIMEOUT_MS

# The page's one timer is the wait between its looks for new writes.
QUICK_POLLS = "{ const wait = setTimeout; window.setTimeout = (work, ms, ...rest) => wait(work, ms / 10, ...rest); }"


@contextmanager
def watched_page(browser, screenshot, **device):
    """A page that must raise no error, show none at the end, and ask no other host. It leaves a screenshot."""
    errors, urls = [], []
    with browser.new_context(**device) as context:
        context.set_default_timeout(TIMEOUT_MS)
        context.add_init_script(QUICK_POLLS)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        page.on("request", lambda request: urls.append(request.url))
        yield page
        # A test that skips has opened nothing.
        if urls:
            page.screenshot(path=screenshot)
            assert page.locator("#trouble").text_content() in ("", "The sandbox does not answer.")
    assert errors == []
    assert [url for url in urls if not url.startswith("http://127.0.0.1:")] == []


@pytest.fixture
def tab(browser, tmp_path):
    with watched_page(browser, tmp_path / "page.png", viewport={"width": 1280, "height": 800}) as page:
        yield page


@pytest.fixture
def phone(browser, tmp_path):
    device = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
    with watched_page(browser, tmp_path / "phone.png", **device) as page:
        yield page
