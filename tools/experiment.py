"""Runs the paper's code experiment on Juliet, and prints the table. Run it again to resume.

Usage: tt-experiment --input=JULIET_FOLDER --output_dir=runs/code [--runs=family,cwe-ours]

Each trained system gets one core and 45 minutes of its time, and several go side by side. The
results are a JSON file for each run, table.md and curves.png.
"""

import importlib.util
import pathlib
from collections.abc import Sequence

from absl import flags

from tt_keras import files
from tt_keras.research.experiments import jobs, plan, report, results
from tt_keras.research.experiments.corpus import Corpus
from tt_keras.research.experiments.running import Workplace
from tt_keras.system import parallel
from tt_keras.tools import cli

_COMMAND = cli.Command("tt-experiment", __doc__)
FLAGS = _COMMAND.flags
flags.DEFINE_string("input", None, "Juliet's folder.", FLAGS)
flags.DEFINE_string("output_dir", None, "Where the data, the models and the logs go.", FLAGS)
flags.DEFINE_string("results_dir", None, "Where the results go, if not OUTPUT_DIR/results.", FLAGS)
flags.DEFINE_list(
    "runs",
    ",".join(plan.DATASETS),
    f"Data sets, systems ({', '.join(plan.SYSTEMS)}), or pairs such as family-ours.",
    FLAGS,
)
flags.DEFINE_multi_string("set", [], "key=value, such as max_minutes=5. Repeatable.", FLAGS)
flags.DEFINE_enum("split", "test", ["valid", "test"], "What to score. Tune on valid.", FLAGS)
flags.DEFINE_integer("jobs", None, "The runs at a time, if not one a core.", 1, None, FLAGS)
flags.DEFINE_bool("full_size", False, "The paper's sizes, one run at a time on all GPUs.", FLAGS)


def main(_: list[str]) -> int:
    _COMMAND.require("output_dir")
    output = pathlib.Path(FLAGS.output_dir)
    folder = pathlib.Path(FLAGS.results_dir or output / "results")
    runs = results.pending(
        folder, output, plan.runs(FLAGS.runs, FLAGS.set, FLAGS.full_size, FLAGS.split)
    )
    corpus = Corpus(pathlib.Path(FLAGS.input) if FLAGS.input else None, output / "data")
    for run in runs:
        corpus.counts(plan.DATASETS[run.dataset].front_end)
        if run.config:
            corpus.prepared(run, lambda place, outcome: _COMMAND.note(f"{place} ({outcome})"))
    with files.located(folder):
        folder.mkdir(parents=True, exist_ok=True)
    count = FLAGS.jobs or (1 if FLAGS.full_size else parallel.count_cores())
    place = Workplace(corpus, output, folder, cli.set_up_training)
    failed = jobs.run_all(runs, place, count, not FLAGS.full_size, _COMMAND.note)
    _report(folder)
    return cli.BAD_INPUT if failed else cli.DONE


def _report(folder: pathlib.Path) -> None:
    found = results.read_all(folder)
    text = report.tables(found)
    files.write_bytes(folder / "table.md", text.encode())
    print(text, end="")
    if importlib.util.find_spec("matplotlib"):
        report.plot_curves(found, folder / "curves.png")
    else:
        _COMMAND.note("leaving out the curves. They need: pip install 'tt-keras[experiment]'")


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
