"""Prints trees, one a line: those that a model reads, or those of English sentences.

Usage: tt-parse --model=MODEL [--input=FILE]
       tt-parse [--input=sentences.txt] [--tokenized] [--parser=FILE]
       tt-parse --penn --input=trees.mrg
       tt-parse --train=a.trees,b.trees [--text=plain.txt] --parser=FILE

With --model, the input is a file in that model's language, and each function or sentence gives a
tree for tt-decode or an export. Otherwise each line is one sentence. --penn turns another parser's
trees into the form that models read. --train trains the parser of English, holds a fifth of each
treebank out, and prints the bracket F1 on it.
"""

import time
from collections.abc import Iterator, Sequence

from absl import flags

from tt_keras import files
from tt_keras.corpora.example import SPLITS, split_of
from tt_keras.correction.corrector import MAX_TEXT_LENGTH, Corrector
from tt_keras.errors import InputError
from tt_keras.frontends.english import parser, parser_training, prose, tokens, treebank
from tt_keras.tools import cli
from tt_keras.trees import Tree

_COMMAND = cli.Command("tt-parse", __doc__)
FLAGS = _COMMAND.flags
flags.DEFINE_string("input", files.STDIN, "A file, or - for standard input.", FLAGS)
flags.DEFINE_string("model", None, "A preset's name, a model folder or an export.", FLAGS)
flags.DEFINE_bool("tokenized", False, "The input has spaces between its tokens.", FLAGS)
flags.DEFINE_bool("penn", False, "The input is a Penn Treebank file.", FLAGS)
flags.DEFINE_string(
    "parser", None, "The file to use or to write, if not the shipped parser.", FLAGS
)
flags.DEFINE_list("train", None, "Penn Treebank files to train on.", FLAGS)
flags.DEFINE_list("text", [], "Plain text files, from which training learns word classes.", FLAGS)

# Neighbouring sentences share their words, so they are held out together.
_BLOCK = 25
_OF_ENGLISH = ("penn", "parser", "train", "text")


def main(_: list[str]) -> int:
    if FLAGS.model and (other := next((x for x in _OF_ENGLISH if FLAGS[x].present), "")):
        raise InputError(f"--model does not go with --{other}")
    if FLAGS.train:
        _COMMAND.require("parser")
        _train()
        return cli.DONE
    errors: list[InputError] = []
    for tree in (_units if FLAGS.model else _converted if FLAGS.penn else _parsed)(errors):
        print(tree or "")
    for error in errors:
        _COMMAND.note(error)
    return cli.BAD_INPUT if errors else cli.DONE


def _units(errors: list[InputError]) -> Iterator[Tree | None]:
    corrector, name = Corrector.load(FLAGS.model, tokenized=FLAGS.tokenized), FLAGS.input
    if len(text := files.read_text(name)) > MAX_TEXT_LENGTH:
        raise InputError(f"{name}: longer than the limit of {MAX_TEXT_LENGTH:,} characters")
    document = corrector.read(text, name)
    errors += (InputError(f"{files.display_name(name)}:{n}: {x}") for n, _, x in document.notes)
    return (unit.tree for unit in document.units)


def _converted(errors: list[InputError]) -> Iterator[Tree | None]:
    for _, tree in treebank.read_penn(FLAGS.input, errors.append):
        yield tree and treebank.without_tags(treebank.cleaned(tree))


def _parsed(errors: list[InputError]) -> Iterator[Tree | None]:
    model, sentences = parser.load(FLAGS.parser or parser.SHIPPED), []
    for number, line in enumerate(files.read_lines(FLAGS.input), 1):
        words = (
            list(map(tokens.normal_form, line.split())) if FLAGS.tokenized else prose.words(line)
        )
        if len(words) > parser.MAX_WORDS:
            place = f"{files.display_name(FLAGS.input)}:{number}"
            errors.append(InputError(f"{place}: past the limit of {parser.MAX_WORDS} tokens"))
        sentences.append(words if len(words) <= parser.MAX_WORDS else [])
    trees = iter(model.parse([words for words in sentences if words]))
    return (next(trees) if words else None for words in sentences)


def _train() -> None:
    treebanks: list[dict[str, list[Tree]]] = []
    for path in FLAGS.train:
        treebanks.append({split: [] for split in SPLITS})
        for number, (_, found) in enumerate(treebank.read_penn(path, _COMMAND.note)):
            if found and parser_training.is_usable(tree := treebank.cleaned(found)):
                treebanks[-1][split_of(str(number // _BLOCK))].append(tree)
    text = (tokens.words(line) for path in FLAGS.text for line in files.read_lines(path))
    model = parser_training.train([splits["train"] for splits in treebanks], text)
    model.save(FLAGS.parser)
    print("| Treebank | Split | Sentences | Bracket F1 | Right-branching | Sentences/s |")
    print("|---|---|---|---|---|---|")
    for path, splits in zip(FLAGS.train, treebanks, strict=True):
        for split in (split for split in SPLITS[1:] if splits[split]):
            sentences, start = [tree.leaves() for tree in splits[split]], time.process_time()
            parsed = model.parse(sentences)
            rate = len(parsed) / max(time.process_time() - start, 1e-6)
            scores = " | ".join(
                f"{100 * parser_training.bracket_f1(splits[split], trees):.1f}"
                for trees in (parsed, list(map(parser_training.right_branching, sentences)))
            )
            print(f"| {path} | {split} | {len(parsed):,} | {scores} | {rate:,.0f} |")


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
