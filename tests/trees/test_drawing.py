from xml.etree import ElementTree

from helpers import ODD_LABELS, chain, tree, trees
from hypothesis import given

SVG = "{http://www.w3.org/2000/svg}"


def labels(root):
    return [text.text for text in ElementTree.fromstring(root._repr_svg_()).iter(f"{SVG}text")]


def test_labels_stay_text():
    assert labels(tree("(S <script> a&b)")) == ["S", "<script>", "a&b"]


@given(trees(ODD_LABELS))
def test_any_tree_is_valid_xml_whose_boxes_do_not_overlap(root):
    boxes = ElementTree.fromstring(root._repr_svg_()).iter(f"{SVG}rect")
    rows = {}
    for box in boxes:
        assert int(box.get("x")) >= rows.get(box.get("y"), 0)
        rows[box.get("y")] = int(box.get("x")) + int(box.get("width"))
    assert len(rows) == root.depth


def test_a_huge_tree_is_cut_short():
    assert labels(chain(5000))[299:] == ["S", "… 4,701 more"]
