"""Redraws the pictures in the docs from real output. Needs LibreOffice, Poppler and Chromium."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

import reportgen

DOCS = Path(__file__).parent
DOTS_PER_INCH = 144
WORDS = {"currency": "$", "row_noun": "customers", "positive_noun": "responders"}
PEOPLE = {"label": "red", "group_by": ["educated", "employed", "married"]}
MONTHLY = {"label": "responded", "score": "score", "period": "month", "watch": ["channel"]}
# name: (example file, options)
REPORTS = {
    "campaign": ("campaign", {"label": "responded", "score": "new_model", "cost": 2, "value": 30, **WORDS}),
    "people": ("people", PEOPLE),
    "priced": ("people", {**PEOPLE, "cost": 1, "value": 10}),
    "found": ("customers", {"label": "churned", "find_groups": True}),
    "monthly": ("history", {**MONTHLY, "cost": 2, "value": 30}),
}
# name: (report, the line that the picture starts with, how the first line below the picture starts)
PICTURES = {
    "summary": ("campaign", "Gain and lift report", "Of the 10,000"),
    "counts": ("people", "1. Counts and probabilities", "2. The groups"),
    "ranking": ("people", "2. The groups in rank order", "3. Gain and lift"),
    "charts": ("people", "3. Gain and lift", "Page "),
    "cutoff": ("priced", "Gain and lift report", "Of the 1,000"),
    "tree": ("found", "The groups as a tree", "Page "),
    "checks": ("monthly", "The latest period", "Figures by period"),
}


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def save(picture, name):
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        DOCS / "pictures" / f"{name}.png", optimize=True
    )


def locate(pdf, first, below):
    """Return the printed page that has the line `first`, and the top and bottom of the picture on it."""
    xml = run("pdftohtml", "-xml", "-i", "-stdout", "-zoom", str(DOTS_PER_INCH / 72), pdf)
    for page in ElementTree.fromstring(xml).iter("page"):
        lines = sorted((int(line.get("top")), "".join(line.itertext())) for line in page.iter("text"))
        for top, text in lines:
            if text == first:
                bottom = next(at for at, text in lines if at > top and text.startswith(below))
                return page.get("number"), top, bottom
    raise LookupError(f"{pdf.name} has no line {first!r}.")


def cut_out(pdf, first, below):
    page, top, bottom = locate(pdf, first, below)
    run("pdftoppm", "-png", "-r", str(DOTS_PER_INCH), "-f", page, "-singlefile", pdf, pdf.with_suffix(""))
    printed = Image.open(pdf.with_suffix(".png")).convert("RGB")
    part = printed.crop((0, top, printed.width, bottom))
    return ImageOps.expand(part.crop(ImageOps.invert(part).getbbox()), 16, "white")


def main(folder):
    for name, (example, options) in REPORTS.items():
        reportgen.build(DOCS.parent / "examples" / f"{example}.csv", **options).save(folder / name)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    run("soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", folder, *folder.glob("*.xlsx"))
    for name, (report, first, below) in PICTURES.items():
        save(cut_out(folder / f"{report}.pdf", first, below), name)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1120, "height": 900})
        page.goto((folder / "campaign.html").as_uri())
        page.screenshot(path=folder / "page.png")
    save(Image.open(folder / "page.png").convert("RGB"), "page")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
