"""`transfuzz report SCRIPT`."""

from pathlib import Path

import jax
import pytest

from support.commands import answer, transfuzz
from transfuzz.known.given_repro import Repro
from transfuzz.known.header import BUNDLED, files_among, load
from transfuzz.known.variants import own_variants
from transfuzz.known.writing import with_header
from transfuzz.markdown import prose

FILE = '''# /// transfuzz
# format = 2
# title = "`jnp.add` is <b>wrong</b> for @someone"
# culprit = "b0f5ef4bda"
#
# [[affected]]
# first = "0.2.9"
# signature = "AssertionError"
#
# [[works]]
# old = "add(1, 2)"
# new = "add(1, 4)"
#
# [[works]]
# old = "add(1, 2)"
# new = "add(1, 3)"
# ///
"""It adds badly."""
import jax.numpy as jnp
import numpy as np

np.testing.assert_allclose(jnp.add(1, 2), 4)
'''


def test_a_regression_file_becomes_a_whole_issue(tmp_path):
    (tmp_path / "bug.py").write_text(FILE)
    lines = (Path(jax.__file__).parent / "_src/numpy/ufuncs.py").read_text().split("\n")
    at = next(i for i, line in enumerate(lines) if line.startswith("def add("))
    hunk = f"@@ -1,2 +1,2 @@\n {lines[at]}\n-{lines[at + 1]}\n+  pass\n"
    (tmp_path / "bug.patch").write_text(f"Add well\n\n--- a/x\n+++ b/jax/_src/numpy/ufuncs.py\n{hunk}")
    text = answer(transfuzz("report", "bug.py", "--json", "--markdown", "issue.md", cwd=tmp_path))["draft"]
    assert (tmp_path / "issue.md").read_text() == text
    assert text.startswith("# `jnp.add` is \\<b\\>wrong\\</b\\> for \\@someone\n")
    assert "It adds badly.\n\n```python\nimport jax.numpy as jnp\n" in text
    assert not any(word in text for word in ("/// transfuzz", str(tmp_path), "launch.py", "add(1, 4)"))
    assert "expects:\n\n```text\narray(4)\n```" in text
    assert "\n+np.testing.assert_allclose(jnp.add(1, 3), 4)\n" in text
    assert "Affected: 0.2.9 and later" in text
    assert "jax/commit/b0f5ef4bda" in text
    assert f"An edit makes the script pass at `jax/_src/numpy/ufuncs.py:{at + 2}`" in text
    assert "```diff\nAdd well\n" in text


@pytest.mark.slow
def test_what_a_model_wrote_of_a_bundled_file_stands_apart_from_what_was_measured(tmp_path):
    text = transfuzz("report", "det_derivative_of_singular_matrix", cwd=tmp_path).stdout
    measured, written = text.split("## Model-written notes")
    assert all(part in written and part not in measured for part in ("A title:", "This patch cures it"))
    assert "## System info" in measured


@pytest.mark.slow
def test_a_plain_script_is_titled_by_its_error_and_tried_without_jit(tmp_path):
    (tmp_path / "bug.py").write_text("import jax\n\njax.jit(lambda x: 1 if x else 2)(True)\n")
    text = transfuzz("report", "bug.py", cwd=tmp_path).stdout
    assert text.startswith("# TracerBoolConversionError: Attempted boolean conversion")
    assert '\n+jax.config.update("jax_disable_jit", True)\n' in text
    assert "It raises at `jax/_src/core.py:" in text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("assert 1 + 1 == 2", "shows no fault"),
        ("assert undefined", "mistake of its own"),
        ("import jax\nx = 1 / 0", "its own code raises"),
    ],
)
def test_a_script_that_shows_no_fault_gets_no_draft(tmp_path, script, cause):
    (tmp_path / "bug.py").write_text(script)
    result = transfuzz("report", "bug.py", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


def test_the_keys_for_a_report_survive_measuring_again(tmp_path):
    (path := tmp_path / "bug.py").write_text(FILE)
    before = Repro.read(path)
    path.write_text(with_header(before.known, before.body))
    assert load(path) == before.known


def test_each_bundled_patch_has_its_file_and_that_a_title_and_a_variant_that_fits():
    repros = {path.stem: Repro.read(path) for path in files_among([BUNDLED])}
    patched = [repros[patch.stem] for patch in BUNDLED.glob("*.patch")]
    assert patched
    assert all(each.known.title and own_variants(each) for each in patched)


def test_prose_keeps_code_and_names_and_no_other_markup():
    assert prose("`a*b` in custom_vjp, _x_ #12 [a](b) `") == r"`a*b` in custom_vjp, \_x\_ \#12 \[a\](b) \`"
