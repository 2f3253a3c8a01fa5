"""Measures speed side by side with a reference, in one run, and prints a Markdown table.

Usage: tt-benchmark --data_dir=JULIET/preset [--suite=search,start_up,bfloat16]
       tt-benchmark --data_dir=JULIET/preset --suite=latency --model=EXPORT
       tt-benchmark --data_dir=ENGLISH_DATA --suite=sentences --model=english
       tt-benchmark --data_dir=MINED_ENGLISH --suite=corrections --model=english
       tt-benchmark --data_dir=C_PROJECT --suite=commands [--documents=FILES] [--against=PROGRAM]
       tt-benchmark --data_dir=DOCUMENTS --suite=keystrokes [--edits=5000]
       tt-benchmark --data_dir=CONLL_FOLDER --suite=scorer
       tt-benchmark --data_dir=JULIET_FOLDER --suite=round_trip
       tt-benchmark --data_dir=STUDENTS_FOLDER --suite=students
       tt-benchmark --data_dir=SVEN_FOLDER --suite=sven
       tt-benchmark --data_dir=PROJECTS --suite=parsing|unwarned
       tt-benchmark --data_dir=CLONES --suite=real_fixes [--fixes=PLACES.tsv]
       tt-benchmark --data_dir=BUILT_PROJECTS --suite=injected|analyzer_time [--analyzer=gcc]
       tt-benchmark --data_dir=SAVER/benchmarks --suite=saver
       tt-benchmark --suite=executed [--inputs=2000] [--seed=0] [--analyzer=gcc] [--repairs=FOLDER]
       tt-benchmark --suite=readers

The comparisons with keras-hub, CTranslate2, codespell and Harper need the benchmark extra.
"""

import importlib.util
import pathlib
import random
from collections.abc import Iterable, Iterator, Sequence

from absl import flags

from tt_keras import files
from tt_keras.correction.analysis import analyzers
from tt_keras.correction.corrector import Corrector
from tt_keras.data.folder import DataFolder
from tt_keras.errors import InputError
from tt_keras.inference.result_cache import ResultCache
from tt_keras.research.benchmarks import (
    agreement,
    analyzer_time,
    commands,
    corrections,
    injected,
    parsing,
    readers,
    real_fixes,
    round_trip,
    saver,
    students,
    suites,
    sven,
    unwarned,
)
from tt_keras.research.benchmarks.executed import suite as executed
from tt_keras.store import description
from tt_keras.store.model_folder import ModelFolder
from tt_keras.tools import cli, model_flags

_COMMAND = cli.Command("tt-benchmark", __doc__)
FLAGS = _COMMAND.flags
flags.DEFINE_list(
    "suite",
    ",".join(suites.NAMES),
    "What to measure, or one of the suites that the usage names.",
    FLAGS,
)
flags.DEFINE_string("model", "c", "A preset or a model folder. For latency, an export.", FLAGS)
flags.DEFINE_string("data_dir", None, "Prepared data, for batches and test inputs.", FLAGS)
flags.DEFINE_integer(
    "inputs",
    64,
    "The inputs to decode, or files to read. Unless given, all for students and sven, and"
    f" {executed.DEFAULT_COUNT} programs for executed.",
    1,
    None,
    FLAGS,
)
flags.DEFINE_integer("repeats", 3, "The timed runs, after one to warm up.", 1, None, FLAGS)
flags.DEFINE_enum("split", "test", ["valid", "test"], "For students and corrections.", FLAGS)
flags.DEFINE_integer("edits", 5000, "For keystrokes: the edits to each document.", 0, None, FLAGS)
flags.DEFINE_string(
    "fixes", None, "For real_fixes: labelled ones, in the place of mined ones.", FLAGS
)
flags.DEFINE_multi_enum("analyzer", ["gcc"], [*analyzers.NAMES, "auto"], "Those to run.", FLAGS)
flags.DEFINE_string(
    "repairs",
    None,
    "For injected: a file for the repairs to read. For executed: a folder for the failures.",
    FLAGS,
)
flags.DEFINE_integer("seed", 0, "For executed: chooses the programs.", 0, None, FLAGS)
flags.DEFINE_multi_string("set", [], "For corrections: key=value. Repeatable.", FLAGS)
flags.DEFINE_list("documents", [], "For commands: files of English, to time that too.", FLAGS)
flags.DEFINE_string("against", None, "For commands: another release's tt-correct.", FLAGS)
_OF_FILES = "analyzer_time commands injected keystrokes parsing real_fixes saver unwarned".split()


def main(_: list[str]) -> int:
    if FLAGS.suite in (["executed"], ["readers"]):
        for line in _executed() if FLAGS.suite == ["executed"] else readers.table(FLAGS.repeats):
            print(line, flush=True)
        return cli.DONE
    _COMMAND.require("data_dir")
    folder = pathlib.Path(FLAGS.data_dir)
    if FLAGS.suite in (["scorer"], ["round_trip"]):
        is_scorer = FLAGS.suite == ["scorer"]
        print(
            *(agreement.table(folder) if is_scorer else round_trip.table(folder, FLAGS.inputs)),
            sep="\n",
        )
        return cli.DONE
    if FLAGS.suite in (["students"], ["sven"]):
        print(*_repairs(folder), sep="\n")
        return cli.DONE
    if FLAGS.suite in ([name] for name in _OF_FILES):
        if not folder.is_dir():
            raise InputError(f"{folder}: not a folder")
        print(*_real_code(FLAGS.suite[0], folder), sep="\n")
        return cli.DONE
    data = DataFolder(folder)
    if FLAGS.suite == ["latency"]:
        print(_latency(data))
        return cli.DONE
    if FLAGS.suite == ["corrections"]:
        pairs = corrections.pairs_of(data.examples(FLAGS.split))
        corrector = Corrector(model_flags.load(FLAGS.model, FLAGS.set, ResultCache.of_user()))
        print(*corrections.table(pairs, corrector), sep="\n")
        return cli.DONE
    known = (*suites.NAMES, *suites.ON_REQUEST)
    if unknown := [name for name in FLAGS.suite if name not in known]:
        raise InputError(f"--suite: '{unknown[0]}' is not one of {', '.join(known)}")
    ModelFolder.open(FLAGS.model)
    if not all(map(importlib.util.find_spec, ("keras_hub", "ctranslate2"))):
        _COMMAND.note("leaving out the peers. They need: pip install 'tt-keras[benchmark]'")
    set_ups = cli.set_up_training, cli.set_up_search
    job = suites.Job(FLAGS.model, FLAGS.data_dir, FLAGS.inputs, FLAGS.repeats, *set_ups)
    for line in suites.table(FLAGS.suite, job):
        print(line, flush=True)
    return cli.DONE


def _executed() -> Iterator[str]:
    count = FLAGS.inputs if FLAGS["inputs"].present else executed.DEFAULT_COUNT
    named = FLAGS.analyzer if FLAGS["analyzer"].present else ()
    failures = pathlib.Path(FLAGS.repairs) if FLAGS.repairs else None
    corrector = Corrector.load(FLAGS.model)
    cli.set_up_search(corrector.decoder.config)
    return executed.report(corrector, count, FLAGS.seed, named, failures)


def _repairs(folder: pathlib.Path) -> Iterator[str]:
    count, is_sven = FLAGS.inputs if FLAGS["inputs"].present else None, FLAGS.suite == ["sven"]
    beam = f"beam_size={sven.CANDIDATES if is_sven else students.CANDIDATES}"
    corrector = Corrector(model_flags.load(FLAGS.model, [beam], None))
    if is_sven:
        return sven.table(folder, corrector, count)
    return students.table(folder, corrector, FLAGS.split, count)


def _real_code(suite: str, folder: pathlib.Path) -> Iterable[str]:
    if suite == "commands":
        return commands.table(folder, FLAGS.repeats, FLAGS.against, FLAGS.documents)
    if suite == "keystrokes":
        from tt_keras.research.benchmarks import keystrokes

        return keystrokes.table(sorted(map(str, folder.iterdir())), FLAGS.repeats, FLAGS.edits)
    if suite == "parsing":
        return parsing.table(folder)
    model = FLAGS.model if suite == "unwarned" or FLAGS["model"].present else "c_warnings"
    decoder = model_flags.load(model, [], None)
    if suite == "unwarned":
        return unwarned.table(folder, Corrector(decoder), FLAGS.inputs)
    if suite == "saver":
        return saver.table(folder, decoder)
    if suite == "real_fixes":
        listed = (
            real_fixes.listed(FLAGS.fixes, folder) if FLAGS.fixes else real_fixes.mined(str(folder))
        )
        return real_fixes.table(list(listed), decoder)
    chosen = analyzers.choose(FLAGS.analyzer)
    if suite == "analyzer_time":
        return analyzer_time.table(folder, chosen, model)
    systems = {"Model and rules": decoder, "Rules alone": None}
    built = sorted(path.parent for path in folder.glob(f"*/{injected.DATABASE}"))
    found = [result for project in built for result in injected.results(project, chosen, systems)]
    if not found:
        raise InputError(
            f"{folder}: no flaw was reported. Has each project its {injected.DATABASE}?"
        )
    if FLAGS.repairs:
        files.write_bytes(FLAGS.repairs, "\n".join(injected.to_read(found)).encode())
    return injected.table(found)


def _latency(data: DataFolder) -> str:
    export = description.find_export(pathlib.Path(FLAGS.model))
    if export is None:
        raise InputError(f"{FLAGS.model}: not an export. Run tt-export first.")
    sources = [example.source for example in data.examples("test")]
    if not sources:
        raise InputError(f"{data.path}: the test split is empty")
    cli.import_tensorflow()
    from tt_keras.research.benchmarks import latency

    return latency.table(export, random.Random(0).sample(sources, min(FLAGS.inputs, len(sources))))


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
