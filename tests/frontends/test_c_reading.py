from helpers import tree

from tt_keras import Vocabulary
from tt_keras.frontends.c import document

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


def test_a_definition_that_reads_as_a_loose_block_is_reported():
    found = read("char *old(a, b)\nchar *a;\nint b;\n{\n  return a + b;\n}\nint c(void) { }\n")
    assert found.units[-1].name == "c"
    assert len(found.units) + len(found.notes) == 2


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


def test_a_function_split_by_a_directive_is_named_once():
    split = "int a(int n) {\n#ifdef A\n  if (n) {\n#else\n  if (!n) {\n#endif\n"
    split += "    n++;\n  }\n  return n;\n}\n"
    found = read(split + "int b(void) { }\n")
    assert [unit.name for unit in found.units] == ["b"]
    assert [note.message.split(":")[0] for note in found.notes] == ["skipped a"]


def test_a_header_with_the_usual_guard_is_no_error():
    guarded = (
        '#ifdef __cplusplus\nextern "C" {\n#endif\nint f(int);\n#ifdef __cplusplus\n}\n#endif\n'
    )
    assert read(guarded, "a.h") == ([], [])
