"""The page's size, the time to write it, and the time that an edit takes in Chromium. Both are CPU time."""

import io
import shutil
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import reportgen

CAMPAIGN = Path(__file__).parents[1] / "examples" / "campaign.csv"
PRICES = {"cost": 2, "value": 30}
REPORTS = {
    "plain": {"score": "new_model"},
    "priced": {"score": "new_model", **PRICES},
    "segments and periods": {"score": "new_model", "segment": "region", "period": "month", **PRICES},
    "two models, two splits": {"score": ["new_model", "old_model"], "split": "split", **PRICES},
}
EDIT = """([name, text]) => {
    const field = document.querySelector(`[name=${name}]`);
    field.value = text;
    field.dispatchEvent(new Event("input", { bubbles: true }));
    return new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
}"""


def page_of(options):
    report, seconds = reportgen.build(CAMPAIGN, label="responded", **options), []
    for _ in range(5):
        file, start = io.BytesIO(), time.process_time()
        report.to_html(file)
        seconds.append(time.process_time() - start)
    return file.getvalue(), min(seconds)


def edits(page, cell, span):
    """Milliseconds on the page's own thread, from each of 20 edits to the next frame."""
    session, times = page.context.new_cdp_session(page), []
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    for number in np.linspace(*span, 21):
        page.evaluate(EDIT, [cell, f"{number:.2f}"])
        metrics = session.send("Performance.getMetrics")["metrics"]
        times.append(next(each["value"] for each in metrics if each["name"] == "TaskDuration"))
    return np.diff(times) * 1000


def main():
    print("| Report | KB | Writing, ms | Edit of a price, ms | Edit of the base rate, ms |")
    print("|---|---|---|---|---|")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, options in REPORTS.items():
            (content, seconds), page = page_of(options), browser.new_page()
            page.set_content(content.decode())
            page.fill("[name=value_per_response]", "30")
            measured = edits(page, "cost_per_contact", (1, 5)), edits(page, "chosen_depth", (2, 20))
            times = " | ".join(f"{np.median(each):.0f} (worst {max(each):.0f})" for each in measured)
            print(f"| {name} | {len(content) / 1000:.0f} | {seconds * 1000:.0f} | {times} |")


if __name__ == "__main__":
    main()
