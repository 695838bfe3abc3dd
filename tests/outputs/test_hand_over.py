"""The email draft, the user's own words and look, and notebooks."""

import email
import email.policy
import html
import io
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from PIL import Image
from sklearn.linear_model import LogisticRegression

import reportgen
from tests.support.samples import EXAMPLES, first, grouped
from tests.test_command import LEAVES

WORDS = (
    "--title",
    "Q1 <loans>",
    "--currency",
    "£",
    "--row-noun",
    "applicants",
    "--positive-noun",
    "defaults",
)


def draft(path="r.eml"):
    return email.message_from_bytes(Path(path).read_bytes(), policy=email.policy.default)


def test_the_draft(run):
    run(
        *LEAVES,
        "--out",
        "r",
        "--email",
        "--to",
        "Sales <sales@example.com>; b@example.com",
        "--to",
        "c@example.com",
    )
    message = draft()
    assert message["Subject"].startswith("Gain and lift report") and len(message["Subject"]) <= 80
    assert message["X-Uniform-Type-Identifier"] == "com.apple.mail-draft"
    (related,) = (part for part in message.walk() if part.get_content_subtype() == "related")
    assert related.get_param("type") == "text/html"
    assert [part.get_content_charset() for part in message.iter_attachments()] == [None, "utf-8"]
    assert [each.username for each in message["To"].addresses] == ["sales", "b", "c"]
    assert (message["X-Unsent"], message["Date"], message["Message-ID"]) == ("1", None, None)
    assert "(160 of 3,500 rows) to reach 22.9%" in message.get_body(("plain",)).get_content()
    body = message.get_body(("html",)).get_content()
    assert len(body.encode()) < 100_000 and not re.search("<svg|<script|data:", body)
    attached = {part.get_filename(): part.get_payload(decode=True) for part in message.iter_attachments()}
    assert attached == {name: Path(name).read_bytes() for name in ("r.xlsx", "r.html")}
    (picture,) = (part for part in message.walk() if part.get_content_type() == "image/png")
    assert f'src="cid:{picture["Content-ID"][1:-1]}"' in body
    pixels = np.asarray(Image.open(io.BytesIO(picture.get_content())).convert("L"))
    assert (pixels[-40:] < 140).sum() > 500  # the axis title is drawn, so the font was found


@pytest.mark.parametrize(
    ("word", "length"), [("Spring ", 5), ("Spring ", 40), ("Frühjahr ", 40), ("Spring ", 300)]
)
def test_the_subject_has_the_title_and_the_whole_decision(run, word, length):
    title = (word * 50)[:length].strip()
    run(*LEAVES, "--out", "r", "--email", "--cost", 1, "--value", 5, "--title", title)
    subject = draft()["Subject"]
    assert len(subject) <= 80 and subject.startswith(title if length <= 40 else title[:20])
    assert re.search(r": Contact 640\b.* profit of 590$", subject)


def test_both_parts_of_the_mail_say_the_same_in_plain_words(run):
    models = (
        "--label",
        "responded",
        "--score",
        "new_model",
        "--score",
        "old_model",
        "--cost",
        2,
        "--value",
        30,
    )
    run(EXAMPLES / "campaign.csv", *models, "--out", "r", "--email")
    text, formatted = (draft().get_body((kind,)).get_content() for kind in ("plain", "html"))
    paragraphs = [html.unescape(each) for each in re.findall(r"<p [^>]*>([^<]+\.)</p>", formatted)]
    assert (
        len(paragraphs) > 4 and [each for each in paragraphs if each not in text.replace("\r\n", " ")] == []
    )
    assert "Profit: " in text and not re.search("--[a-z]|Gini|Holm|adjusted", text)


def test_users_text_cannot_add_a_header(run):
    run(*LEAVES, "--out", "r", "--email", "--title", "x\r\nBcc: a@b.c =?utf-8?q?=0ACc:_d?=")
    message = draft()
    assert set(message) == {
        "X-Seal",
        "X-Unsent",
        "X-Uniform-Type-Identifier",
        "Subject",
        "MIME-Version",
        "Content-Type",
    }
    assert "\n" not in message["Subject"] and "=0ACc" in message["Subject"]


def test_words_and_look_reach_every_output(run):
    Image.new("RGB", (90, 30), "teal").save("logo.png")
    run(
        *LEAVES,
        *WORDS,
        "--cost",
        1,
        "--value",
        5,
        "--accent",
        "#00695c",
        "--logo",
        "logo.png",
        "--out",
        "r",
        "--email",
    )
    with zipfile.ZipFile("r.xlsx") as archive:
        assert archive.read("xl/media/image1.png") == Path("logo.png").read_bytes()
        workbook = "".join(
            archive.read(name).decode() for name in archive.namelist() if name.endswith(".xml")
        )
    page, body = Path("r.html").read_text(encoding="utf-8"), draft().get_body(("html",)).get_content()
    for text in (workbook, page, body):
        assert "Q1 &lt;loans&gt;" in text and "00695C" in text
        assert "(640 of 3,500 applicants) to reach 58.6% of defaults, for a profit of £590." in text
    assert "data:image/png" in page and "cid:logo" in body


def test_any_template_can_be_replaced(run):
    Path("mine").mkdir()
    Path("mine/table.html").write_text("<p>{{ block.rows | length }} rows of mine</p>")
    Path("mine/page.css").write_text("body > main { color: teal }")
    run(*LEAVES, "--out", "r", "--templates", "mine")
    page = Path("r.html").read_text(encoding="utf-8")
    assert "10 rows of mine" in page and "body > main { color: teal }" in page and "<svg" in page
    Path("mine/table.html").write_text("\n{% if %}")
    result = run(*LEAVES, "--out", "r", "--templates", "mine")
    assert result.exit_code == 2 and "'table.html' cannot be used (line 2)" in result.stderr


def test_a_notebook_gets_the_page_in_a_frame_of_its_own():
    report = grouped({"a": (5, 5), "b": (1, 9)})
    shown = report.to_html()._repr_html_()
    assert shown.startswith("<iframe") and shown.count("<") == 2
    assert report.headline in html.unescape(shown)


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series, pl.Series])
@pytest.mark.parametrize("positive", ["churn", "stay"])
def test_scikit_learn_habits(wrap, positive):
    x = np.random.default_rng(0).normal(size=(200, 1))
    y = np.where(x[:, 0] + np.random.default_rng(1).normal(size=200) > 0.5, "churn", "stay")
    model = LogisticRegression().fit(x, y)
    proba = model.predict_proba(x)
    expected = reportgen.gains_table(y == positive, proba[:, list(model.classes_).index(positive)])
    pd.testing.assert_frame_equal(
        reportgen.gains_table(wrap(y.tolist()), proba, pos_label=positive), expected
    )
    report = reportgen.build(label=wrap(y.tolist()), score=proba, pos_label=positive)
    pd.testing.assert_frame_equal(report.tables["bins"][expected.columns], expected)
    assert first(report, "summary").auc > 0.7


def test_an_unknown_keyword_gets_the_nearest():
    with pytest.raises(ValueError, match="Did you mean 'group_by'"):
        reportgen.build({"y": [1, 0]}, groupby="y")
