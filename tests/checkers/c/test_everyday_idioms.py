"""Idioms that a proof can easily overlook."""

import pathlib
import re
import shutil

import pytest
from warned import mend, without_marks

from tt_keras.research.benchmarks.executed import runner

INPUTS = pathlib.Path(__file__).parent / "inputs"
NAMES = """assert errno fcntl pthread setjmp signal stddef stdint stdio stdlib string sys/file
    unistd"""
HEADERS = "".join(f"#include <{name}.h>\n" for name in NAMES.split())


def programs(name):
    _, *parts = re.split(r"^// (.*)\n", (INPUTS / name).read_text(), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


UNPROVED, DELICATE = programs("unproved.txt"), programs("delicate.txt")


@pytest.mark.parametrize("name", UNPROVED)
def test_what_is_not_proved_is_neither_fixed_nor_called_false(name, tmp_path):
    _, results = mend(tmp_path, UNPROVED[name], headers=HEADERS)
    assert results
    for result in results:
        assert result.unproved or not result.is_repaired
        assert not result.reason.startswith("it is false")


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
@pytest.mark.parametrize("name", DELICATE)
def test_a_fix_compiles_and_leaves_each_sound_run_as_it_was(name, tmp_path):
    text, [result] = mend(tmp_path, DELICATE[name], headers=HEADERS)
    assert result.is_repaired and not result.unproved
    old, new = ({"a.c": HEADERS + x} for x in (without_marks(DELICATE[name]), text))
    assert runner.compile_error(new, ["a.c"]) == ""
    for before, after in [runner.execute([old, new])] if "int main" in text else ():
        for case, run in before.items():
            if not run.fault:
                assert (after[case].status, after[case].output) == (run.status, run.output)
                assert not after[case].fault
                assert after[case].blocks <= run.blocks
            elif after[case].fault:
                assert after[case].fault == run.fault
            else:
                assert after[case].status
