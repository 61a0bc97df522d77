"""The oracle and the codec, for bare programs."""

from transfuzz import codec
from transfuzz.oracle import judge as oracle
from transfuzz.oracle.examine import Examiner
from transfuzz.oracle.program_test import ProgramTest
from transfuzz.triage.finding import Case


def judge(program, runner):
    return oracle.judge(ProgramTest(program), runner)


def examine(program, runner, *, fast):
    test, verdict = Examiner(runner, fast).examine(program)
    return test.program, verdict


def case_of(program, *failure, **more):
    return Case(ProgramTest(program), *failure, **more)


def stored(program):
    return codec.to_json(ProgramTest(program))


def opened(data):
    return codec.from_json(data).program
