"""English without its parser."""

from tt_keras.frontends.english.front_end import English


class EnglishWords(English):
    """Each sentence's words stand under one node."""

    is_flat = True


FRONT_END = EnglishWords
