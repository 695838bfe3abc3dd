"""Redraws the pictures in the docs from real output. Needs LibreOffice, pdftoppm and Chromium."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

import reportgen

DOCS = Path(__file__).parent
WORDS = {"title": "Spring campaign", "currency": "$", "row_noun": "customers", "positive_noun": "responders"}
# name: (printed page, the share of its height to keep)
SHEETS = {"summary": (1, 0.525), "decision": (2, 0.85)}


def keep(picture, name):
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        DOCS / "pictures" / f"{name}.png", optimize=True
    )


def main(folder):
    data = DOCS.parent / "examples" / "campaign.csv"
    reportgen.build(data, label="responded", score="new_model", cost=2, value=30, **WORDS).save(folder / "r")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", "pdf", "r.xlsx"], cwd=folder, check=True
    )
    for name, (page, share) in SHEETS.items():
        command = ["pdftoppm", "-png", "-r", "150", "-f", str(page), "-singlefile", "r.pdf", name]
        subprocess.run(command, cwd=folder, check=True)
        printed = Image.open(folder / f"{name}.png").convert("RGB")
        top = printed.crop((0, 0, printed.width, int(printed.height * share)))
        keep(ImageOps.expand(top.crop(ImageOps.invert(top).getbbox()), 16, "white"), name)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1120, "height": 900})
        page.goto((folder / "r.html").as_uri())
        page.screenshot(path=folder / "page.png")
    keep(Image.open(folder / "page.png").convert("RGB"), "page")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
