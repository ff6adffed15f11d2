import hashlib
import io
import shutil
import sys
from pathlib import Path

import pandas as pd
import pypdf
import pytest
from PIL import Image

import cmcore
from cmcore.report import pdf
from tests.analysis.designs import visits
from tests.listeners import IOWA, audiogram, page_text, patient, pdf_pages

BOTH_EARS = pd.concat([audiogram(), audiogram(ear="L")])
HOSTILE = ["<script>window.ran=1</script>", "{{ 7*7 }}", "$x$", '"><img src=x onerror=window.ran=1>', "</style>"]


def one(trials, folder, **options):
    (row,) = cmcore.write_reports(trials, folder, **options).itertuples()
    return row


def test_the_clinical_report_has_a_first_page_that_stands_alone(tmp_path):
    details = pd.DataFrame({"patient": ["007", "008"], "Name": ["Simulated Ünë", "Somebody Else"]})
    pages = pdf_pages(one(patient(date="2026-01-05"), tmp_path, audiograms=BOTH_EARS, patients=details).pdf)
    assert 3 <= len(pages) <= 6 and "Somebody" not in "".join(pages) and "θ" in pages[1]
    assert all("Patient 007" in page and f"page {n} of {len(pages)}" in page for n, page in enumerate(pages, 1))
    assert all(
        text in pages[0]
        for text in ("Simulated Ünë", "5 Jan 2026", "with NAL-R", "WHO 2021", "insertion gain", "in quiet", "Signed")
    )


def test_brief_is_one_page_and_implant_at_most_two(tmp_path):
    assert len(pdf_pages(one(patient(), tmp_path, audiograms=BOTH_EARS, spec="brief").pdf)) == 1
    pages = pdf_pages(one(visits([0.4, 0.6, 0.8, 0.8, 0.8, 0.4], 1), tmp_path, spec="implant").pdf)
    assert len(pages) <= 2 and "Decline." in pages[0] and "History" in pages[0]


def test_the_methods_note_has_the_version_the_checksum_and_the_seed(tmp_path):
    text = page_text(one(cmcore.read_trials(IOWA / "patient.csv"), tmp_path, formats="html", seed=42).html)
    checksum = hashlib.sha256((IOWA / "patient.csv").read_bytes()).hexdigest()[:16]
    assert f"cmcore {cmcore.__version__}, seed 42" in text and checksum in text


def test_a_clinic_sets_its_name_logo_paper_and_templates(write, tmp_path):
    Image.new("RGB", (40, 20), "teal").save(tmp_path / "logo.png")
    spec = write(
        "version: 1\npaper: letter\nclinic: {name: Our Clinic, logo: logo.png}\nsections: [{blocks: [headline]}]",
        "own.yaml",
    )
    write('Ours: {% include "built-in/blocks/headline.html" %}', "blocks/headline.html")
    (page,) = pypdf.PdfReader(one(patient(), tmp_path / "out", spec=spec, templates=tmp_path).pdf).pages
    assert page.mediabox.width == 612 and len(page.images) == 1 and {"Our", "Ours:"} <= set(page.extract_text().split())


def test_a_template_can_neither_fetch_a_file_nor_run_code(write, tmp_path):
    private = write("private", "private.txt")
    for template, message in (
        (f'<img src="{private.as_uri()}">', "fetches nothing"),
        ("{{ spec.__class__.__mro__ }}", "unsafe"),
    ):
        row = one(patient(), tmp_path / "out", spec="brief", templates=write(template, "own/header.html").parent)
        assert row.status == "failed" and message in row.error and not list(tmp_path.glob("out/*.pdf"))


def test_a_letter_that_no_font_has_is_never_printed_as_a_box(tmp_path):
    details = pd.DataFrame({"patient": ["007"], "name": ["\U00011f04"]})  # Kawi, a script that few fonts have
    row = one(patient(), tmp_path, patients=details, spec="brief")
    assert (
        row.status == "failed"
        and "Install the font Noto Sans" in row.error
        and pd.isna(row.pdf)
        and "\U00011f04" in page_text(row.html)
    )
    assert "fonts-noto-cjk" in pdf._font_advice(["山"])


def test_html_works_without_pango_and_a_pdf_says_how_to_get_it(command, tmp_path, monkeypatch):
    (tmp_path / "weasyprint.py").write_text("raise OSError('cannot load library')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    pdf.weasyprint.cache_clear()
    pdf.fonts.cache_clear()
    with pytest.raises(cmcore.RenderError, match="brew install pango"):
        one(patient(), tmp_path / "out")
    assert one(patient(), tmp_path / "out", spec="brief", formats="html").status == "written"
    status, _, said = command("report", IOWA / "patient.csv", "-o", tmp_path / "none", "--jobs", 2)  # a worker finds it
    assert status == 2 and "brew install pango" in said and not list(tmp_path.glob("none/*"))


def test_users_text_stays_text_in_a_browser_and_in_the_pdf(tmp_path):
    from playwright.sync_api import sync_playwright

    browser_path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    trials = patient(HOSTILE[0], ears="L", conditions=[(HOSTILE[1], 0.5), (HOSTILE[3], 0.9)]).replace(
        {"p": HOSTILE[2], "t": "<b>"}
    )
    details = pd.DataFrame({"patient": [HOSTILE[0]], "name": [HOSTILE[4]]})
    status = cmcore.write_reports(pd.concat([trials, patient("#2?", ears="L")]), tmp_path, patients=details, jobs=1)
    printed = " ".join(pdf_pages(status["pdf"][1]))
    assert all(text in printed for text in HOSTILE[:3])
    if browser_path is None:
        pytest.skip("needs Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path, args=["--disable-background-networking"])
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "index.html").as_uri())
        assert HOSTILE[0] in page.inner_text("body")
        page.locator("tr", has_text="window.ran").get_by_text("HTML").click()
        assert (
            all(text in page.inner_text("body") for text in HOSTILE)
            and HOSTILE[2] in page.locator("svg text").all_text_contents()
        )
        assert page.evaluate("window.ran") is None and page.locator("script, img").count() == 0 and len(requests) == 2
        assert page.locator("svg").first.bounding_box()["width"] > 300
        browser.close()


def test_styles_turned_into_attributes_print_the_same_pdf(tmp_path, monkeypatch):
    trials = patient(ears="L", conditions=[("flat", 0.5), ('a style="b: c"', 0.9)])
    html = Path(one(trials, tmp_path, audiograms=audiogram(ear="L"), formats="html").html).read_text("utf-8")
    assert pdf._styles_as_attributes(html).count(' style="') < html.count(' style="') / 10

    def drawing():
        return [page.get_contents().get_data() for page in pypdf.PdfReader(io.BytesIO(pdf.to_pdf(html))).pages]

    quick = drawing()
    monkeypatch.setattr(pdf, "_styles_as_attributes", str)
    assert quick == drawing()
