"""Turns a corpus into shards and a vocabulary, and prints what each split holds.

Usage:
  tt-prepare --corpus=trees --input=pairs.tsv --output_dir=DATA
  tt-prepare --corpus=parallel --input=sources.txt,targets.txt --output_dir=DATA
  tt-prepare --corpus=source --input=BEFORE,AFTER|pairs.jsonl --config=CONFIG --output_dir=DATA
  tt-prepare --corpus=m2|bea|aesw|monolingual --input=FILE,FILE --output_dir=DATA
  tt-prepare --corpus=documents --input=FOLDER,FOLDER --noisy_copies=1 --output_dir=DATA
  tt-prepare --corpus=penn --input=sources.mrg,targets.mrg --output_dir=DATA
  tt-prepare --corpus=juliet --input=JULIET_FOLDER --output_dir=DATA
  tt-prepare --corpus=git --input=REPOSITORY --output_dir=DATA [--config=english] [--grep=fix]
  tt-prepare --corpus=projects|students --input=FOLDER --output_dir=DATA
  tt-prepare --corpus=warned|fixes --input=FOLDER --vocabulary=c_warnings --output_dir=DATA
"""

import collections
import functools
import os
import pathlib
import re
from collections.abc import Iterable, Iterator, Sequence

from absl import flags

from tt_keras import files
from tt_keras.checkers.c import window
from tt_keras.checkers.c.corpora import projects, students
from tt_keras.checkers.c.corpora.juliet import datasets, suite
from tt_keras.checkers.c.corpora.warned import examples as warned
from tt_keras.checkers.english.corpora import documents
from tt_keras.checkers.english.corpora import examples as english
from tt_keras.config import Config, load_config
from tt_keras.corpora import functions, history, pairs, sources
from tt_keras.corpora.dropped import Tally
from tt_keras.corpora.example import SPLITS, Example, read_examples, split_of
from tt_keras.data import folder
from tt_keras.data.prepare import prepare
from tt_keras.errors import InputError
from tt_keras.frontends import registry
from tt_keras.scoring import overlap
from tt_keras.store import model_folder
from tt_keras.tools import cli
from tt_keras.trees import Vocabulary

_REAL = ("git", "projects", "students")
_WARNED = ("warned", "fixes")
_COMMAND = cli.Command("tt-prepare", __doc__)
FLAGS = _COMMAND.flags
flags.DEFINE_enum(
    "corpus",
    None,
    ["trees", "parallel", "source", "juliet", *_REAL, *_WARNED, *english.KINDS],
    "The kind of input.",
    FLAGS,
)
flags.DEFINE_string("input", None, "A file, several with commas, or a folder.", FLAGS)
flags.DEFINE_string(
    "valid",
    None,
    "Validation pairs. With neither this nor --test, --input is split 80/10/10.",
    FLAGS,
)
flags.DEFINE_string("test", None, "Test pairs.", FLAGS)
flags.DEFINE_string("output_dir", None, "Where the prepared data goes.", FLAGS)
flags.DEFINE_string(
    "config",
    None,
    "A YAML file or a shipped config: c for code, english_small for English, else small.",
    FLAGS,
)
flags.DEFINE_multi_string("set", [], "key=value, to override the config. Repeatable.", FLAGS)
flags.DEFINE_string(
    "vocabulary", None, "Use the vocabulary of this file, model, preset or data folder.", FLAGS
)
flags.DEFINE_list(
    "datasets", None, f"For Juliet, only these of {', '.join(datasets.NAMES)}.", FLAGS
)
flags.DEFINE_bool("grow_vocabulary", False, "Add this corpus's labels to --vocabulary.", FLAGS)
flags.DEFINE_string("shard", "0/1", "i/n: do only part i of n, counted from 0.", FLAGS)
flags.DEFINE_bool("tokenized", False, "English text has spaces between its tokens.", FLAGS)
flags.DEFINE_integer(
    "noisy_copies", 0, "For correct text, the versions with errors.", 0, 100, FLAGS
)
flags.DEFINE_enum("noise", "learners", list(english.NOISES), "Whose errors to make.", FLAGS)
flags.DEFINE_integer(
    "max_sentences", documents.MAX_SENTENCES, "For documents, from each folder.", 1, None, FLAGS
)
flags.DEFINE_string("grep", None, "For git, a pattern that a commit's message must match.", FLAGS)
flags.DEFINE_integer("max_commits", 10_000, "For git, the latest commits to read.", 1, None, FLAGS)


def main(_: list[str]) -> int:
    _COMMAND.require("corpus", "input", "output_dir")
    if FLAGS.grow_vocabulary:
        _COMMAND.require("vocabulary")
    config = _config()
    vocabulary = _load_vocabulary(FLAGS.vocabulary) if FLAGS.vocabulary else None
    output, part, notes = pathlib.Path(FLAGS.output_dir), _part(FLAGS.shard), cli.Notes(_COMMAND)
    tally = Tally()
    write = functools.partial(_write, vocabulary=vocabulary, part=part, notes=notes, tally=tally)
    if FLAGS.corpus == "juliet":
        config = config.updated({"data": {"front_end": "c"}})
        for name, examples in _juliet(output, notes):
            write(examples, output / name, config)
    elif FLAGS.datasets:
        raise InputError("--datasets goes with --corpus=juliet")
    elif FLAGS.corpus == "git" and config.data.front_end.startswith("english"):
        write(_corrections(config), output, config)
    elif _is_source_code(config):
        write(_source_code(config, vocabulary, notes, tally), output, config)
    elif FLAGS.corpus in _REAL:
        write(_real(config, vocabulary, notes), output, config)
    elif FLAGS.corpus in _WARNED:
        write(_warned(vocabulary, notes), output, config)
    else:
        write(_pairs(config, notes, tally), output, config)
    return cli.DONE


def _config() -> Config:
    is_english = FLAGS.corpus in english.KINDS
    default = (
        "c"
        if FLAGS.corpus in ("juliet", *_REAL, *_WARNED)
        else "english_small"
        if is_english
        else "small"
    )
    config = load_config(FLAGS.config or default, FLAGS.set)
    if is_english and not config.data.front_end.startswith("english"):
        config = config.updated({"data": {"front_end": "english"}})
    if FLAGS.noisy_copies and FLAGS.corpus not in ("monolingual", "documents"):
        raise InputError("--noisy_copies goes with --corpus=monolingual and --corpus=documents")
    if FLAGS["noise"].present and not FLAGS.noisy_copies:
        raise InputError("--noise goes with --noisy_copies")
    if FLAGS.corpus != "git" and (FLAGS.grep or FLAGS["max_commits"].present):
        raise InputError("--grep and --max_commits go with --corpus=git")
    if FLAGS.corpus == "source" and config.data.front_end == "none":
        raise InputError("--corpus=source needs a --config with a front end, such as c or python")
    if FLAGS.corpus in _REAL and (FLAGS.corpus != "git" or config.data.front_end == "none"):
        config = config.updated({"data": {"front_end": "c"}})
    return config


def _part(text: str) -> folder.Part:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or int(match[1]) >= int(match[2]):
        raise InputError(f"--shard={text}: expected i/n, with i from 0 to n - 1")
    return folder.Part(int(match[1]), int(match[2]))


def _load_vocabulary(name: str) -> Vocabulary:
    path = model_folder.locate(name)
    return Vocabulary.load(path / folder.VOCABULARY if path.is_dir() else path)


def _pairs(config: Config, notes: cli.Notes, tally: Tally) -> Iterator[tuple[str, Example]]:
    # The small files come first, so that a mistake in naming one shows at once.
    named = {"valid": FLAGS.valid, "test": FLAGS.test, "train": FLAGS.input}
    tokenize = registry.tokenizer(config.data.front_end)
    for split, name in named.items():
        if not name:
            continue
        on_error = tally.counting(split if FLAGS.valid or FLAGS.test else "input", notes)
        if FLAGS.corpus == "trees":
            examples = pairs.read_tsv(name, on_error)
        elif config.data.front_end.startswith("english"):
            given = FLAGS.tokenized, FLAGS.noisy_copies, FLAGS.noise, FLAGS.max_sentences
            options = english.Options(config.data, *given)
            if FLAGS.corpus == "source":
                texts = sources.read(name, registry.lookup(config.data).suffixes, on_error)
                examples = english.from_texts(texts, options, notes)
            else:
                examples = english.read(FLAGS.corpus, name.split(","), options, notes)
        elif name.count(",") == 1:
            before, after = name.split(",")
            examples = pairs.read_parallel(before, after, on_error)
        else:
            raise InputError(f"{name}: --corpus=parallel takes two files, as SOURCES,TARGETS")
        example = None
        for example in examples:
            # All versions of one sentence belong together.
            key = " ".join(tokenize(example.targets[0])) if FLAGS.noisy_copies else example.source
            yield (split if FLAGS.valid or FLAGS.test else split_of(key)), example
        if example is None:
            notes.finish()
            raise InputError(f"{files.display_name(name)}: holds no pairs")


def _is_source_code(config: Config) -> bool:
    """Parallel files without trees are source too, since that is what the model will be given."""
    if config.data.front_end == "none" or not registry.lookup(config.data).is_code:
        return False
    first = FLAGS.input.split(",")[0]
    if FLAGS.corpus != "parallel" or not os.path.isfile(first):
        return bool(FLAGS.corpus == "source")
    with files.TextFile(first) as file:
        return not pairs.holds_trees(file)


def _source_code(
    config: Config, vocabulary: Vocabulary | None, notes: cli.Notes, tally: Tally
) -> Iterator[tuple[str, Example]]:
    named = {"valid": FLAGS.valid, "test": FLAGS.test, "train": FLAGS.input}
    suffixes, found = registry.lookup(config.data).suffixes, list[functions.Pair]()
    for split, name in ((split, name) for split, name in named.items() if name):
        own = split if FLAGS.valid or FLAGS.test else ""
        on_error = tally.counting(own or "input", notes)
        texts = sources.read(name, suffixes, on_error)
        if not (some := list(sources.function_pairs(texts, config.data, own, on_error))):
            notes.finish()
            raise InputError(f"{files.display_name(name)}: holds no pairs")
        found += some
    names = functions.Names(vocabulary, FLAGS.grow_vocabulary)
    yield from functions.examples(found, config.data, names, 1, tally, bool(FLAGS.test))


def _corrections(config: Config) -> Iterator[tuple[str, Example]]:
    """Without other repositories to hold out, the latest commits are."""
    named = {"valid": FLAGS.valid, "test": FLAGS.test, "train": FLAGS.input}
    options = english.Options(config.data), FLAGS.grep, FLAGS.max_commits
    for split, name in named.items():
        for path in name.split(",") if name else ():
            found = english.mined(path, *options)
            commits = [example.origin.partition(":")[0] for example in found]
            by_time = history.splits_by_time(commits)
            for commit, example in zip(commits, found, strict=True):
                yield (split if FLAGS.valid or FLAGS.test else by_time[commit]), example


def _real(
    config: Config, vocabulary: Vocabulary | None, notes: cli.Notes
) -> Iterator[tuple[str, Example]]:
    named = {"train": FLAGS.input, "valid": FLAGS.valid, "test": FLAGS.test}
    if FLAGS.corpus == "projects":
        folders = {split: name for split, name in named.items() if name}
        found = projects.read(folders, config.data, notes)
    elif FLAGS.valid or FLAGS.test:
        raise InputError(f"--corpus={FLAGS.corpus} has its own splits: no --valid, and no --test")
    elif FLAGS.corpus == "git":
        found = history.read(FLAGS.input, config.data, FLAGS.grep, FLAGS.max_commits)
        if not any(pair.split == "test" for pair in found):
            _COMMAND.note("fewer than ten commits hold a fix, so none is held out")
    else:
        found = students.read(FLAGS.input, config.data, notes)
    groups = min(projects.MIN_PROJECTS, len({p.group for p in found if p.split == "train"}))
    names = functions.Names(vocabulary, FLAGS.grow_vocabulary)
    yield from functions.examples(found, config.data, names, groups)


def _warned(vocabulary: Vocabulary | None, notes: cli.Notes) -> Iterator[tuple[str, Example]]:
    if vocabulary is None:
        raise InputError(f"--corpus={FLAGS.corpus} needs --vocabulary, such as c_warnings")
    if not (FLAGS.grow_vocabulary or window.reads_warnings(vocabulary)):
        raise InputError(f"{FLAGS.vocabulary}: knows no marks of warnings. Add --grow_vocabulary.")
    named = {"train": FLAGS.input, "valid": FLAGS.valid, "test": FLAGS.test}
    folders = {split: name for split, name in named.items() if name}
    if FLAGS.corpus == "fixes":
        return warned.mined(folders, vocabulary)
    return warned.injected(folders, vocabulary, notes)


def _juliet(
    output: pathlib.Path, notes: cli.Notes
) -> Iterator[tuple[str, Iterable[tuple[str, Example]]]]:
    if FLAGS.valid or FLAGS.test:
        raise InputError("Juliet's splits are fixed, so it takes neither --valid nor --test")
    names = FLAGS.datasets or datasets.NAMES
    if unknown := [name for name in names if name not in datasets.NAMES]:
        raise InputError(f"--datasets: '{unknown[0]}' is not one of {', '.join(datasets.NAMES)}")
    if pathlib.Path(FLAGS.input).is_dir():
        # Reading takes minutes, so find out first whether the result can be written.
        with files.located(output):
            output.mkdir(parents=True, exist_ok=True)
    corpus = suite.read_suite(pathlib.Path(FLAGS.input))
    for problem in corpus.problems:
        notes(problem)
    notes.finish()
    counts = corpus.counts | {
        "distinct bad": len(corpus.bad),
        "distinct correct": len(corpus.correct),
    }
    print(", ".join(f"{count:,} {name}" for name, count in counts.items()), flush=True)
    for name in names:
        splits = datasets.splits(corpus, name)
        yield name, [(split, example) for split in SPLITS for example in splits[split]]


def _write(
    examples: Iterable[tuple[str, Example]],
    path: pathlib.Path,
    config: Config,
    vocabulary: Vocabulary | None,
    part: folder.Part,
    notes: cli.Notes,
    tally: Tally,
) -> None:
    vocabulary, splits = prepare(
        examples, path, config.data, notes, vocabulary, FLAGS.grow_vocabulary, part, tally
    )
    notes.finish()
    print(f"{path}: {len(vocabulary):,} tokens in the vocabulary")
    train, *held_out = (
        (e.source for e in read_examples(path / part.name(s, "jsonl"))) for s in SPLITS
    )
    near = dict(zip(SPLITS[1:], overlap.near_shares(train, held_out), strict=True))
    sampled = (
        part != folder.WHOLE
        or splits["train"].to_change + splits["train"].to_keep > overlap.MAX_TRAINING_SOURCES
    )
    _print_dropped("input", tally.reasons["input"])
    for name, counts in splits.items():
        line = f"  {name}: {counts.to_change:,} to change, with {counts.targets:,} targets"
        line += f"; {counts.to_keep:,} to keep"
        if counts.families:
            line += f"; {len(counts.families):,} families"
        if name in near and (total := counts.to_change + counts.to_keep):
            equal = counts.in_train / total
            line += f"; in train: {equal:.1%} exactly, "
            line += f"{'at least ' if sampled else ''}{max(equal, near[name]):.1%} nearly"
        print(line, flush=True)
        too_large = collections.Counter({"it is past data.max_nodes": counts.too_large})
        _print_dropped(name, tally.reasons[name] + too_large)


def _print_dropped(split: str, reasons: collections.Counter[str]) -> None:
    if reasons:
        outcome = ", which count as misses" if split == "test" else ""
        print(f"  dropped from {split}: {reasons.total():,}{outcome}")
    for reason, count in reasons.most_common():
        print(f"    {count:,}: {reason}", flush=True)


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
