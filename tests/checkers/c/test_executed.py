"""The default patch never harms a generated program."""

import shutil

import pytest

from tt_keras.research.benchmarks.executed import suite
from tt_keras.research.benchmarks.executed.generator import generate
from tt_keras.research.benchmarks.executed.verdicts import Verdict


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_no_fix_of_a_development_program_is_wrong(c_corrector):
    found = suite.results(generate(300), c_corrector)
    wrong = [
        f"{program.name}: {fixes.judgement.reason}\n{suite.diff(program.sources, fixes.sources)}"
        for program, fixes, _, _ in found
        if fixes.judgement.verdict is Verdict.WRONG
    ]
    assert not wrong, "\n".join(wrong)
    assert any(result.fixes.judgement.verdict is Verdict.RIGHT for result in found)
