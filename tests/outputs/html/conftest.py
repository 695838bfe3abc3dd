import itertools

import pytest

from tests.outputs.html.visiting import OFFLINE, gallery_page, html_of
from tests.support.programs import library, program


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    """Opens a report, the gallery's by name, or some HTML. Gives the page and whatever goes wrong in it."""
    chromium = program("Chromium", "chromium", "chromium-browser", "google-chrome")
    folder, numbers, pages = tmp_path_factory.mktemp("pages"), itertools.count(), {}
    with library("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)

        def new_page(context):
            page, events = browser.new_page(**context), []
            page.set_default_timeout(10_000)
            for kind in ("console", "pageerror", "dialog"):
                page.on(kind, lambda event: events.append(str(event)))
            page.on("request", lambda sent: sent.url.startswith(folder.as_uri()) or events.append(sent.url))
            return page, events

        def open_page(report=None, width=1280, *, html=None, **context):
            path = folder / f"{next(numbers)}.html"
            html = html or (gallery_page(report) if isinstance(report, str) else html_of(report))
            path.write_text(html, encoding="utf-8")
            page, events = pages[str(context)] = pages.get(str(context)) or new_page(context)
            events.clear()
            page.set_viewport_size({"width": width, "height": 800})
            page.goto(path.as_uri())
            return page, events

        yield open_page
        browser.close()
