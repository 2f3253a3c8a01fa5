"""The checker of English."""

import functools
import hashlib
from collections.abc import Callable, Sequence

from tt_keras.checkers.english import edit_filter, rules
from tt_keras.checkers.english.judging import judge
from tt_keras.checkers.english.judging.scorer import JudgeScorer
from tt_keras.checkers.english.review import EnglishReview
from tt_keras.checkers.english.voting import VotingScorer
from tt_keras.checkers.interface import Checker, Request, Review, Text
from tt_keras.config import DecodingConfig
from tt_keras.frontends.base import Document
from tt_keras.frontends.interface import Reader
from tt_keras.system.build import Build


class EnglishChecker(Checker):
    """A model with a judge gives a finding for each edit, and any other one for each sentence."""

    rules = tuple(rules.RULES.values())

    def reader(self, build: Build | None = None, tokenized: bool = False) -> Reader:
        """Sentences in other languages are left out."""
        read: Callable[..., Document] = super().reader(build, tokenized)
        return functools.partial(read, skips=edit_filter.is_foreign)

    def review(self, texts: Sequence[Text], request: Request) -> Review:
        scorer = JudgeScorer if request.decoder.config.decoding.judge else VotingScorer
        return EnglishReview(self, texts, request, scorer(request))

    def digest(self, settings: DecodingConfig) -> str:
        return settings.judge and hashlib.sha256(judge.read_bytes(settings.judge)).hexdigest()


CHECKER = EnglishChecker
