"""The docs' examples, and the programs in examples/, run as written."""

import re
import runpy
import shlex

import pytest

from cmcore.analysis.catalogue import COHORT_TABLES, PATIENT_TABLES
from cmcore.spec.loading import parse_spec
from cmcore.spec.model import BLOCKS
from cmcore.workflow.demo import example_files
from cmcore.workflow.files import Folder
from tests.listeners import ROOT

PAGES = {path: path.read_text("utf-8") for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
EXAMPLES = [
    pytest.param(kind, code, id=f"{path.stem}-{number}")
    for path, text in PAGES.items()
    for number, (kind, code) in enumerate(re.findall(r"```(console|python|yaml|text)\n(.*?)```", text, re.DOTALL))
]


@pytest.fixture(scope="module")
def demo_files():
    return example_files()


@pytest.mark.parametrize(("kind", "code"), EXAMPLES)
def test_an_example_runs_and_prints_what_it_shows(
    kind, code, command, demo_files, write, tmp_path, monkeypatch, capsys
):
    Folder(tmp_path / "demo").write(demo_files)
    monkeypatch.chdir(tmp_path)
    if kind == "python":
        exec(code, {})
        assert capsys.readouterr().out
    elif kind == "yaml":
        assert parse_spec(code, "example").sections
    elif kind == "text":
        assert "007,2026-01-05,R" in command("analyze", write(code))[1]
    else:
        for entry in code.split("$ cmcore ")[1:]:
            line, *shown = entry.splitlines()
            status, printed, said = command(*shlex.split(line))
            assert status == 0 and set(shown) <= set((printed + said).splitlines())


def test_links_lead_to_files_and_headings():
    for path, text in PAGES.items():
        for target, _, heading in (link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", text)):
            page = (path.parent / target).resolve() if target else path
            assert page.exists()
            if heading:
                titles = re.findall(r"^#+ (.*)", PAGES[page], re.MULTILINE)
                assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_every_table_and_block_is_documented():
    assert [
        name for name in (*PATIENT_TABLES, *COHORT_TABLES, *BLOCKS) if f"`{name}`" not in "".join(PAGES.values())
    ] == []


CLAIMS = {
    "castelloe_woodworth": lambda values: 880 < values["bias"][0, 0, 0] < 1000,
    "cohort_study": lambda values: values["tables"]["cohort_effect"]["low"][0] > 0,
    "jitted_pipeline": lambda values: (values["slopes"] >= 0).all() and values["transfer"][-1] > 0.99,
    "train_through_plsi": lambda values: values["history"][-1] < 0.8 * values["history"][0],
}


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.stem)
def test_an_example_program_does_what_it_says(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CLAIMS[path.stem](runpy.run_path(str(path)))
