"""What a file defines, and what its names mean."""

from tt_keras.checkers.c import fragments
from tt_keras.checkers.c.analysis.index import Macro, Source
from tt_keras.checkers.c.analysis.project import Project
from tt_keras.checkers.c.analysis.scope import Scope

TEXT = """/* void hidden(void) { } */
#define TWICE(x) \\
    ((x) * 2)
#define SLOTS (2 * 4)
enum mode { READ = 3, WRITE };
typedef struct node { char name[8]; struct node *next; } node_t, *link;
void stop(const char *why) __attribute__((noreturn));
static int
count(link first)
{
    return puts("}");
}
int total(void) { if (count(0)) { stop("a"); } return 0; }
"""


def test_definitions_are_found_without_a_compiler():
    source = Source(TEXT)
    assert list(source.functions) == ["count", "total"]
    assert source.is_static("count") and not source.is_static("total")
    assert source.macros["TWICE"] == [Macro(("x",), "((x) * 2)")]
    assert source.fatal == {"stop"}
    assert source.definition(source.functions["count"][0]).code.parameters == ["first"]


def test_line_ends_and_a_byte_order_mark_change_nothing():
    assert Source("\ufeff" + TEXT.replace("\n", "\r\n")).functions == Source(TEXT).functions


def test_types_and_constants_come_from_the_projects_headers():
    scope = Scope.of("", Project.of({"a.h": TEXT}))
    assert scope.is_pointer("link") and scope.is_struct("node_t")
    assert scope.members("node_t") == {"name": "char []", "next": "struct node *"}
    assert scope.number(fragments.expression("SLOTS + WRITE")) == 12


def test_of_two_headers_the_included_one_counts():
    project = Project.of({"a.h": "#define N 1\n", "b.h": "#define N 2\n"})
    assert Scope.of('#include "b.h"\n', project).constant("N") == 2
    assert Scope.of("", project).constant("N") is None


def test_the_users_of_a_function_are_its_callers():
    users = Scope.of(TEXT).users("count")
    assert [definition.code.tree.children[0].label for _, definition in users] == ["total"]
