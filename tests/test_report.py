"""`transfuzz report`: the page in a real browser, JUnit XML, Markdown and the drafts."""

import os
import platform
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from support.build import program
from support.commands import answer, assert_refused, transfuzz
from support.results import JIT_VMAP, SCAN, VMAP, raw, results, shrunk
from transfuzz.execution.identify import identify
from transfuzz.execution.target import Target
from transfuzz.known.replay import Status
from transfuzz.oracle.verdict import Kind
from transfuzz.printable import printable
from transfuzz.report.changed_lines import Tested as ChangeTested
from transfuzz.results import matrix
from transfuzz.results.records import Column, Row

HOSTILE = "TypeError: </pre><script>document.title='x'</script><img src=x> | ``` \x1b[0m ]]> {{ 6 * 7 }}"
TRACEBACK = f'File "/home/ada/env/lib/python3.12/site-packages/jax/api.py"\non {platform.node()}\n{HOSTILE}'
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    cases = shrunk(VMAP, HOSTILE, TRACEBACK), shrunk(SCAN), raw(JIT_VMAP, "ValueError")
    folder = results(tmp_path_factory.mktemp("report") / "out", *cases, jax=identify(Target()))
    statuses = {"<b>own</b>": Status.REGRESSED, "mended": Status.FIXED, "sound": Status.PASSES}
    matrix.save(folder, [Column("0.6.0", "0.6.0", "cpu", [Row(*pair, "") for pair in statuses.items()])])
    history = '{"format": 1, "device": "cpu", "affected": ["0.6.0"], "passed": ["0.5.3"]}'
    (folder / "findings" / cases[0].name() / "history.json").write_text(history)
    assert len(answer(transfuzz("report", "out", "--json", cwd=folder.parent))["drafts"]) == 2
    return folder, cases[0].name()


@pytest.mark.skipif(not BROWSER, reason="no Chromium or Chrome on the PATH")
def test_the_page_shows_everything_and_loads_nothing(reported, tmp_path):
    from playwright.sync_api import sync_playwright

    folder, name = reported
    alone = shutil.copy(folder / "report.html", tmp_path)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=BROWSER).new_page(
            viewport={"width": 400, "height": 800}
        )
        noise = []
        page.on("request", lambda request: noise.append(request.url))
        page.on("console", lambda message: noise.append(message.text))
        page.goto(f"file://{alone}")
        assert noise == [f"file://{alone}"]
        assert page.locator("h1").inner_text() == "2 new findings, and 1 regression file failed unexpectedly"
        assert page.locator("script, img, b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 400

        finding = page.locator(f"#{name}")
        assert printable(HOSTILE) in finding.locator("summary code").text_content()
        assert (
            finding.locator(".repro").text_content() == (folder / "findings" / name / "repro.py").read_text()
        )
        colours = finding.locator(".repro span").evaluate_all(
            "all => all.map(e => getComputedStyle(e).color)"
        )
        assert len(set(colours)) >= 3
        assert finding.locator(".works-if tr").all_inner_texts() == [
            "as written\tfails",
            "with plain Python for vmap\tworks",
        ]
        assert finding.locator(".affected p").all_inner_texts() == ["Fails on 0.6.0.", "Passes on 0.5.3."]
        assert not finding.locator(".draft pre").is_visible()
        finding.locator(".draft summary").click()
        assert finding.locator(".draft pre").is_visible()

        assert finding.bounding_box()["y"] < 800
        assert not page.locator(".heat").first.is_visible()
        page.locator("#coverage summary").click()
        cells = [page.locator(f".heat [title='{title}']") for title in ("jit, vmap", "vmap, jit")]
        assert [cell.inner_text() for cell in cells] == ["10", "0"]
        assert [line.bounding_box()["height"] > 100 for line in page.locator(".chart polyline").all()] == [
            True
        ] * 2
        assert page.locator(".matrix tr", has_text="28144_").locator(".still-fails").count() == 1
        assert page.locator(".matrix tr", has_text="<b>own</b>").locator(".regressed").count() == 1


def test_junit_fails_for_what_is_new_and_nothing_else(reported):
    root = ElementTree.parse(reported[0] / "junit.xml").getroot()
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["7", "3", "0", None]
    assert [suite.get("skipped") for suite in root] == ["1", "1"]
    assert [each.get("type") for each in root.iter("failure")] == ["exception", "exception", "regressed"]


def test_junit_is_not_green_for_a_campaign_that_was_killed(tmp_path):
    results(tmp_path / "out", finished=False)
    answer(transfuzz("report", "out", "--junit=elsewhere/j.xml", "--json", cwd=tmp_path))
    assert "did not finish" in ElementTree.parse(tmp_path / "elsewhere/j.xml").find(".//error").get("message")


def test_a_draft_has_both_fields_of_the_form_and_does_not_say_whose_machine_it_was(reported):
    folder, name = reported
    description, system = (folder / "findings" / name / "issue.md").read_text().split("## System info")
    assert (folder / "findings" / name / "repro.py").read_text() in description
    assert all(
        f"\n{key}:" in system for key in ("jax", "jaxlib", "numpy", "python", "device info", "platform")
    )
    assert 'File "site-packages/jax/api.py"\non <host>\n' in description
    assert platform.node() not in system.replace("'", " ").split()


def test_markdown_keeps_a_message_inside_its_cell(reported):
    [row] = [
        line
        for line in (reported[0] / "report.md").read_text().splitlines()
        if line.startswith("| new") and "script" in line
    ]
    assert row.replace("\\|", "").count("|") == 6
    assert "```` TypeError: </pre>" in row


def test_a_folder_of_results_folders_gets_a_hint(tmp_path):
    results(tmp_path / "all/one")
    assert_refused(transfuzz("report", "all", cwd=tmp_path), "name one, such as all/one")


def test_no_control_character_of_an_exception_reaches_the_terminal_or_a_page(tmp_path):
    message = "TypeError: \x1b[2J\x1b]0;title\x07\x9b\u202e"
    results(tmp_path / "one", shrunk(VMAP, message, message))
    texts = [transfuzz("merge", "one", "--out=out", cwd=tmp_path).stdout]
    transfuzz("report", "out", cwd=tmp_path)
    texts += [file.read_text() for pattern in ("*.md", "*ml") for file in (tmp_path / "out").rglob(pattern)]
    assert len(texts) == 6
    for text in texts:
        assert r"\x1b[2J" in text
        assert not set(text) & set("\x1b\x07\x9b\u202e")


@pytest.mark.slow
def test_outputs_go_through_a_symlink_and_a_fifo_and_need_no_room_in_the_folder(tmp_path):
    out = results(tmp_path / "out", shrunk(VMAP))
    for place in (out / "report.html", next(out.glob("findings/*/")) / "issue.md"):
        place.mkdir()  # unlike a read-only folder, that stops root too
    (tmp_path / "link").symlink_to("real.xml")
    os.mkfifo(tmp_path / "fifo")
    with ThreadPoolExecutor() as pool:
        piped = pool.submit((tmp_path / "fifo").read_text)
        written = answer(
            transfuzz("report", "out", "--junit=link", "--markdown=fifo", "--json", cwd=tmp_path)
        )
    assert (written["html"], written["drafts"]) == (None, [])
    assert "1 new finding" in piped.result()
    assert (tmp_path / "real.xml").read_text().startswith("<?xml")
    assert_refused(transfuzz("report", "out", cwd=tmp_path), "cannot write out/report.html")


def test_the_verdict_leads_and_silent_results_come_before_errors_and_lost_digits(tmp_path):
    def failing(kind, source):
        case = shrunk(source, kind.value)
        return replace(case, failure=replace(case.failure, kind=kind))

    kinds = {Kind.INACCURATE: VMAP, Kind.EXCEPTION: SCAN, Kind.WRONG_VALUE: JIT_VMAP}
    results(tmp_path / "one", *(failing(*each) for each in kinds.items()))
    lines = transfuzz("merge", "one", "--out=out", cwd=tmp_path).stdout.strip().splitlines()
    assert lines[0] == "3 new findings."
    assert [line.split()[1] for line in lines if line[:3] == "NEW"] == [
        "wrong-value",
        "exception",
        "inaccurate",
    ]


def test_changed_lines_are_summed_by_file_with_the_least_tested_first():
    lines = {f"file{n}.py:{line}": line <= n for n in range(8, 0, -1) for line in range(1, 10)}
    sentence, first, *_, last = ChangeTested.of(lines, are_recorded=True).as_text()
    assert (sentence[:8], first, last[:18]) == ("36 of 72", "  1 of 9  file1.py", "  and 3 more files")
    assert ChangeTested.of(lines, are_recorded=True).files[0].never_ran == "2-9"


def test_a_draft_of_a_plain_call_names_no_transformation_no_loop_and_its_own_devices(tmp_path):
    results(tmp_path / "out", shrunk(program(lambda b: b.sin(b.const()))), jax=identify(Target()))
    [file] = answer(transfuzz("report", "out", "--json", cwd=tmp_path))["drafts"]
    text = (tmp_path / file).read_text()
    assert text.startswith("# `sin` raises")
    assert "Python" not in text.partition("### What works")[2].partition("##")[0]
    assert "cpu-1, 1 local devices" in text
