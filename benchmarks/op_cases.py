"""How many reported bugs of single ops the sweep finds, on a release that has them, given the op's name.

python benchmarks/op_cases.py --out DIR

A bug that has been fixed is swept against a release with the fix, so what shows must pass there. One that
is still open has to be recognised, by its cure, as its regression file. It resumes.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

# The regression file, the op, a release that has the bug, and one that does not.
CASES = [
    ("12795_eigh_unsymmetrized_jvp", "jnp.linalg.eigh", "0.12.2", None),
    ("18129_dirichlet_grad_tiny_concentration", "random.dirichlet", "0.12.2", None),
    ("22398_logsumexp_zero_weight_grad", "nn.logsumexp", "0.12.2", None),
    ("31592_grad_conv_preferred_element_type", "lax.conv", "0.9.2", "0.12.2"),
    ("34228_grad_vmap_dynamic_slice_clamped_index", "lax.dynamic_slice", "0.8.1", "0.9.0"),
    ("37992_ldexp_grad_at_zero", "jnp.ldexp", "0.11.0", "0.12.2"),
    ("39794_expm1_derivative_far_below_zero", "jnp.expm1", "0.11.0", "0.12.2"),
    ("40315_tanh_reverse_second_derivative", "jnp.tanh", "0.11.0", "0.12.2"),
    ("40421_cholesky_grad_of_ignored_triangle", "scipy.linalg.cholesky", "0.11.0", "0.12.2"),
    ("40629_sinc_derivative_near_zero", "jnp.sinc", "0.11.0", "0.12.2"),
    ("c4bfc129cc_hyp2f1_grad", "special.hyp2f1", "0.7.1", "0.12.2"),
]


def main(out: Path) -> None:
    """Whether a finding is the reported bug, and not another that was fixed meanwhile, takes a reader."""
    for name, op, release, fixed in CASES:
        command = [sys.executable, "-m", "transfuzz", "--no-settings", "sweep", op, f"--jax={release}"]
        command += ["--workers=1", "--resume", f"--out={out / name}", "--json"]
        run = subprocess.run(command + [f"--against={fixed}"] * bool(fixed), capture_output=True, text=True)
        if run.returncode not in (0, 1):
            sys.exit(f"the sweep of {op} broke:\n{run.stderr}")
        summary = json.loads(run.stdout)
        found = [each for each in summary["findings"] if fixed or each["known"] == name]
        print(f"{name}, {summary['cpu_seconds']:.0f} CPU seconds:", "" if found else "missed", flush=True)
        for each in found:
            print(f"    {each['headline']} ({each['signature']})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, required=True)
    main(**vars(parser.parse_args()))
