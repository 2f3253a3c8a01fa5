"""Tokenises a paragraph, and leaves code, addresses and markup out of reach.

A format hides its markup behind a mask: a text of the same length, in which markup that shows
nothing has become spaces, and anything else that no edit may touch has become `hidden`.
"""

import re
from collections.abc import Sequence

from tt_keras.frontends.english.tokens import OPAQUE, Token, tokenize

# In a mask, this stands for a character that belongs to its word but is not read, as in `it\'s`.
UNREAD = "\ue002"
# Letters that touch code belong to it. Those that touch a tag or a footnote's mark do not.
_HIDDEN = re.compile(
    r"(?<![^\W_])[^\W_]*+(?:[\ue000\ue001]++[^\W_]*+)+|[\ue000\ue001]+|\ue003\ue004*"
)
_TAG_OR_FOOTNOTE = re.compile(r"<[^<>]*>|\[\^[^\]]*\]")
_BRACKETED = r"\[(?:[^\[\]]|\[[^\[\]]{0,1000}\]){0,1000}\]"
_LITERAL = re.compile(
    r"""\\[`$] | (?:\{[\w:+-]+\})?(?<![^\\]`)(?<!^`)(`+)(?!`).{1,2000}?(?<!`)\1(?!`)
    | (?i:<(code|kbd|samp|var|tt|pre|math|del|s|q|a)\b[^<>]{0,2000}>.{0,2000}?</\2>)
    | \{[{%].{1,500}?[%}]\} | <!--.{0,2000}?--> | <[A-Za-z/!][^<>]{0,2000}>
    | \$\$.{1,2000}?\$\$ | \$(?!\s)[^$\r\n]{1,200}(?<!\s)\$(?!\d) | \\\(.{1,500}?\\\)
    | \\\[.{1,2000}?\\\] | \\begin\{([\w*]+)\}.{0,5000}?\\end\{\3\} | \{[^{}]{1,200}\}""",
    re.VERBOSE | re.DOTALL,
)
_LINK = re.compile(
    rf"""(?P<image>!)?(?P<text>{_BRACKETED})
    (?P<target>\((?:[^()]|\([^()]{{0,500}}\)){{0,2000}}\)|{_BRACKETED})?""",
    re.VERBOSE,
)
_SYMBOL = re.compile(r"&\#?\w+;|(?<!\w):[a-z_+-]+:(?!\w)")
_APOSTROPHE = re.compile(r"(?<=\w)(?:\\+'|&(?:apos|rsquo|\#0?39|\#8217|\#x27);)")
# A run without spaces, less the punctuation and the emphasis around it.
_RUN = re.compile(
    r"(?:[.~]{0,2}/|\.(?=\w)|--?(?=[a-z])|[@#\\])?[^\W_]"
    r"(?:[^\s\u2013\u2014\ue000\ue001\ue003\ue004]*[^\W_])?(?:\+\+|\(\))?"
)
_IS_CODE = re.compile(
    r"""^[./~@#\\-] | [_@\\=] | :/ | :: | \+\+ | \w\((?!s$) | ^[a-z]+[A-Z] | /.*/.*/
    | ^(?!(?:[A-Z]?[A-Za-z]\.)+[A-Z]$|e\.g$|i\.e$|[ap]\.m$).*[^\W_]\.[A-Za-z]""",
    re.VERBOSE,
)
_EMPHASIS = re.compile(r"(?<![\s*_~])[*_~]+|(?<![*_~])[*_~]++(?=\S)|\\(?=[\r\n])")
_ATTACHED = re.compile(r"(?i) (?=[.,;:!?)\]%](?: |$)|n't|'(?:s|m|re|ve|ll|d)\b)|(?<=[(\[$]) ")
_QUOTED = re.compile(r'" (.*?) "')


def hidden(text: str) -> str:
    """Masks a text as one `OPAQUE`."""
    return ("\ue000" + "\ue001" * len(text))[: len(text)]


def mark(text: str) -> str:
    """Masks a text as one `OPAQUE` that leaves the letters beside it free, as a tag does."""
    return "\ue003".ljust(len(text), "\ue004")


def blank(text: str) -> str:
    """Masks a text as white space, with its line ends."""
    return re.sub(r"[^\r\n]", " ", text)


def hide(pattern: re.Pattern[str], text: str) -> str:
    """Masks each match as `hidden`."""
    return pattern.sub(lambda match: hidden(match[0]), text)


def blank_out(pattern: re.Pattern[str], text: str) -> str:
    """Masks each match as `blank`."""
    return pattern.sub(lambda match: blank(match[0]), text)


def tokens_of(text: str, offset: int = 0) -> list[Token]:
    """Tokenises one paragraph of Markdown. Inline code, a path or the like becomes one `OPAQUE`."""
    text = _LINK.sub(_link, _LITERAL.sub(_literal, text))
    text = _APOSTROPHE.sub(lambda match: "'".rjust(len(match[0]), UNREAD), text)
    return tokens_of_mask(hide(_SYMBOL, text), offset)


def _literal(match: re.Match[str]) -> str:
    return blank(match[0]) if match[0].startswith("<!--") else _markup(match[0])


def _markup(text: str) -> str:
    return mark(text) if _TAG_OR_FOOTNOTE.fullmatch(text) else hidden(text)


def _link(match: re.Match[str]) -> str:
    # Where the text is also the link's label, an edit would break the link.
    is_prose = match["target"] not in (None, "[]") and not match["image"]
    if not is_prose or len(match["text"].split()) < 2 or "[" in match["text"][1:]:
        return _markup(match[0])
    return f" {match['text'][1:-1]} {' ' * len(match['target'])}"


def tokens_of_mask(mask: str, offset: int = 0) -> list[Token]:
    """Tokenises one paragraph whose markup is masked."""
    mask = _RUN.sub(lambda run: hidden(run[0]) if _IS_CODE.search(run[0][:200]) else run[0], mask)
    places = [offset + place for place, character in enumerate(mask) if character != UNREAD]
    plain, tokens, done = blank_out(_EMPHASIS, mask.replace(UNREAD, "")), [], 0
    for match in _HIDDEN.finditer(plain):
        tokens += [*tokenize(plain[done : match.start()], done), Token(OPAQUE, *match.span())]
        done = match.end()
    tokens += tokenize(plain[done:], done)
    return [
        Token(
            text, places[start] - _unread_before(mask, places[start] - offset), places[end - 1] + 1
        )
        for text, start, end in tokens
    ]


def _unread_before(mask: str, place: int) -> int:
    before = mask[max(0, place - 10) : place]
    return len(before) - len(before.rstrip(UNREAD))


def words(text: str) -> list[str]:
    """Returns only the texts of a paragraph's tokens."""
    return [token.text for token in tokens_of(text)]


def text_of(tokens: Sequence[str]) -> str:
    """Writes tokens as people would, with a piece of inline code for each `OPAQUE`."""
    text = _ATTACHED.sub("", _QUOTED.sub(r'"\1"', " ".join(tokens)))
    return text.replace(OPAQUE, "`foo`").replace("can not ", "cannot ")
