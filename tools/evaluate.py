"""Scores a system's outputs, or a model on a prepared split beside the nearest-neighbour baseline.

Usage:
  tt-evaluate --model=MODEL --data_dir=DATA [--split=test] [--metric=m2] [--by=cwe]
  tt-evaluate --hypothesis=trees.txt --data_dir=DATA [--split=test]
  tt-evaluate --hypothesis=trees.txt --gold=pairs.tsv [--k=3]
  tt-evaluate --metric=m2 --hypothesis=sentences.txt --gold=test.m2 [--by=type]
  tt-evaluate --metric=gleu --hypothesis=sentences.txt --source=test.src --gold=test.ref0,test.ref1
  tt-evaluate --metric=bleu --hypothesis=lines.txt --gold=fixed.txt [--source=buggy.txt]

For m2 and gleu, a --model of English can take the place of --hypothesis.
A line of pairs.tsv is a source tree and its targets, separated by tabs, or just one target.
"""

import functools
import json
from collections.abc import Sequence
from typing import Any

from absl import flags

from tt_keras.checkers.english import prose_scores
from tt_keras.corpora import pairs
from tt_keras.corpora.dropped import DroppedPair
from tt_keras.corpora.example import SPLITS, Example
from tt_keras.data.folder import DataFolder
from tt_keras.errors import InputError
from tt_keras.frontends import registry
from tt_keras.inference.decoder import TreeDecoder
from tt_keras.scoring import bleu, maxmatch, sentences, tables, unthresholded
from tt_keras.scoring.baseline import NearestNeighbour
from tt_keras.scoring.exact_match import exact_match_report
from tt_keras.scoring.trees import TokenScores
from tt_keras.scoring.unthresholded import Ranking
from tt_keras.tools import cli, model_flags

_COMMAND = cli.Command("tt-evaluate", __doc__)
FLAGS = _COMMAND.flags
model_flags.define(FLAGS)
flags.DEFINE_string("data_dir", None, "A folder that tt-prepare wrote.", FLAGS)
flags.DEFINE_enum("split", "test", SPLITS, "The split to score.", FLAGS)
flags.DEFINE_multi_string(
    "gold", [], "The right answers. For gleu, repeat it or use commas.", FLAGS
)
flags.DEFINE_string("hypothesis", None, "A system's outputs, one a line.", FLAGS)
flags.DEFINE_string("source", None, "For gleu and bleu, the uncorrected lines.", FLAGS)
flags.DEFINE_enum(
    "metric", "exact_match", ["exact_match", "m2", "gleu", "bleu"], "What to measure.", FLAGS
)
flags.DEFINE_integer("k", 1, "For exact_match, also score the k best outputs.", 1, 1024, FLAGS)
flags.DEFINE_list(
    "top", "1,5,10", "For exact_match, score so many edits without a threshold too, or none.", FLAGS
)
flags.DEFINE_bool("intervals", False, "Add 95% intervals, resampled by family if any.", FLAGS)
flags.DEFINE_enum("by", None, ["cwe", "kind", "type"], "Break the scores down.", FLAGS)
flags.DEFINE_float("beta", maxmatch.OFFICIAL.beta, "For m2, the weight of recall.", 0, 1000, FLAGS)
flags.DEFINE_integer(
    "max_unchanged_words", maxmatch.OFFICIAL.max_unchanged, "For m2, in one edit.", 0, 100, FLAGS
)
flags.DEFINE_bool("ignore_whitespace_casing", False, "For m2, count no such edits.", FLAGS)
flags.DEFINE_enum("format", "text", ["text", "json"], "In json, shares are from 0 to 1.", FLAGS)

Figures = dict[str, Any]


def main(_: list[str]) -> int:
    has_model = FLAGS.model or FLAGS.server
    if (FLAGS.gold and FLAGS.data_dir) or (FLAGS.hypothesis and has_model):
        raise InputError("give one of --hypothesis and --model, and one of --gold and --data_dir")
    if FLAGS.metric == "bleu":
        _COMMAND.require("gold", "hypothesis")
    if FLAGS.gold and has_model and FLAGS.metric == "exact_match":
        raise InputError("--model with --gold needs --metric=m2 or --metric=gleu")
    if not FLAGS.data_dir:
        _COMMAND.require("gold" if FLAGS.gold or FLAGS.hypothesis else "data_dir")
        _COMMAND.require(*[] if has_model else ["hypothesis"])
    _check_choices()
    columns = {"hypothesis": _score_files()} if FLAGS.gold else _score_split()
    if FLAGS.format == "json":
        first, *baseline = columns.values()
        print(json.dumps(first | ({"nearest_neighbour": baseline[0]} if baseline else {})))
    else:
        print(tables.as_text(columns))
    return cli.DONE


def _check_choices() -> None:
    _top()
    if FLAGS.k > 1 and FLAGS.metric != "exact_match":
        raise InputError("--k goes with --metric=exact_match")
    if FLAGS.metric == "gleu":
        _COMMAND.require("gold", "source")
    elif len(FLAGS.gold) > 1:
        raise InputError(f"--metric={FLAGS.metric} takes one --gold")
    needs = {
        "type": (FLAGS.metric == "m2" and FLAGS.gold, "--metric=m2 and --gold"),
        "kind": (FLAGS.data_dir, "--data_dir"),
        "cwe": (FLAGS.data_dir, "--data_dir"),
    }
    if FLAGS.by and not needs[FLAGS.by][0]:
        raise InputError(f"--by={FLAGS.by} goes with {needs[FLAGS.by][1]}")


def _top() -> list[int]:
    if not all(n.isdecimal() and 1 <= int(n) <= 1024 for n in FLAGS.top):
        raise InputError("--top takes numbers from 1 to 1024, as in --top=1,5,10")
    return sorted(set(map(int, FLAGS.top))) if FLAGS.metric == "exact_match" else []


def _options() -> maxmatch.Options:
    return maxmatch.Options(FLAGS.beta, FLAGS.max_unchanged_words, FLAGS.ignore_whitespace_casing)


def _score_files() -> Figures:
    gold, hypothesis, intervals = ",".join(FLAGS.gold), FLAGS.hypothesis, FLAGS.intervals
    system = hypothesis or functools.partial(
        prose_scores.correct_tokens, model_flags.load_decoder(FLAGS, FLAGS.model)
    )
    if FLAGS.metric == "m2":
        return sentences.score_m2(
            gold, system, _options(), intervals, bool(FLAGS.by), _COMMAND.note
        )
    if FLAGS.metric == "gleu":
        return sentences.score_gleu(FLAGS.source, gold.split(","), system, intervals, _COMMAND.note)
    if FLAGS.metric == "bleu":
        return bleu.score_files(gold, hypothesis, FLAGS.source)
    examples, outputs = pairs.read_answers(gold, hypothesis, max([FLAGS.k, *_top()]))
    return _score_trees(examples, outputs, _as_listed(outputs), "none")


def _score_split() -> dict[str, Figures]:
    decoder = None if FLAGS.hypothesis else model_flags.load_decoder(FLAGS, FLAGS.model, FLAGS.k)
    data = DataFolder(FLAGS.data_dir)
    examples = data.examples(FLAGS.split)
    if not examples:
        raise InputError(f"{data.path}: the {FLAGS.split} split is empty")
    if FLAGS.by and not any(e.kinds if FLAGS.by == "kind" else e.cwe for e in examples):
        corpora = "Juliet or projects" if FLAGS.by == "kind" else "Juliet"
        raise InputError(f"{data.path}: --by={FLAGS.by} needs data made from {corpora}")
    dropped = data.dropped if FLAGS.split == "test" else []
    if dropped and FLAGS.metric == "m2":
        _COMMAND.note(f"these figures leave out {len(dropped):,} pair(s) that tt-prepare dropped")
    if decoder:
        ranking = _without_threshold(decoder, examples)
        found = decoder.decode([e.source for e in examples], None, FLAGS.k > 1, progress=True)
        outputs = [[hypothesis.text for hypothesis in result.hypotheses] for result in found]
    else:
        split = f"the {FLAGS.split} split of {data.path}"
        outputs = pairs.read_outputs(
            FLAGS.hypothesis, max([FLAGS.k, *_top()]), split, len(examples)
        )
        ranking = _as_listed(outputs)
    if FLAGS.metric == "m2":
        tokens = registry.tokenizer(data.front_end)
        best = [tokens(candidates[0]) if candidates else [] for candidates in outputs]
        sentences.check_whole([tokens(e.source) for e in examples], best, _COMMAND.note)
    known = [(e.source, e.targets[0]) for e in data.examples("train") if not e.is_correct]
    baseline = NearestNeighbour(known)
    guesses = [[baseline.predict(example.source)] for example in examples]
    systems = {
        "model" if decoder else "hypothesis": (outputs, ranking),
        "nearest neighbour": (guesses, _as_listed(guesses)),
    }
    return {
        name: _score_trees(examples, *system, data.front_end, dropped)
        for name, system in systems.items()
    }


def _as_listed(outputs: list[list[str]]) -> Ranking:
    return Ranking(outputs, max([1, *map(len, outputs)]))


def _without_threshold(decoder: TreeDecoder, examples: list[Example]) -> Ranking:
    """Searches the examples that need a change with a beam that is wide enough, where it can."""
    widest = max(_top(), default=0)
    if decoder.config.decoding.beam_size < widest:
        decoder = model_flags.load_decoder(FLAGS, FLAGS.model, widest, if_able=True)
    if (beam := decoder.config.decoding.beam_size) < widest:
        _COMMAND.note(f"the beam is fixed at {beam}, so there is no figure for more edits")
    sources = [example.source for example in examples if widest and not example.is_correct]
    found = decoder.decode(sources, 0, search_all=True, progress=True)
    listed = {x: [h.text for h in y.hypotheses] for x, y in zip(sources, found, strict=True)}
    return Ranking([listed.get(example.source, []) for example in examples], beam)


def _score_trees(
    examples: list[Example],
    outputs: list[list[str]],
    ranking: Ranking,
    front_end: str,
    dropped: Sequence[DroppedPair] = (),
) -> Figures:
    tokenize = registry.tokenizer(front_end)
    if FLAGS.metric == "exact_match":
        by = FLAGS.by == "cwe", FLAGS.by == "kind"
        figures = exact_match_report(examples, outputs, FLAGS.k, FLAGS.intervals, *by, len(dropped))
        if places := _top():
            more = unthresholded.report(
                examples, ranking, places, tokenize, dropped, FLAGS.intervals
            )
            figures.get("intervals", {}).update(more.pop("intervals", {}))
            figures |= more
        return figures
    best = [candidates[0] if candidates else "" for candidates in outputs]
    scores = TokenScores(examples, best, tokenize, _options())
    figures = scores.overall(FLAGS.intervals)
    if FLAGS.by:
        figures[f"by_{FLAGS.by}"] = scores.by_cwe() if FLAGS.by == "cwe" else scores.by_kind()
    return figures


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point."""
    _COMMAND.run(main, argv)


if __name__ == "__main__":
    run()
