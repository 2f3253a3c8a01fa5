import json
import shutil
import subprocess

import pytest
from helpers import scripted, tree
from hypothesis import given, settings
from hypothesis import strategies as st

from tt_keras import InputError, TreeDecoder
from tt_keras.frontends.base import Rejected
from tt_keras.frontends.clang import document, vocabulary
from tt_keras.system.build import Build
from tt_keras.text.edits import apply_edits
from tt_keras.tools import correct

VOCABULARY = vocabulary.build()
PRELUDE = """\
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define NOTHING ((void *)0)
#define CALL(f) f
struct point { int x; };
int show(const char *, ...);
"""
EXPRESSIONS = st.recursive(
    st.sampled_from(["n", "0x1F", "1.5e3", "'\\''", "p->x", "sizeof(struct point)", "!NOTHING"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                "{} - -({})",
                "{} <= {}",
                "MAX({}, {})",
                "(long){} + {}",
                "n ? {} : {}",
                'CALL(show)("é(", {}, {})',
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=4,
)
STATEMENTS = st.recursive(
    st.builds(
        str.format,
        st.sampled_from(["n += {};", "return {};", "{{ int a = {}, b[2]; }}", "{}; ;"]),
        EXPRESSIONS,
    ),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                "if (n) {{ {} }} else {}",
                "for (int i = 0; i < n; i++) {} /* c */ {}",
                "do {{ {} }} while (n--); while (n) {}",
                "switch (n) {{ case 1: {} break; default: {} }}",
                "{{\n#ifdef ABSENT\n{}\n#else\n{}\n#endif\n}}",
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=4,
)


def read(text, name="a.c", build=None):
    return document.read(text, str(name), build)


def test_the_vocabulary_has_the_papers_403_tokens():
    assert list(map(len, map(set, (vocabulary.KINDS, vocabulary.TYPES, vocabulary.SLOTS)))) == [
        60,
        23,
        64,
    ]
    assert len(VOCABULARY) == 403 + len(["padding", "end", "<pieces>", "<parent>"])


def test_names_and_strings_are_slots_and_literals_are_spelled():
    (unit,) = read(PRELUDE + 'void f(int n) { if (n <= 10) show("%d", n); }').units
    assert unit.tree == tree(
        r"(FUNCTION_DECL void VAR0 \( (PARM_DECL int VAR1) \) (COMPOUND_STMT (IF_STMT "
        "(BINARY_OPERATOR VAR1 (OPERATOR < =) (INTEGER_LITERAL 1 0)) "
        "(EXPR_STMT (CALL_EXPR VAR2 VAR3 VAR1)))))"
    )


@settings(max_examples=40)
@given(STATEMENTS)
def test_a_printed_function_has_its_tokens_and_reads_as_the_same_tree(body):
    text = f"int f(int n, struct point *p) {{ {body} }}"
    (unit,) = read(PRELUDE + text).units
    printed = unit.source(unit.tree)
    assert "".join(printed.split()) == "".join(text.replace("/* c */", "").split())
    assert read(PRELUDE + printed).units[0].tree == unit.tree == VOCABULARY.split(unit.tree)


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_gcc_compiles_printed_cpp():
    head = "#include <stddef.h>\nnamespace n { struct A { A(int); size_t x; };\n"
    text = """A::A(int v) : x(v) { int *p = new int[3]; delete [] p; }
        int g(A a) { try { return static_cast<int>(a.x) >> 1; } catch (...) { throw; } }"""
    units = read(head + text + "}", "a.cpp").units
    assert [unit.name for unit in units] == ["A", "g"]
    printed = head + "\n".join(unit.source(unit.tree) for unit in units) + "}"
    compiled = subprocess.run(["g++", "-fsyntax-only", "-xc++", "-"], input=printed.encode())
    assert compiled.returncode == 0


def test_a_repair_is_spliced_in_and_must_compile():
    text = "\ufeff// é\r\nvoid free(void *);\r\nvoid f(int *p)\r\n{\r\n\t*p = 1; /* set */\r\n}\r\n"
    (unit,) = read(text).units

    def patched(statement):
        return apply_edits(text, unit.patch(tree(f"{str(unit.tree)[:-2]} {statement}))")).edits)

    freed = patched("(EXPR_STMT (CALL_EXPR (IDENTIFIER f r e e) VAR1))")
    assert freed == text.replace("*/\r\n", "*/\r\n\tfree(p);\r\n")
    assert "\tint tmp;\r\n" in patched("(DECL_STMT (VAR_DECL int VAR9))")
    for wrong in ["(EXPR_STMT VAR9)", "(IF_STMT VAR1)", "(EXPR_STMT (OPERATOR / /))", "(KEYWORD)"]:
        with pytest.raises(Rejected):
            patched(wrong)


def test_a_function_with_an_error_or_too_many_names_is_named_and_its_neighbour_read():
    crowded = "".join(f"int v{n};" for n in range(64))
    found = read(f"void a() {{ x = 1; }}\nvoid b() {{ {crowded} }}\nvoid c() {{}}\n")
    assert [unit.name for unit in found.units] == ["c"]
    assert [note.message for note in found.notes] == [
        "skipped a: line 1: use of undeclared identifier 'x'",
        "skipped b: 65 names and strings, past the limit of 64",
    ]


def test_a_directive_keeps_its_spacing():
    lines = ["#define SQ(x) (x) * \\\n x", "#define TWO (2)", "#if /* one\n */ 1", "#endif"]
    (unit,) = read("int f() {\n" + "\n".join(lines) + "\nreturn SQ(TWO); }").units
    printed = unit.source(unit.tree)
    assert all(line.replace("\\\n", "") in printed for line in lines)
    assert read(printed).units[0].tree == unit.tree


def test_a_cpp_header_and_nesting_that_would_crash_clang():
    text = "class A { friend int g(A) { return 1; } int f() { return 2; } };"
    assert [unit.name for unit in read(text, "a.h").units] == ["g", "f"]
    (note,) = read(f"int f(int a) {{ return {'!' * 5000}a; }}").notes
    assert note.message == "nested past the limit of 1,000 levels"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "my headers").mkdir()
    (tmp_path / "my headers/count.h").write_text("typedef WIDTH count;\n")
    (tmp_path / "a.c").write_text('\n#include "count.h"\ncount f(void) { return (WIDTH)1; }\n')
    return tmp_path


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "cc -I 'my headers' -DWIDTH=long -xHost -fplugin=x.so -MD -MF a.d a.c"},
        {"arguments": ["cc", "-isystem", "my headers", "-D", "WIDTH=long", "-std=c99", "a.c"]},
    ],
)
def test_compile_commands_give_paths_and_defines_and_nothing_else(project, entry):
    listed = [{"directory": str(project), "file": "a.c", **entry}]
    (project / "compile_commands.json").write_text(json.dumps(listed), encoding="utf-8-sig")
    found = read((project / "a.c").read_text(), project / "a.c", Build(compile_commands=project))
    assert ([unit.name for unit in found.units], found.notes) == (["f"], [])
    assert not (project / "a.d").exists()
    (project / "compile_commands.json").write_text('[{"file": "a.c"}]')
    with pytest.raises(InputError, match="entry 1 needs a directory"):
        read("", project / "a.c", Build(compile_commands=project))


def test_tt_correct_names_a_missing_header_and_takes_paths_and_defines(
    project, command, monkeypatch
):
    load, decoder = TreeDecoder.load, scripted()
    decoder.config = decoder.config.updated({"data": {"front_end": "clang"}})
    monkeypatch.setattr(
        TreeDecoder, "load", lambda name, *rest: load(name, *rest) if name == "c" else decoder
    )
    flags = "--model=own", project / "a.c"
    missing = command(correct, *flags)
    assert (missing.status, "a.c:2: cannot find the header 'count.h'" in missing.err) == (2, True)
    found = command(correct, *flags, f"--include={project}/my headers", "--define=WIDTH=long")
    assert (found.status, "cannot" in found.err, "WIDTH" in found.err) == (0, False, False)
    assert "reads no headers" in command(correct, "--define=A", project / "a.c").err
