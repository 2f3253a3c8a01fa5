"""Repairs are written as a second version of a function, and must come out as that text."""

import pytest
from helpers import tree
from hypothesis import given
from hypothesis import strategies as st

from tt_keras import Tree, Vocabulary
from tt_keras.checkers import registry
from tt_keras.frontends.base import Rejected
from tt_keras.frontends.c import document, syntax
from tt_keras.frontends.c.layout import tokens_of
from tt_keras.text.edits import apply_edits

NAMES = "free malloc NULL puts printLine printIntLine strcpy strncpy exit mystery size_t"
VOCABULARY = Vocabulary(NAMES.split(), [])


def patch(old, new, filename="a.c"):
    function = document.read(old, VOCABULARY, filename).units[-1]
    wanted = document.read(new, VOCABULARY, "a.cpp" if "delete" in new else filename).units[-1]
    return registry.lookup("c").patch(function, function._slots.abstract_target(wanted.raw))


def repair(old, new, filename="a.c"):
    return apply_edits(old, patch(old, new, filename).edits)


def body(text):
    return f"void f(char *p, int n)\n{{\n{text}\n}}\n"


REPAIRS = {
    "append": ("    puts(p); // say it", "    puts(p); // say it\n    free(p);"),
    "prepend": ("\tputs(p);", "\tp[n] = 0;\n\tputs(p);"),
    "insert above a comment": (
        "  n++;\n  /* last */\n  puts(p);",
        "  n++;\n  p[n] = '\\0';\n  /* last */\n  puts(p);",
    ),
    "delete": ("    free(p);\n    n = 0;\n\n    puts( p );", "    free(p);\n\n    puts( p );"),
    "delete last": ("    puts(p);\n    /* again */\n    free(p);", "    puts(p);\n    /* again */"),
    "argument": ("    strcpy( p,  p+1 /* tail */ );", "    strncpy( p,  p+1 /* tail */ , n - 1);"),
    "number": ("    p = malloc(10*n);", "    p = malloc(0x20*n);"),
    "wrap, brace on its own line": (
        "    n++;\n    strcpy(p,\n           p + 1);  // odd",
        "    n++;\n    if (p != NULL)\n    {\n"
        "        strcpy(p,\n               p + 1);  // odd\n    }",
    ),
    "wrap, brace on the same line": (
        "  while (n) {\n    puts(p);\n  }",
        "  while (n) {\n    if (p) {\n      puts(p);\n    } else {\n      exit(1);\n    }\n  }",
    ),
    "unwrap": ("    if (n) {\n        puts(p);\n    }", "    puts(p);"),
    "swap": ("    free(p);\n    puts(p);", "    puts(p);\n    free(p);"),
    "empty block": ("    if (n) {\n    }", "    if (n) {\n        free(p);\n    }"),
    "one-line block": ("    if (n) { puts(p); }", "    if (n) { puts(p); free(p); }"),
    "case": (
        "    switch (n) {\n    case 1:\n        puts(p);\n    default:\n        n++;\n    }",
        "    switch (n) {\n    case 1:\n        puts(p);\n        break;\n"
        "    default:\n        n++;\n    }",
    ),
    "loop": (
        "    puts(p);",
        "    for (n = 0; n < 3; n++)\n    {\n        p[n] = 0;\n    }\n    puts(p);",
    ),
    "inside #if": (
        "#ifdef A\n    puts(p);\n#else\n    n++;\n#endif",
        "#ifdef A\n    puts(p);\n    free(p);\n#else\n    n++;\n#endif",
    ),
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", REPAIRS)
def test_a_repair_takes_the_files_style(name, line_end):
    old, new = (("// é𝔸\n" + body(text)).replace("\n", line_end) for text in REPAIRS[name])
    assert repair(old, new) == new


def test_offsets_count_characters():
    old = "/* é𝔸 */ void f(int *p) { p[10] = 0; }"
    (edit,) = patch(old, old.replace("10", "9")).edits
    assert (old[edit.start : edit.end], edit.replacement) == ("10", "9")


def test_a_new_variable_gets_an_unused_name():
    old = "int tmp;\n" + body("    puts(p);")
    assert "size_t tmp1 = n;\n" in repair(old, body("    size_t count = n;\n    puts(p);"))


def test_juliets_helpers_give_way_unless_the_file_has_them():
    old, new = body("    n++;"), body('    n++;\n    printLine("x");\n    printIntLine(n);')
    assert repair(old, new) == body('    n++;\n    puts("x");\n    printf("%d\\n", n);')
    assert 'printLine("x")' in repair("void printLine(char *);\n" + old, new)


def test_a_needed_include_is_reported():
    old, new = body("    n++;"), body("    n++;\n    free(p);")
    assert [note.message for note in patch(old, new).notes] == [
        "the repair of f uses free, which needs #include <stdlib.h>"
    ]
    assert not patch("#include <cstdlib>\n" + old, new, "a.cpp").notes


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("n++;", "mystery(n);", "neither in the file nor in the standard library"),
        ("n++;", "other(n);", "stands for nothing"),
        ("n++;", "n++; delete p;", "neither in the file"),
        ("int i = 0; n = i;", "if (n) { int i = 0; } n = i;", "'i' is not declared"),
        ("int i = 0;", "int i = 0; int i = 1;", "declared twice"),
        ("n++;", "break;", "out of place"),
        ("n++;", "return n;", "does not fit"),
        ("n = 1;", "n = (1);", "nothing but brackets"),
        ("#if A\nn++;\n#endif", "n++;", "directive"),
    ],
)
def test_a_repair_that_would_not_compile_is_rejected(old, new, reason):
    with pytest.raises(Rejected, match=reason):
        patch(body(old), body(new))


@pytest.mark.parametrize(
    "mark", ["/* FALLTHROUGH */", "// falls through", "/* no break */", "FALL_THRU;"]
)
def test_no_break_is_added_where_a_fallthrough_is_marked(mark):
    text = "switch (n) {\ncase 1:\n  puts(p);\n  %s\ncase 2:\n  free(p);\n%sdefault:\n  n++;\n}"
    old = body(text % (mark, ""))
    with pytest.raises(Rejected, match="falls through"):
        patch(old, body(text % (mark + "\n  break;", "")))
    new = body(text % (mark, "  break;\n"))
    assert repair(old, new) == new


@pytest.mark.parametrize(
    ("declaration", "old", "new", "reason"),
    [
        ("", "n", "sizeof(p)", "the pointer 'p'"),
        ("char *b = p;", "n", "sizeof((char *)b) - 1", "the pointer 'b'"),
        ("int b[4];", "sizeof(b)", "sizeof(*b)", "one element of the array 'b'"),
        ("const struct s b;", "sizeof(b)", "sizeof(*b)", "the struct 'b' for a pointer"),
        ("struct s a, *b;", "sizeof(b)", "sizeof(*b)", ""),
        ("char *b[4];", "n", "sizeof(b)", ""),
        ("int b[4];", "n", "n * sizeof(*b)", ""),
        ("", "sizeof(p)", "sizeof(*p)", ""),
    ],
)
def test_a_new_sizeof_must_fit_the_declaration(declaration, old, new, reason):
    old, new = (body(f"{declaration} strncpy(p, p, {size});") for size in (old, new))
    if reason:
        with pytest.raises(Rejected, match=reason):
            patch(old, new)
    else:
        assert repair(old, new) == new


@pytest.mark.parametrize(
    ("declaration", "is_object"),
    [
        ("std::string s%s;", True),
        ("std::vector<size_t> s%s;", True),
        ("struct point s%s;", True),
        ("point s%s; s.x++;", True),
        ("std::size_t s%s;", False),
        ("struct point *s%s;", False),
        ("handle s%s; s->x++;", False),
    ],
)
def test_no_object_is_set_to_zero(declaration, is_object):
    old, new = (body(declaration % value) for value in ("", " = 0"))
    if is_object:
        with pytest.raises(Rejected, match="the object 's'"):
            patch(old, new, "a.cc")
    else:
        assert repair(old, new, "a.cc") == new


def test_a_changed_signature_and_a_syntax_error_are_rejected():
    with pytest.raises(Rejected, match="signature"):
        patch("void f(int n) { n++; }", "void f(long n) { n--; }")
    (function,) = document.read("void f(int n) { n++; }", VOCABULARY).units
    for statement in ["(stmt VAR0 +)", "(if VAR0)", "(stmt VAR0 }) "]:
        with pytest.raises(Rejected):
            function.patch(
                Tree("function", [*function.tree.children[:-1], tree(f"(block {statement})")])
            )


def test_a_wrapper_may_not_capture_an_else():
    (function,) = document.read(body("if (n) n++; else n--;"), VOCABULARY).units
    *header, (old,) = (*function.tree.children[:-1], function.tree.children[-1].children)
    condition, then, otherwise = old.children
    wrapped = Tree("if", [condition, Tree("if", ["VAR0", then]), otherwise])
    with pytest.raises(Rejected, match="dangling else"):
        function.patch(Tree("function", [*header, Tree("block", [wrapped])]))


def test_a_prototypes_parameter_and_a_disabled_include_count_for_nothing():
    start = "// #include <stdlib.h>\nint g(int mystery);\n"
    assert patch(start + body("n++;"), body("free(p);")).notes
    with pytest.raises(Rejected, match="'mystery' is neither"):
        patch(start + body("n++;"), body("n = mystery;"))


GAPS = st.sampled_from([" ", " ", "\n", "\r\n  ", " /* c */ ", " // c\n\t", "\n\n    "])
SIMPLE = st.sampled_from(
    [
        "n ++ ;",
        "free ( p ) ;",
        "p [ n ] = 'x' ;",
        "n = - n * 2 ;",
        "strncpy ( p , p , n ) ;",
        "return ;",
    ]
)
STATEMENTS = st.recursive(
    SIMPLE,
    lambda inner: st.one_of(
        st.lists(inner, max_size=3).map(lambda body: " ".join(["{", *body, "}"])),
        st.builds("if ( n ) {{ {} }} else {}".format, inner, inner),
        st.builds("while ( p != NULL ) {}".format, inner),
        st.builds("do {} while ( n ) ;".format, inner),
    ),
    max_leaves=6,
)
BODIES = st.lists(STATEMENTS, max_size=3).map(" ".join)


@given(BODIES, BODIES, st.data())
def test_any_repair_reads_back_as_its_tokens_and_spares_the_rest(old, new, data):
    spaced = "".join(data.draw(GAPS) + token for token in f"{old} }}".split())
    before, after = "/* é */ void f(char *p, int n) {", "\nint g;"
    try:
        result = repair(before + spaced + after, body(new))
    except Rejected as reason:
        assert "nothing but brackets" in str(reason)
        return
    assert result.startswith(before)
    assert result.endswith(after)
    (function,) = document.read(result, VOCABULARY, "a.c").units
    assert list(tokens_of(function.raw.children[-1])) == f"{{ {new} }}".split()


@given(BODIES)
def test_c_and_cpp_give_one_tree(text):
    (c,), (cpp,) = (
        syntax.definitions(syntax.parse(body(f"n++; {text}").encode(), cpp))
        for cpp in (False, True)
    )
    assert syntax.function_tree(c) == syntax.function_tree(cpp)
