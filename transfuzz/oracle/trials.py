"""What is expected of a trial of the sweep. A worker computes it, with `checking/trials/`."""

import ast
import math
from typing import Any

import numpy as np

from transfuzz.oracle.expectation import Expected, ExpectedLeaf
from transfuzz.program.trial import Trial
from transfuzz.worker.trees import by_path


def expected_of(trial: Trial, answer: dict[str, Any]) -> Expected:
    """If the plain call fails, all that is expected is a result. The gate then says whose fault that is."""
    subject = f"in {trial.op_name}" + (f" {trial.point.place}" if trial.point else "")
    if "undefined" in answer:
        return Expected(None, {}, is_measured=True, subject=subject)
    ends = np.cumsum([math.prod(shape) for shape in answer["shapes"]])[:-1]
    real, imaginary, tolerance = (np.split(answer[key], ends) for key in ("real", "imaginary", "tolerance"))
    leaves, dtypes = {}, trial.question()["gives"]
    for i, path in enumerate(by_path(ast.literal_eval(answer["outline"]))):
        values = real[i] + 1j * imaginary[i] if "complex" in dtypes[i] else real[i]
        shaped = (each.reshape(answer["shapes"][i]) for each in (values, tolerance[i]))
        leaves[path] = ExpectedLeaf(next(shaped), next(shaped), dtypes[i], is_array=False)
    return Expected(
        answer["outline"],
        leaves,
        is_measured=True,
        subject=subject,
        is_right_in_float64=answer["is_right_in_float64"],
    )
