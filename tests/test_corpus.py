"""The corpus, and aiming it at a change."""

import dataclasses
import json
import shutil
from pathlib import Path

import jax
import pytest
from packaging.version import Version

from support.commands import answer, assert_refused, transfuzz
from transfuzz import anatomy, strategies
from transfuzz.corpus import store
from transfuzz.corpus.change import Hunk, change_since, changed_lines, leads
from transfuzz.corpus.distilling import distilled
from transfuzz.corpus.schedule import Attempt, Schedule
from transfuzz.corpus.store import Corpus, Entry
from transfuzz.environments.catalog import Catalog
from transfuzz.environments.extras import Extras
from transfuzz.explore.programs import Steering
from transfuzz.language import EVERYTHING, Language
from transfuzz.ops import meanings
from transfuzz.program.typecheck import is_valid
from transfuzz.strategies.drawing import draw_recorded
from transfuzz.strategies.tape import site


def entry(seconds, *places):
    return Entry({}, {"site": [1, 2]}, frozenset(["jax.jit"]), seconds, frozenset(places))


def test_distilling_keeps_the_cheapest_programs_that_reach_everything():
    dear, left, right, rare = entry(9, "a", "b"), entry(1, "a"), entry(2, "b"), entry(50, "a", "c")
    assert distilled([dear, rare, right, left]) == [left, right, rare]
    assert distilled([dear, rare], reached={"a", "b"}) == [rare]


def test_a_corpus_survives_being_stored():
    again = store.decoded(store.encoded(Corpus([entry(1, "a", "b"), entry(2, "b")], {"jnp.sin": {"c"}})))
    assert [({*x.places}, x.seconds, x.choices) for x in again.entries] == [
        ({"a", "b"}, 1, {"site": [1, 2]}),
        ({"b"}, 2, {"site": [1, 2]}),
    ]
    assert ({*again.functions["jnp.sin"]}, again.frequency) == ({"c"}, {"a": 1, "b": 2, "c": 1})


def test_the_bundled_programs_are_valid():
    assert all(is_valid(each.program) for each in store.bundled().entries[::5])


def test_every_stored_choice_has_its_site_in_the_strategies():
    files = [*Path(strategies.__file__).parent.glob("*.py"), *Path(meanings.__file__).parent.glob("*.py")]
    lines = {site("", line) for file in files for line in file.read_text().splitlines()}
    stored = {name for each in store.bundled().entries for name in each.choices}
    assert {name for name in stored if name[name.index(":") :] not in lines} == set()


def test_recorded_choices_give_the_program_again_and_a_few_changes_a_relative():
    originals = [draw_recorded(0, index, EVERYTHING) for index in range(25)]
    assert all(draw_recorded(1, 0, EVERYTHING, choices)[0] == program for program, choices in originals[:5])
    mutants = [draw_recorded(1, i, EVERYTHING, choices, 0.03)[0] for i, (_, choices) in enumerate(originals)]
    pairs = [(original, mutant) for (original, _), mutant in zip(originals, mutants, strict=True)]
    assert sum(a != b and anatomy.nesting(a) == anatomy.nesting(b) for a, b in pairs) > 5


def test_what_an_index_stands_for_does_not_turn_on_the_order_of_asking():
    one, other = (Schedule(3, EVERYTHING, store.bundled()) for _ in range(2))
    indices = [0, 3, 2000, 2003]
    assert [one[i] for i in indices] == [other[i] for i in reversed(indices)][::-1]
    assert one[0].program == store.bundled().entries[0].program


def test_stored_programs_keep_to_the_language():
    language = Language(
        EVERYTHING.features - {"jax.set_mesh", "jax.sharding.use_mesh"}, without=frozenset(["vmap"])
    )
    programs = [Schedule(0, language, store.bundled())[index].program for index in range(12)]
    assert not any("vmap" in anatomy.keywords(each) or (each.mesh and each.mesh.is_set) for each in programs)


def hunk_in(function):
    places = [
        place for place in store.bundled().frequency if place.partition("#")[0].endswith(f":{function}")
    ]
    return Hunk(places[0].partition(":")[0], (), tuple(places), ())


def test_a_change_leads_to_the_programs_and_the_functions_that_reach_it():
    schedule = Schedule(0, EVERYTHING, store.bundled(), (hunk_in("_while_loop_jvp"),))
    first = [each for each in (schedule[index] for index in range(30)) if isinstance(each, Attempt)]
    assert any("while_loop" in anatomy.keywords(each.program) for each in first)
    [lead] = leads((hunk_in("_eigh_jvp_rule"),), store.bundled())
    assert "lax.linalg.eigh" in lead.functions


def test_programs_that_run_a_changed_line_are_varied():
    [lead] = leads((hunk_in("_get_discharge_rule"),), store.bundled())
    assert lead.areas == {"refs"}
    steering, in_hijax = Steering(0, EVERYTHING, ()), []
    for index in range(60):
        in_hijax.append("hijax" in anatomy.areas(steering.draw(index)[0]))
        steering.note(["a line"] * in_hijax[-1], seconds=0.1)
    assert sum(in_hijax[30:]) >= 12


def test_only_lines_of_code_count_as_changed(runner, tmp_path):
    home = Path(jax.__file__).parent
    shutil.copytree(home, tmp_path / "jax", ignore=shutil.ignore_patterns("__pycache__"))
    file = tmp_path / "jax/_src/lax/fft.py"
    lines = file.read_text().split("\n")
    at = next(i for i, line in enumerate(lines) if line.startswith("  return") and line.endswith(")"))
    file.write_text("\n".join(["# A comment.", *lines[:at], "  return None", *lines[at + 1 :]]))
    assert changed_lines(change_since(str(tmp_path), runner)) == [f"jax/_src/lax/fft.py:{at + 1}"]


def test_a_damaged_corpus_is_refused(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/old.json.xz").write_text("{}")
    assert_refused(transfuzz("run", "--corpus=mine", cwd=tmp_path), "old.json.xz is damaged")


@pytest.fixture(scope="module")
def release():
    """One whose Python tells lines."""
    return Catalog().environment(Version("0.12.2"), Extras())


@pytest.mark.slow
def test_a_run_aims_at_a_changed_line_and_names_it(release, tmp_path):
    shutil.copytree(release.package, tmp_path / "tree/jax", ignore=shutil.ignore_patterns("__pycache__"))
    file = tmp_path / "tree/jax/_src/lax/windowed_reductions.py"
    lines = file.read_text().split("\n")
    start = next(
        i for i, line in enumerate(lines) if line.startswith("def _reduce_window_sum_transpose_rule")
    )
    at = next(i for i, line in enumerate(lines) if i > start and line == "  return [result]")
    lines[at] = "  return [result + result]"
    file.write_text("\n".join([*lines, "def unused():", "  return 1"]))
    run = "run", "--jax=tree", "--against=0.12.2", "--programs=8", "--seed=0", "--json"
    summary = json.loads(transfuzz(*run, cwd=tmp_path).stdout)
    changed = f"jax/_src/lax/windowed_reductions.py:{at + 1}"
    assert [each["suspects"][0] for each in summary["findings"]] == [changed]
    assert [summary["changed_lines"][key] for key in ("total", "reached", "ran")] == [2, 1, [changed]]


@pytest.mark.slow
def test_a_campaign_keeps_what_it_adds_and_merge_passes_that_on(tmp_path):
    run = "run", "--jax=0.11.0", "--programs=4", "--workers=1", "--json"
    answer(transfuzz(*run, "--seed=1", "--corpus=kept", "--out=first", cwd=tmp_path))
    [file] = (tmp_path / "kept").iterdir()
    assert (kept := [each.stored for each in store.read([file]).entries])
    second = answer(transfuzz(*run, "--seed=2", "--corpus=kept", "--out=second", cwd=tmp_path))
    assert second["options"]["corpus_files"] == [file.name]
    answer(transfuzz("merge", "first", "--corpus=other", "--json", cwd=tmp_path))
    assert [x.stored for x in store.read([tmp_path / "other" / file.name]).entries] == kept


@pytest.mark.slow
def test_a_second_run_with_one_seed_keeps_what_the_first_added(tmp_path):
    run = "run", "--jax=0.11.0", "--workers=1", "--seed=1", "--corpus=kept", "--json"
    answer(transfuzz(*run, "--programs=4", "--out=first", cwd=tmp_path))
    [file] = (tmp_path / "kept").iterdir()
    kept = [each.stored for each in store.read([file]).entries]
    answer(transfuzz(*run, "--programs=4", "--only=sharding", "--out=second", cwd=tmp_path))
    assert [each.stored for each in store.read([file]).entries][: len(kept)] == kept


@pytest.mark.slow
def test_resuming_writes_the_additions_that_the_folder_refused(tmp_path):
    run = "run", "--jax=0.11.0", "--workers=1", "--seed=1", "--corpus=kept", "--programs=4", "--out=out"
    (obstacle := tmp_path / "kept/seed1-1of1.json.xz").mkdir(parents=True)
    assert transfuzz(*run, cwd=tmp_path).returncode == 2
    obstacle.rmdir()
    answer(transfuzz("run", "--resume=out", "--json", cwd=tmp_path))
    assert store.read([obstacle]).entries


def test_a_corpus_with_an_unknown_node_is_called_damaged(tmp_path):
    (tmp_path / "mine").mkdir()
    [first, *_] = store.bundled().entries
    unknown = json.loads(json.dumps(first.stored).replace('"Constant"', '"Gone"'))
    store.write(tmp_path / "mine/new.json.xz", Corpus([dataclasses.replace(first, stored=unknown)]))
    assert_refused(transfuzz("run", "--corpus=mine", "--programs=1", cwd=tmp_path), "Gone")
