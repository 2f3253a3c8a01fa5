import pytest

from tt_keras import Vocabulary
from tt_keras.frontends.c import document, syntax
from tt_keras.frontends.c.parsing import giants

BODY = "    if (é) { a = a + 1000; }\n" * 21_000
ONE_LINERS = "int get(int a) { return a; }\n" * 21_000
SMALL = "int g(int a)\n{\n    return a;\n}\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("brace", [" {", "\n{"])
def test_the_parser_is_spared_a_giant_body_and_its_neighbours_keep_their_lines(
    brace, line_end, monkeypatch
):
    text = f"int e() {{ return 0; }}\nint f(int a){brace}\n{BODY}}}\n{SMALL}"
    parsed, parse = [], syntax.parse
    monkeypatch.setattr(syntax, "parse", lambda data, cpp: parsed.append(data) or parse(data, cpp))

    found = document.read(text.replace("\n", line_end), Vocabulary([], []), "a.c", 1000)

    assert [data.count(b";") for data in parsed] == [2]
    last = text.count("\n") - 3
    assert [(unit.name, unit.line) for unit in found.units] == [("e", 1), ("g", last)]
    assert [(x.line, x.message) for x in found.notes] == [
        (2, "skipped f: past the limit of 1,000 nodes")
    ]


@pytest.mark.parametrize(
    "text",
    [
        ONE_LINERS + SMALL,
        f"namespace n {{\n{ONE_LINERS}}}\n",
        f'extern "C" {{\n{ONE_LINERS}{SMALL}}}\n',
        f"int f(int a) {{\n#if A\n{BODY}#endif\n}}\n",
        "int table[] = {\n" + "    1000, 2000, 3000, 4000,\n" * 21_000 + "};\n",
    ],
    ids=["short functions", "namespace", "linkage", "conditional", "table"],
)
def test_nothing_else_is_taken_for_a_giant(text):
    assert not list(giants.bodies(text.encode()))
