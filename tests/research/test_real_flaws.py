"""The tables of the suites that score repairs of real flaws."""

import json

import pytest
from helpers import git

from tt_keras import TreeDecoder
from tt_keras.research.benchmarks import real_fixes, saver

LEAKY = """#include <stdlib.h>
int {}(int n)
{{
    char *p = malloc(4);
    if (n)
        return -1;
    {}
    return 0;
}}
"""


@pytest.fixture(scope="module")
def decoder():
    return TreeDecoder.load("c_warnings")


def rows_of(lines):
    rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return {name: cells for name, *cells in rows}


def test_a_repair_matches_only_if_it_is_the_maintainers_own(decoder, tmp_path):
    (project := tmp_path / "project").mkdir()
    git(project, "init")
    texts = {name: LEAKY.format(name, "free(p);") for name in ("plain", "odd")}
    fixes = {"plain": "{ free(p); return -1; }", "odd": "{ free(p); return -2; }"}
    for name, text in texts.items():
        (project / f"{name}.c").write_text(text)
    git(project, "add", ".")
    git(project, "commit", "-m", "Start")
    for name, text in texts.items():
        (project / f"{name}.c").write_text(text.replace("return -1;", fixes[name]))
    git(project, "commit", "-am", "Mend two leaks")
    table = ["project commit path function kind subject warn_line"]
    table += [f"project HEAD {name}.c {name} leak p 5" for name in texts]
    (tmp_path / "places.tsv").write_text("\n".join(table).replace(" ", "\t"))

    listed = list(real_fixes.listed(tmp_path / "places.tsv", tmp_path))
    rows = rows_of(real_fixes.table(listed, decoder))
    assert rows["All"][:5] == ["2", "0", "2", "2", "1 (50.0%)"]


def test_true_and_false_reports_are_counted_apart(decoder, tmp_path):
    (project := tmp_path / "projects/tool").mkdir(parents=True)
    (reports := tmp_path / "error-reports/memory-leak").mkdir(parents=True)
    (project / "1.c").write_text(LEAKY.format("leaky", "free(p);"))
    sound = LEAKY.format("sound", "free(p);").replace("if (n)", "if (!p)")
    (project / "2.c").write_text(sound)
    for number in (1, 2):
        places = {
            x: {"filepath": f"{number}.c", "line": n} for x, n in (("source", 4), ("sink", 6))
        }
        (reports / f"tool_{number}.json").write_text(json.dumps(places))
    labels = {"tool": {"MEMORY_LEAK": {"true_alarms": [1]}}}
    (tmp_path / "benchmarks.json").write_text(json.dumps(labels))

    rows = rows_of(saver.table(tmp_path, decoder))
    assert rows["Model and rules"] == ["1 of 1", "1 of 1", "0 of 1", "0 of 1"]
