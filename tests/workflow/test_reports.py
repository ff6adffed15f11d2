import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

import cmcore
from cmcore.workflow.executors import LocalPool, run_all
from tests.analysis.designs import visits
from tests.listeners import page_text, patient, pdf_pages

QUICK = {"spec": "brief", "formats": "html", "jobs": 1}


def small(name, **keys):
    return patient(name, ears="L", conditions=[("flat", 0.6)], snrs=[0], **keys)


def test_any_id_gets_its_own_file_inside_the_folder(tmp_path):
    names = ["../x", "CON", "a/b", "a_b", "ab", "AB", "index", "..", "007", "7", "é" * 150, "q", "q_2026-01-05"]
    trials = pd.concat([small(name, date="2026-01-05" if name == "q" else None) for name in names])
    status = cmcore.write_reports(trials, tmp_path / "out", **QUICK).set_index("patient")["html"].map(Path)
    assert len({path.name.casefold() for path in status}) == len(names) and {path.parent for path in status} == {
        tmp_path / "out"
    }
    assert all(f"Patient {name} " in page_text(status[name]) for name in names)
    assert (status["007"].name, status["q"].name) == ("007.html", "q_2026-01-05.html") and status["CON"].stem != "CON"
    for name in ("ab", "AB"):  # each keeps its own file in a later run
        assert Path(cmcore.write_reports(small(name), tmp_path / "out", **QUICK)["html"][0]) == status[name]


def test_a_report_is_the_same_alone_as_in_a_batch(tmp_path):
    cmcore.write_reports(pd.concat([patient("other", 1), patient()]), tmp_path / "batch", formats="html", jobs=2)
    alone = page_text(cmcore.write_reports(patient(), tmp_path / "alone", formats="html")["html"][0])
    assert page_text(tmp_path / "batch" / "007.html") == alone and "Patient other" not in alone


def test_one_failure_stops_no_other_and_leaves_no_stale_report(command, write, tmp_path):
    first = write(pd.concat(map(small, "ab")).to_csv(index=False))
    arguments = "-o", tmp_path / "out", "--spec", "brief", "--format", "html"
    assert command("report", first, *arguments)[0] == 0
    old = (tmp_path / "out" / "b.html").read_bytes()
    track = small("b").assign(snr=lambda rows: rows.index / 10)
    status, _, said = command("report", write(pd.concat([small("a"), track]).to_csv(index=False)), *arguments)
    assert status == 1 and 'Failed for "b"' in said and "Failed." in page_text(tmp_path / "out" / "index.html")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.html", "b.html.outdated", "index.html"]
    assert (tmp_path / "out" / "b.html.outdated").read_bytes() == old


def test_the_index_puts_declines_first(tmp_path):
    trials = pd.concat([visits([0.3, 0.9], 1).assign(patient="a"), visits([0.9, 0.3], 1).assign(patient="z")])
    cmcore.write_reports(trials, tmp_path, **QUICK)
    text = page_text(tmp_path / "index.html")
    assert text.index(" z Right ear") < text.index("Decline.") < text.index(" a Right ear") and text.count("% (") == 4


def test_no_output_replaces_an_input(command, write, tmp_path):
    for name, arguments, wanted in (
        ("information.csv", ["analyze"], 2),
        ("007.html", ["report", "--format", "html"], 1),
    ):
        source = write(small("007").to_csv(index=False), name)
        before = source.read_bytes()
        status, _, said = command(*arguments, source, "-o", tmp_path)
        assert status == wanted and "is an input" in said and source.read_bytes() == before


def test_a_full_disk_leaves_no_part_of_a_file(tmp_path, monkeypatch):
    cmcore.write_reports(pd.concat(map(small, "ab")), tmp_path, **QUICK)
    old, real, room = (tmp_path / "b.html").read_bytes(), Path.write_bytes, [1]

    def fills_up(path, data):
        if room:
            return real(path, data[: room.pop() * len(data)])
        real(path, data[:100])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", fills_up)
    status = cmcore.write_reports(pd.concat(map(small, "ab")), tmp_path, **QUICK)
    assert status["status"].tolist() == ["written", "failed"] and "No space left" in status["error"][1]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.html", "b.html.outdated", "index.html.outdated"]
    assert (tmp_path / "b.html.outdated").read_bytes() == old


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_run_killed_midway_leaves_whole_reports_and_no_worker(write, tmp_path, how):
    source, out = write(pd.concat(small(f"p{n}") for n in range(200)).to_csv(index=False)), tmp_path / "out"
    # A test run in the background inherits an ignored SIGINT, which no terminal would give the command.
    start = "import signal, cmcore.cli.main as cli; signal.signal(2, signal.default_int_handler); cli.main()"
    arguments = [sys.executable, "-c", start, "report", source, "-o", out, "--spec", "brief", "--jobs", "2"]
    with psutil.Popen(arguments, stderr=subprocess.PIPE, start_new_session=True, text=True) as run:
        wait_for(lambda: len(list(out.glob("*.pdf"))) >= 2 or run.poll() is not None)
        workers = run.children(recursive=True)
        (os.killpg if how == "SIGINT" else os.kill)(run.pid, getattr(signal, how))  # Ctrl-C reaches the whole group
        said = run.communicate(timeout=60)[1]
    wait_for(lambda: not [worker for worker in workers if worker.is_running() and worker.status() != "zombie"], 30)
    reports = list(out.glob("*.pdf"))
    assert (
        len(workers) >= 2
        and len(reports) < 200
        and all(f"Patient {path.stem} " in pdf_pages(path)[0] for path in reports)
    )
    assert how == "SIGKILL" or (run.returncode == 130 and "Traceback" not in said and not list(out.glob(".*")))


def test_a_worker_that_dies_fails_its_own_task_only():
    with LocalPool(2) as pool:
        results = dict(run_all(pool, lambda task: os._exit(1) if task == 2 else task, range(5), 8))
    assert isinstance(results.pop(2), Exception) and results == {0: 0, 1: 1, 3: 3, 4: 4}


def test_a_dask_cluster_gives_the_local_results_though_a_worker_is_killed(command, write, tmp_path):
    import json
    import threading

    source = write(pd.concat(patient(f"p{n}", n, ears="L") for n in range(8)).to_csv(index=False))
    dask, found = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    local = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        str(found),
    ]
    roles = [["scheduler", "--port", "0"]] + [
        ["worker", "--no-nanny", "--nthreads", "2", "--local-directory", str(tmp_path)]
    ] * 2
    cluster = [subprocess.Popen([*dask, *role, *local], stderr=subprocess.DEVNULL) for role in roles]
    try:
        wait_for(lambda: found.exists() and found.read_text().endswith("}"))
        remote = "--scheduler", json.loads(found.read_text())["address"]
        assert (
            command("analyze", source, "--table", "changes", *remote)[:2]
            == command("analyze", source, "--table", "changes")[:2]
        )

        def kill_midway():
            wait_for(lambda: any(tmp_path.glob("remote/*.html")))
            cluster[1].kill()

        killer = threading.Thread(target=kill_midway)
        killer.start()
        for name, options in (("remote", remote), ("local", ())):
            assert command("report", source, "-o", tmp_path / name, "--format", "html", *options)[0] == 0
        killer.join()
    finally:
        for process in cluster:
            process.kill()
            process.wait()
    remote_text, local_text = (
        {path.name: page_text(path) for path in tmp_path.glob(f"{name}/*.html")} for name in ("remote", "local")
    )
    assert len(local_text) == 9 and remote_text == local_text


def test_the_command_leaves_charts_and_pdfs_to_its_worker(write, tmp_path):
    code = """if True:
        import sys, cmcore.cli.main, cmcore.workflow.reports
        assert "jax" not in sys.modules  # or the worker would start late
        try:
            cmcore.cli.main.main()
        finally:
            print(*{"matplotlib", "weasyprint"} & set(sys.modules))
    """
    arguments = "report", write(small("a").to_csv(index=False)), "-o", tmp_path, "--spec", "brief", "--jobs", "2"
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert subprocess.check_output([sys.executable, "-c", code, *arguments], env=environment, text=True).strip() == ""
    assert "Patient a " in pdf_pages(tmp_path / "a.pdf")[0]
