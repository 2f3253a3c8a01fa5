"""Draws the README's picture: the `c` preset's repair of a function, as trees.

Usage: python docs/generators/picture.py > docs/repair.svg
"""

import html
from xml.etree import ElementTree

from tt_keras import Corrector, Tree
from tt_keras.text.edits import apply_edits
from tt_keras.trees import drawing

_FUNCTION = "void show(char *note) { printf(note); }"
_MARGIN, _ARROW, _HEADING = 16, 36, 62


def picture() -> str:
    """Returns an SVG file with the model's input beside its output."""
    corrector = Corrector.load("c")
    (source,) = corrector.trees(_FUNCTION)
    (decoded,) = corrector.decoder.decode([source])
    (finding,) = corrector.correct(_FUNCTION).findings
    answer = decoded.hypotheses[0]
    generated = {place for place, origin in enumerate(answer.origins) if origin < 0}
    repaired = apply_edits(_FUNCTION, finding.repair.edits)

    before, left, _ = _panel("The model reads a tree.", _FUNCTION, source, set())
    title = "It copies what is right, and writes what is green."
    after, right, height = _panel(title, repaired, answer.tree, generated)
    second = _MARGIN + left + _ARROW
    size = f"{second + right + _MARGIN} {height + _MARGIN}"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size}" fill="#1f2328" '
        f'width="{second + right + _MARGIN}" font-family="sans-serif" font-size="14">\n'
        '<rect width="100%" height="100%" rx="6" fill="#fff"/>\n'
        f'<g transform="translate({_MARGIN})">{before}</g>\n'
        f'<text x="{second - _ARROW}" y="{height // 2}" font-size="28">&#8594;</text>\n'
        f'<g transform="translate({second})">{after}</g>\n</svg>'
    )


def _panel(title: str, code: str, tree: Tree, marked: set[int]) -> tuple[str, int, int]:
    """Returns a tree below its title and its code, with the width and the height of it all."""
    drawn = drawing.to_svg(tree, marked, "#aceebb")
    width, height = (int(ElementTree.fromstring(drawn).attrib[x]) for x in ("width", "height"))
    panel = (
        f'<text y="24" font-weight="bold">{title}</text>'
        f'<text y="46" font-family="monospace" font-size="12">{html.escape(code)}</text>'
        f'<g transform="translate(0 {_HEADING})">{drawn}</g>'
    )
    return panel, width, height + _HEADING


if __name__ == "__main__":
    print(picture())
