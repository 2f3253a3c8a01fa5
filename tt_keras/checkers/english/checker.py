"""The checker of English."""

import functools
import hashlib
from collections.abc import Sequence

from tt_keras.checkers.english import passes
from tt_keras.checkers.english.judging import case, judge, review
from tt_keras.checkers.interface import Checker, Request, Result, Review, Text
from tt_keras.config import DecodingConfig
from tt_keras.frontends.english import document, rules
from tt_keras.trees.status import Status


class EnglishChecker(Checker):
    """A model with a judge gives a finding for each edit, and any other one for each sentence."""

    rules = tuple(rules.RULES.values())

    def review(self, texts: Sequence[Text], request: Request) -> Review:
        return (_Judged if request.decoder.config.decoding.judge else _Voted)(self, texts, request)

    def digest(self, settings: DecodingConfig) -> str:
        return settings.judge and hashlib.sha256(judge.read_bytes(settings.judge)).hexdigest()


class _Voted(Review):
    def propose(self) -> None:
        decoder, min_confidence, *_ = self.request
        reread = functools.partial(document.reread, flat=_is_flat(self.checker))
        found = passes.corrected(decoder, self.trees, min_confidence, reread)
        self.proposed = dict(zip(self.trees, found, strict=True))


class _Judged(Review):
    def propose(self) -> None:
        found = self.request.decoder.decode(self.trees, case.MIN_DOUBT, progress=True)
        self.proposed = dict(zip(self.trees, found, strict=True))

    def results(self) -> list[Result]:
        decoder, least, fix_confidence, listing, _ = self.request
        parse = functools.partial(document.trees_of, flat=_is_flat(self.checker))
        given = [
            [(x, self.proposed[x.tree]) for x in units if isinstance(x, document.Sentence)]
            for _, (units, _) in self.texts
        ]
        advised = review.review(decoder, given, least, listing == "all", parse, fix_confidence)
        results = []
        for text, advice in zip(self.texts, advised, strict=True):
            repairs, result = self.repairs(text), Result([], [], list(text.document.notes))
            for unit, own in zip(text.document.units, advice, strict=True):
                if (status := self.proposed[unit.tree].status) == Status.TOO_LARGE:
                    result.notes.append(self.skipped(unit, status))
                for one in own:
                    listed = [one, *(one.alternatives if listing != "best" else ())]
                    made = (repairs.repair(*x[:3], x.unproved, x.rule) for x in listed)
                    if finding := repairs.finding(unit, made):
                        is_made = one.confidence >= least
                        (result.findings if is_made else result.doubtful).append(finding)
            results.append(result._replace(notes=repairs.audible(result.notes)))
        return results


def _is_flat(checker: Checker) -> bool:
    return checker.language.data.front_end == "english_words"


CHECKER = EnglishChecker
