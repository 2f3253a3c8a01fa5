"""A repair fails as its project does."""

import pytest
from warned import mend

from tt_keras.tools import correct

FLAWED = (
    "{} f(void)\n{{\n{}    char *p = malloc(4);\n    *p = 0; /* !null p */\n    free(p);\n{}}}\n"
)
VOID, STATUS = FLAWED.format("void", "", ""), FLAWED.format("int", "", "    return 0;\n")
DIE = "void die(const char *why)\n{\n    puts(why);\n    exit(2);\n}\n"


def neighbour(name, action, kind="void"):
    body = f"    char *q = malloc(4);\n    if (!q)\n        {action}\n    use(q);\n"
    return f"{kind} {name}(void)\n{{\n{body}}}\n"


def repair(folder, source, **others):
    """Returns the new test's action, and whether it is a fix."""
    text, [result] = mend(folder, source, others={f"{x}.c": text for x, text in others.items()})
    action = text.partition("char *p = malloc(4);")[2].partition("*p = 0;")[0].partition(")")[2]
    return " ".join(action.strip("{} \n").split()), result.is_repaired and not result.unproved


def test_it_ends_the_program_as_the_file_does(tmp_path):
    source = DIE + neighbour("g", 'die("out of memory");') + VOID
    assert repair(tmp_path, source) == ('die("out of memory");', True)


def test_a_message_about_something_else_gets_plain_words(tmp_path):
    action = '{ fprintf(stderr, "%s\\n", "g() lost its queue"); exit(0); }'
    assert repair(tmp_path, neighbour("g", action) + VOID) == (
        'fprintf(stderr, "out of memory\\n"); exit(1);',
        True,
    )


def test_a_precedent_that_is_contradicted_gives_a_suggestion(tmp_path):
    source = neighbour("g", "abort();") + neighbour("h", "return -1;", "int") + VOID
    assert repair(tmp_path, source) == ("abort();", False)


def test_one_precedent_in_another_file_is_not_enough(tmp_path):
    assert repair(tmp_path, VOID, one=neighbour("g", "abort();")) == ("abort();", False)
    assert repair(tmp_path, VOID, two=neighbour("h", "abort();")) == ("abort();", True)


@pytest.mark.parametrize(
    ("use", "is_fix"),
    [
        ("if (f() < 0) abort();", True),
        ("int status = f(); if (status) abort();", True),
        ("CHECK(f() == -1);", True),
        ("f();", False),
        ("if (f() > 0) abort();", False),
    ],
)
def test_a_new_error_value_is_a_fix_only_if_the_callers_test_for_it(use, is_fix, tmp_path):
    caller = f"#define CHECK(x) if (x) abort()\nvoid g(void)\n{{\n    {use}\n}}\n"
    assert repair(tmp_path, STATUS, caller=caller) == ("return -1;", is_fix)


def test_the_code_of_another_error_is_no_fix(tmp_path):
    source = FLAWED.format(
        "int", "    if (rand())\n        return NO_SUCH_USER;\n", "    return 0;\n"
    )
    assert not repair(tmp_path, "#define NO_SUCH_USER -3\n" + source)[1]


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.c").write_text("#include <stdlib.h>\nvoid give_up(void);\n" + VOID)
    (tmp_path / "log").write_text("a.c:6:8: warning: Null pointer dereference: p [nullPointer]\n")
    return tmp_path


def test_the_summary_names_the_setting_that_makes_a_suggestion_a_fix(project, command):
    outcome = command(correct, "--warnings=log")
    assert not outcome.text and 'on_failure = { malloc = "..." } would turn 1 ' in outcome.err
    (project / "tt-correct.toml").write_text('on_failure = { malloc = "give_up()" }')
    outcome = command(correct, "--warnings=log")
    assert "+        give_up();" in outcome.text and "on_failure" not in outcome.err


@pytest.mark.parametrize(
    ("value", "cause"), [('"die()"', "must be a table"), ('{ malloc = "die(" }', "cannot parse")]
)
def test_a_malformed_setting_is_an_error(value, cause, project, command):
    (project / "tt-correct.toml").write_text(f"on_failure = {value}")
    outcome = command(correct, "--warnings=log")
    assert outcome.status == 2 and "on_failure" in outcome.err and cause in outcome.err


@pytest.mark.parametrize("statement", ["undeclared()", "return NULL"])
def test_a_stated_exit_must_compile(statement, project, command):
    (project / "a.c").write_text("#include <stdlib.h>\nint g(void) { int undeclared; }\n" + STATUS)
    (project / "tt-correct.toml").write_text(f'on_failure = {{ malloc = "{statement}" }}')
    outcome = command(correct, "--warnings=log")
    assert not outcome.text and "1 warning" in outcome.err and "on_failure" not in outcome.err


def test_without_a_precedent_a_void_function_ends_the_program_and_hides_nothing(tmp_path):
    assert repair(tmp_path, VOID) == ('perror("malloc"); exit(EXIT_FAILURE);', False)


TWO_SOURCES = """int f(int n)
{{
    char *p = malloc(4);
    if (n > 4)
        p = realloc(p, 8);
    *p = 0; /* !null p */
    free(p);
    return 0;
}}
void g(void) {{ {} }}
"""


@pytest.mark.parametrize(("use", "is_fix"), [("if (f(1)) abort();", True), ("f(1);", False)])
def test_every_call_that_gives_the_pointer_its_value_is_tested(use, is_fix, tmp_path):
    text, [result] = mend(tmp_path, TWO_SOURCES.format(use))
    assert text.count("== NULL") == 2 and bool(result.unproved) != is_fix


def test_a_result_is_tested_where_a_choice_of_calls_gives_it(tmp_path):
    source = VOID.replace("malloc(4)", 'rand() ? strdup("a") : strdup("b")')
    text, [result] = mend(tmp_path, neighbour("g", "abort();") + source)
    assert 'strdup("b");\n    if (!p)\n        abort();' in text and not result.unproved


def test_a_member_of_any_element_can_be_tested(tmp_path):
    source = """struct row { char *text; };
void f(struct row *rows, int *n)
{
    struct row *row = &rows[(*n)++];
    row->text = malloc(4);
    strcpy(row->text, "a"); /* !null row->text */
}
"""
    text, [result] = mend(tmp_path, neighbour("g", "abort();") + source)
    assert "if (!row->text)\n        abort();" in text and not result.unproved


def test_a_wrapper_that_only_some_builds_use_does_not_hide_the_library(tmp_path):
    wrapper = """#ifdef CHECKED
#define realloc(p, n) checked_realloc(p, n)
#endif
void *checked_realloc(void *p, size_t n) { p = realloc(p, n); if (!p) exit(1); return p; }
char *f(void)
{
    char *p = malloc(4);
    p = realloc(p, 8); /* !realloc p */
    return p;
}
"""
    text, [result] = mend(tmp_path, wrapper)
    assert "char *grown = realloc(p, 8);" in text and result.is_repaired


def test_it_follows_the_other_callers_of_its_own_allocator(tmp_path):
    source = "void *grab(int n) { return malloc(n); }\n" + neighbour("g", "abort();") + VOID
    text, [result] = mend(tmp_path, source.replace("= malloc(", "= grab("))
    assert text.count("abort();") == 2 and not result.unproved


def test_a_library_returns_where_only_a_far_program_ends(tmp_path):
    source = FLAWED.format("char *", "", '    return getenv("A");\n')
    source += "#ifdef TEST\nint main(void) { exit(0); }\n#endif\n"
    assert repair(tmp_path, source, one=neighbour("g", "abort();")) == ("return NULL;", False)


def test_it_stores_the_code_of_the_error_as_the_other_exits_do(tmp_path):
    first = (
        '    char *q = strdup("a");\n    if (!q) {\n        why = 7;\n        return -1;\n    }\n'
    )
    source = "int why;\n" + FLAWED.format("int", first + "    free(q);\n", "    return 0;\n")
    caller = "void g(void)\n{\n    if (f() < 0) abort();\n}\n"
    assert repair(tmp_path, source, caller=caller) == ("why = 7; return -1;", True)


def test_a_result_is_tested_although_the_pointer_may_also_be_the_callers(tmp_path):
    source = """struct row { char *text; };
void f(struct row *row, int is_new)
{
    if (is_new)
        row->text = malloc(4);
    strcpy(row->text, "a"); /* !null row->text */
}
"""
    text, [result] = mend(tmp_path, neighbour("g", "abort();") + source)
    assert text.count("abort();") == 2 and not result.unproved
