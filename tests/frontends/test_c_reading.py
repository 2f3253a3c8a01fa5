import shutil

import pytest
from helpers import tree

from tt_keras import Vocabulary
from tt_keras.frontends.c import document
from tt_keras.research.benchmarks import parsing

VOCABULARY = Vocabulary(["printf"], [])


def read(text, filename="a.c"):
    return document.read(text, VOCABULARY, filename)


def test_names_become_slots_and_literals_are_spelled():
    source = "static int f(int n) { /* note */ printf(\"n=%d\", f(n) + other(12, 'a')); }"
    assert read(source).units[0].tree == tree(
        """(function SELF int (signature (parameter_declaration int VAR0))
           (block (stmt (call printf (string STR0 4 %d)
             (binary_expression (call SELF VAR0) + (call NAME0 (number 1 2) (char a)))))))"""
    )


def test_a_function_that_cannot_be_parsed_is_named_and_its_neighbours_are_read():
    found = read("int a(void) { return 1; }\nint b(void) {\n  return 1 +* ;\n}\nint c(void) { }\n")
    assert [(unit.name, unit.line) for unit in found.units] == [("a", 1), ("c", 5)]
    assert found.notes == [(2, "skipped", "skipped b: cannot parse line 3")]


def test_an_old_style_definition_keeps_its_type_and_parameters():
    found = read("char *old(a, b)\nchar *a;\nint b;\n{\n  return a + b;\n}\nint c(void) { }\n")
    assert ([unit.name for unit in found.units], found.notes) == (["old", "c"], [])
    assert found.units[0].raw.children[1:3] == (tree("char"), tree("(pointer (signature a b))"))
    assert found.units[0].variables == {"a", "b"}


def test_a_function_without_a_type_is_read():
    found = read("/* Starts. */\nmain(n)\nint n;\n{\n  return n;\n}\n\nTEST(a, b)\n{\n}\n")
    assert ([(u.name, u.line) for u in found.units], found.notes) == (
        [("main", 2), ("TEST", 8)],
        [],
    )
    assert found.units[0].raw.children[1] == tree("(signature n)")


def test_a_block_without_a_signature_is_reported():
    found = read("int a(void) { }\n\nBEGIN {\n  g(1 +* );\n}\n")
    assert [note[:2] for note in found.notes] == [(3, "skipped")]


def test_a_string_may_continue_over_a_windows_line_end():
    found = read('void f(void)\r\n{\r\n  puts("a\\\r\n b");\r\n}\r\n')
    assert found.units[0].raw.children[-1].leaves() == ["puts", '"a\\\r\n b"']


def test_a_recovered_function_keeps_its_variables_to_itself():
    (unit,) = read("int shared;\nint f(va_list ap) { int own = *va_arg(ap, int *); }").units
    assert {"shared", "own"} & unit.file.names == {"shared"}


def test_prose_is_unparsable_but_an_empty_file_is_not():
    assert [note[:2] for note in read("\nHello, this is no code!").notes] == [(2, "unparsable")]
    assert read("") == read("#pragma once\nint f(void);\n") == ([], [])


def test_a_header_is_read_as_the_language_it_holds():
    cpp = "namespace n {\nclass A {\n  int get() const { return x; }\n};\n}\n"
    assert [unit.name for unit in read(cpp, "a.h").units] == ["get"]
    assert [unit.name for unit in read("int f(int new) { return new; }", "a.h").units] == ["f"]


def test_deep_nesting_needs_no_recursion():
    (function,) = read("int f(void) { return " + "(" * 5000 + "1" + ")" * 5000 + "; }").units
    assert function.tree.depth > 5000


def test_a_misread_function_does_not_hide_those_after_it():
    found = read(
        "#define END }\nint a(void) {\n  return 1;\nEND\n"
        "int b(void) { return 2; }\nint c(void) { }\n"
    )
    assert [unit.name for unit in found.units] == ["b", "c"]
    assert [note.message.split(":")[0] for note in found.notes] == ["skipped a"]
    found = read("BEGIN_THINGS\nnamespace n {\n  int a() { return 1; }\n}\n", "a.cpp")
    assert ([unit.name for unit in found.units], found.notes) == (["a"], [])


def test_a_function_split_by_a_directive_is_read_once():
    split = "int a(int n) {\n#ifdef A\n  if (n) {\n#else\n  if (!n) {\n#endif\n"
    split += "    n++;\n  }\n  return n;\n}\n"
    found = read(split + "int b(void) { }\n")
    assert ([unit.name for unit in found.units], found.notes) == (["a", "b"], [])
    found = read(split.replace("n++", "n +* ") + "int b(void) { }\n")
    assert [unit.name for unit in found.units] == ["b"]
    assert [note.message for note in found.notes] == ["skipped a: cannot parse line 7"]


def test_a_header_with_the_usual_guard_is_no_error():
    guarded = (
        '#ifdef __cplusplus\nextern "C" {\n#endif\nint f(int);\n#ifdef __cplusplus\n}\n#endif\n'
    )
    assert read(guarded, "a.h") == ([], [])


def test_an_unclosed_function_does_not_take_a_troubled_neighbour_with_it():
    found = read(
        "int a(int n)\n{\n  if (n) {\n    n++;\n}\n\nint b(void)\n{\n  return CMP(1, <);\n}\n"
    )
    assert [unit.name for unit in found.units] == ["b"]
    assert [note.message.split(":")[0] for note in found.notes] == ["skipped a"]


def test_an_attribute_at_file_level_hides_no_function():
    found = read(
        "static ALIGNED(16) char pool[64];\n\nvoid echo(const char *s)\n{\n  printf(s);\n}\n\n"
        "static void PRINTF_LIKE(1, 2) trace(const char *format, ...)\n{\n}\n"
    )
    assert [(unit.name, unit.line) for unit in found.units] == [("echo", 3), ("trace", 8)]
    assert found.notes == []


@pytest.mark.skipif(not shutil.which("ctags-universal"), reason="needs Universal Ctags")
def test_the_benchmark_counts_each_projects_definitions(tmp_path):
    (tmp_path / "tiny").mkdir()
    (tmp_path / "tiny" / "a.c").write_text("int a(void) { }\nint b(void) { 1 +* ; }\n")
    assert list(parsing.table(tmp_path))[2] == "| tiny | 2 | 1 | 50.00% | 0 |"
