"""The page's size, the time to write it, and the time that an edit takes in Chromium, layout included."""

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
EDITS = """([name, texts]) => texts.map((text) => {
    const [field, start] = [document.querySelector(`[name=${name}]`), performance.now()];
    field.value = text;
    field.dispatchEvent(new Event("input", { bubbles: true }));
    document.body.getBoundingClientRect();
    return performance.now() - start;
})"""


def page_of(options):
    report, seconds = reportgen.build(CAMPAIGN, label="responded", **options), []
    for _ in range(5):
        file, start = io.BytesIO(), time.process_time()
        report.to_html(file)
        seconds.append(time.process_time() - start)
    return file.getvalue(), min(seconds)


def main():
    print("| Report | KB | Writing, ms | Edit of a price, ms | Edit of the base rate, ms |")
    print("|---|---|---|---|---|")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, options in REPORTS.items():
            (content, seconds), page = page_of(options), browser.new_page()
            page.set_content(content.decode())
            page.fill("[name=value_per_response]", "30")
            edits = [
                page.evaluate(EDITS, [cell, [f"{level:.3f}" for level in np.linspace(*span, 20)]])
                for cell, span in (("cost_per_contact", (1, 5)), ("true_base_rate", (0.02, 0.2)))
            ]
            times = " | ".join(f"{np.median(each):.0f} (worst {max(each):.0f})" for each in edits)
            print(f"| {name} | {len(content) / 1000:.0f} | {seconds * 1000:.0f} | {times} |")


if __name__ == "__main__":
    main()
