"""The demo and the clinic's workflow, through to their PDFs."""

import openpyxl
import pandas as pd

import cmcore
from tests.listeners import pdf_pages


def test_the_demo_leaves_reports_and_a_workbook_that_can_be_filled_in(command, tmp_path):
    (tmp_path / "matrix.csv").write_text("mine")
    assert command("demo", "-o", tmp_path)[0] == 0 and (tmp_path / "matrix.csv").read_text() == "mine"
    assert len(list(tmp_path.glob("*.pdf"))) == 5 and "Simulated" in pdf_pages(tmp_path / "sim-1_2026-01-12.pdf")[0]
    book = openpyxl.load_workbook(tmp_path / "visits-blank.xlsx")
    for cell, value in {"B1": "007", "B2": "5 Jan 2026", "B3": "left", "B7": 9, "C7": 1, "C8": 8, "R8": 2}.items():
        book["Visit 1"][cell] = value
    book.save(tmp_path / "mine.xlsx")
    row = cmcore.analyze(cmcore.read_trials(tmp_path / "mine.xlsx"), "information")["information"].iloc[0]
    assert row[["patient", "ear", "trials", "score", "no_response_share"]].tolist() == ["007", "L", 20, 0.85, 0.1]


def test_six_sheets_or_six_files_give_one_report_and_a_seventh_visit_keeps_it(command, write, tmp_path):
    from cmcore.workflow import demo, simulated

    (tmp_path / "book.xlsx").write_bytes(demo.example_files()[demo.FILLED_WORKBOOK])
    for day, counts in simulated.implant_visits().items():
        matrix = pd.DataFrame(counts, simulated.SYLLABLES, simulated.SYLLABLES).to_csv()
        write(matrix, f"visits/sim-4_{day}_R.csv")
    texts = []
    for source, out in (("book.xlsx", "a"), ("visits", "b")):
        assert command("report", tmp_path / source, "--spec", "implant", "-o", tmp_path / out)[0] == 0
        (report,) = (tmp_path / out).glob("*.pdf")
        texts.append(pdf_pages(report)[0].split("Methods")[0])
    assert texts[0] == texts[1] and "6 dates" in texts[0]
    before = report.read_bytes()
    write(matrix, "visits/sim-4_2026-07-01_R.csv")
    command("report", tmp_path / "visits", "--spec", "implant", "-o", tmp_path / "b")
    assert report.read_bytes() == before and (tmp_path / "b" / "sim-4_2026-07-01.pdf").exists()
