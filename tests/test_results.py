"""Results folders: merging them, taking them for a baseline, and opening damaged or old ones."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.build import program
from support.commands import answer, assert_refused, transfuzz
from support.results import JAX, JIT_VMAP, SCAN, VMAP, found, raw, results, shrunk, summary
from transfuzz.anatomy.coverage import Coverage
from transfuzz.campaign.shard import Shard, missing
from transfuzz.campaign.state import Tally
from transfuzz.constructs.odeint import Odeint
from transfuzz.errors import UserError
from transfuzz.execution.identify import identify
from transfuzz.execution.target import Target
from transfuzz.oracle.verdict import Kind
from transfuzz.program.render import render
from transfuzz.program.typecheck import is_valid, typecheck
from transfuzz.report.contents import Contents
from transfuzz.report.html import html
from transfuzz.results.merging import merge
from transfuzz.results.reading import read
from transfuzz.triage.investigate import investigate
from transfuzz.triage.ledger import Ledger


@given(st.integers(1, 9), st.integers(0, 50))
@settings(max_examples=100)
def test_shards_hold_each_program_once(of, programs):
    shards = [Shard(number, of) for number in range(1, of + 1)]
    indices = [shard.index(position) for shard in shards for position in range(shard.size(programs))]
    assert sorted(indices) == list(range(programs))


def test_shards_of_different_sizes_can_make_a_whole():
    assert missing([Shard(1, 2), Shard(2, 4)]) == [Shard(4, 4)]
    assert missing([Shard(1, 2), Shard(2, 4), Shard(4, 4)]) == []


def test_the_timeline_stays_short_and_even_however_long_the_campaign():
    tally = Tally()
    for second in range(20_000):
        tally.seconds = second
        tally.count(0, Coverage())
    assert len(tally.timeline) <= 100
    assert all(abs(tally.programs_by(second) - second) < 500 for second in range(0, 20_000, 100))


def test_merging_joins_duplicates_and_accounts_for_what_a_shard_had_no_time_for(tmp_path):
    results(tmp_path / "a", shrunk(JIT_VMAP), raw(SCAN, "TypeError"), shard="1/3")
    results(tmp_path / "b", shrunk(VMAP), shrunk(SCAN), shard="2/3")
    results(tmp_path / "c", raw(JIT_VMAP), shard="3/3")
    assert found(tmp_path / "c", "unconfirmed") == {"jit > vmap": 1}
    result = transfuzz("merge", "c", "a/summary.json", "b/", "--out=all", "--json", cwd=tmp_path)
    assert (result.returncode, json.loads(result.stdout)["programs"]) == (1, 30)
    assert (found(tmp_path / "all"), found(tmp_path / "all", "unconfirmed")) == (
        {"vmap": 3, "scan": 1},
        {"scan": 1},
    )
    assert all((tmp_path / "all" / each["repro"]).exists() for each in summary(tmp_path / "all")["findings"])
    assert_refused(transfuzz("run", "--resume=all", cwd=tmp_path), "it was merged")


@pytest.mark.parametrize(
    ("kind", "findings", "variants"),
    [(Kind.EXCEPTION, {"vmap": 2}, 1), (Kind.WRONG_VALUE, {"vmap": 1, "jit": 1}, 0)],
)
def test_what_one_run_would_not_have_shrunk_is_a_variant_if_a_traceback_says_so(
    tmp_path, kind, findings, variants
):
    def of_kind(case):
        return replace(case, failure=replace(case.failure, kind=kind))

    jit = program(lambda b: b.jit(b.sin, b.const()))
    results(tmp_path / "a", of_kind(shrunk(VMAP)), shard="1/2")
    results(tmp_path / "b", (of_kind(raw(JIT_VMAP)), of_kind(shrunk(jit))), shard="2/2")
    transfuzz("merge", "b", "a", "--out=all", cwd=tmp_path)
    assert found(tmp_path / "all") == findings
    assert (
        sum("jax.jit" in file.read_text() for file in tmp_path.glob("all/findings/*/variant-*.py"))
        == variants
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("other", "flags", "cause"),
    [
        ({"shard": "2/2", "seed": 2}, [], "shard 2/2 of seed 1 is missing"),
        ({"shard": "2/2", "finished": False}, [], "shard 2/2 of seed 1 did not finish"),
        ({"shard": "2/2"}, ["--min-programs=21"], "too few programs"),
    ],
)
def test_an_incomplete_merge_is_written_and_fails(tmp_path, other, flags, cause):
    results(tmp_path / "a", shard="1/2"), results(tmp_path / "b", **other)
    result = transfuzz("merge", "a", "b", "--out=all", *flags, cwd=tmp_path)
    assert (result.returncode, cause in result.stderr, "Nothing new" in result.stdout) == (2, True, False)
    assert summary(tmp_path / "all")["programs"] == 20


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"shard": "3/4"}, "hold the same programs"),
        ({"shard": "2/2", "jax": replace(JAX, device="gpu")}, "only one JAX"),
        ({"shard": "2/2", "transfuzz": "0.1.0"}, "differ in transfuzz"),
    ],
)
def test_results_that_do_not_add_up_are_not_merged(tmp_path, other, cause):
    results(tmp_path / "a", shard="1/2"), results(tmp_path / "b", **other)
    assert_refused(transfuzz("merge", "a", "b", cwd=tmp_path), cause)


@pytest.mark.parametrize("option", [{"only": ["scan"]}, {"without": ["scan"]}, {"programs": 30}])
def test_shards_that_were_given_other_programs_are_not_merged_but_seeds_are(tmp_path, option):
    def part(name, **arguments):
        file = results(tmp_path / name, **arguments) / "summary.json"
        file.write_text(json.dumps(summary(file.parent) | {"options": option if name != "a" else {}}))
        return read(file.parent)

    with pytest.raises(UserError, match=f"differ in --{next(iter(option))}"):
        merge([first := part("a", shard="1/2"), part("b", shard="2/2")], Ledger())
    assert merge([first, part("c", seed=2)], Ledger()).tally.programs == 20


def test_a_finding_of_any_earlier_night_is_not_new_unless_it_was_a_known_bug_and_is_back(tmp_path):
    results(tmp_path / "nights/1", shrunk(JIT_VMAP))
    results(tmp_path / "nights/2", replace(shrunk(SCAN, "TypeError"), known="fixed_since"))
    results(tmp_path / "tonight", shrunk(VMAP), shrunk(SCAN, "TypeError"))
    merged = json.loads(transfuzz("merge", "tonight", "--baseline=nights", "--json", cwd=tmp_path).stdout)
    assert {each["nesting"]: each["in_baseline"] for each in merged["findings"]} == {
        "vmap": True,
        "scan": False,
    }


DAMAGE = {
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:60]),
    "empty": lambda file: file.write_bytes(b""),
    "zeros": lambda file: file.write_bytes(bytes(4096)),
    "binary": lambda file: file.write_bytes(b"\x80\xfe" * 50),
    "gone": Path.unlink,
    "other JSON": lambda file: file.write_text('{"format": 1, "program": {"is": "Program"}, "findings": 3}'),
    "later format": lambda file: file.write_text('{"format": 99}'),
}


@pytest.mark.parametrize("how", DAMAGE)
@pytest.mark.parametrize(
    ("pattern", "opened"),
    [("summary.json", 3), ("findings/*/repro.py", 3), ("findings/*/program.json", 2), ("pending/*.json", 3)],
)
def test_a_damaged_file_is_named_and_the_rest_opens(tmp_path, pattern, opened, how):
    folder = results(tmp_path / "out", shrunk(VMAP), shrunk(SCAN), raw(SCAN, "TypeError"))
    DAMAGE[how](file := next(folder.glob(pattern)))
    contents = Contents.open(folder)
    assert ([each.path for each in contents.damage], len(contents.findings)) == ([file], opened)
    assert all("assert_allclose" in contents.script(each) for each in contents.findings)


@pytest.mark.parametrize("command", [["report", "out"], ["merge", "out", "--out=all"]])
def test_commands_use_the_rest_of_a_damaged_folder_and_then_fail(tmp_path, command):
    file = next(results(tmp_path / "out", shrunk(VMAP), shrunk(SCAN)).glob("findings/*/program.json"))
    file.write_text("{")
    result = transfuzz(*command, cwd=tmp_path)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert f"{file.relative_to(tmp_path)} is damaged" in result.stderr
    assert (tmp_path / "out/report.html").exists() or len(found(tmp_path / "all")) == 1


@pytest.mark.slow
def test_a_lost_finding_stays_a_caveat_through_resuming_and_merging_until_the_user_deletes_it(tmp_path):
    out = results(tmp_path / "out", shrunk(VMAP), jax=identify(Target()))
    (out / "summary.json").write_text(json.dumps(summary(out) | {"options": {"timeout": 30, "programs": 10}}))
    next(out.glob("findings/*/program.json")).write_text("{")
    for command in (["run", "--resume=out"], ["report", "out"], ["merge", "out", "--out=all"]):
        result = transfuzz(*command, cwd=tmp_path)
        assert (result.returncode, "Nothing new" in result.stdout) == (2, False), result.stderr
    [damage] = Contents.open(tmp_path / "all").damage
    assert (damage.path / "repro.py").exists()
    shutil.rmtree(damage.path)
    assert Contents.open(tmp_path / "all").caveats == []


def test_what_ran_before_an_unconfirmed_failure_is_stored_but_is_not_in_its_repro(tmp_path):
    case = replace(raw(VMAP), history=(render(SCAN),))
    [finding] = summary(results(tmp_path, case))["unconfirmed"]
    repro = tmp_path / finding["repro"]
    assert "lax.scan" in repro.with_name("program.json").read_text()
    assert "jax.vmap" in repro.read_text()
    assert "lax.scan" not in repro.read_text()


def test_a_finding_cannot_name_a_path_outside_its_folder(tmp_path):
    file = results(tmp_path / "out", shrunk(VMAP)) / "summary.json"
    file.write_text(file.read_text().replace('"id": "', '"id": "../../'))
    assert [each.path for each in read(tmp_path / "out").damage] == [file]


def test_programs_that_jax_is_now_known_to_refuse_still_open(tmp_path, monkeypatch):
    refused = program(lambda b: b.jvp(lambda x: b.odeint(b.sin, x), b.const()))
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Odeint, "accept", lambda *args: None)
        results(tmp_path / "old", shrunk(refused), raw(refused, "TypeError"), finished=False)
    typecheck.cache_clear()
    assert not is_valid(refused)
    assert transfuzz("report", "old", cwd=tmp_path).returncode == 0
    assert transfuzz("merge", "old", "--partial", "--out=new", cwd=tmp_path).returncode == 1
    assert found(tmp_path / "new") == found(tmp_path / "new", "unconfirmed") == {"jvp > odeint": 1}
    [waiting] = read(tmp_path / "old").pending
    assert not list(investigate(waiting.case, runner=None))


def test_a_folder_of_the_first_release_opens_whole(tmp_path):
    old = shutil.copytree(Path(__file__).with_name("data") / "results-0.1.0", tmp_path / "old")
    assert "AssertionError: planted" in html(Contents.open(old))
    assert (
        answer(transfuzz("merge", "old", "--baseline=old", "--out=new", "--json", cwd=tmp_path))["programs"]
        == 40
    )
    assert (found(tmp_path / "new"), found(tmp_path / "new", "unconfirmed")) == ({"vmap": 1}, {"scan": 2})
    for file in [*old.glob("*/*/repro.py"), *old.glob("findings/*/README.md")]:
        assert (tmp_path / "new" / file.relative_to(old)).read_text() == file.read_text()


def test_what_a_release_without_cures_counted_as_known_stays_so(tmp_path):
    old = Path(__file__).with_name("data") / "results-5b0bcfb"
    merged = answer(transfuzz("merge", old, "--json", cwd=tmp_path))
    assert [(each["known"], each["count"]) for each in merged["findings"]] == [("a_known_bug", 3)]
    assert merged["unconfirmed"] == []
