"""What is said of a warning that gets no fix. Only a proof makes it false."""

import pytest
from warned import mend

CONTEXT = """
static char *listed_alloc(void)
{
    char *made = malloc(4);
    all[count++] = made;
    return made;
}
static void keep(struct box *box, char *text)
{
    box->text = text;
}
static void die_now(void)
{
    exit(1);
}
"""
FALSE = [
    "char *p = malloc(4);\nif (!p)\nreturn 1; /* !leak p */\nfree(p); // shows\nreturn 0;",
    "char *p = 0;\nif (n) p = malloc(4);\nif (n) free(p); // shows\nreturn 0; /* !leak p */",
    "char *p = malloc(4);\nif (!p) die_now(); // shows\n*p = 0; /* !null p */\nreturn 0;",
    "int x;\nif (n) x = 1; // shows\nif (n) use(x); /* !uninitialised x */\nreturn 0;",
]
TRUE = [
    "int parts;\nif (n)\nparts = 1;\nreturn 9 / parts; /* !uninitialised parts */",
    "int least;\nwhile (n--)\nif (s[n] < least) /* !uninitialised least */\nleast = s[n];",
    "char *p = s;\nif (n)\np = strdup(s);\nputs(p);\nreturn 0; /* !leak p */",
    "FILE *in = stdin;\nif (n)\nin = fopen(s, s);\nreturn 0; /* !leak in */",
    "FILE *in = fdopen(n, s);\nreturn 0; /* !leak in */",
    "if (!box)\nputs(box->text); /* !null box */\nreturn 0;",
]
UNKNOWN = [
    "const char *k = getenv(s);\nreturn 1; /* !leak k */",
    "const struct box *k = box_find();\nreturn 1; /* !leak k */",
    "char *p = strdup(s);\nreturn putenv(p); /* !leak p */",
    "char *p = strdup(s);\nreturn (long)p | 1; /* !leak p */",
    "char *p = malloc(4);\nlong q = ((long)p + 7) & ~7;\nreturn q; /* !leak p */",
    "char *p = malloc(4);\nkeep(box, p);\nif (n)\nreturn 1; /* !leak p */\nreturn 0;",
    "char *p = malloc(4);\nbox->text = p;\nreturn 0; /* !leak p */",
    "while (n--)\nbox->all[n] = strdup(s); /* !leak */ // here\nreturn 0;",
    "_cleanup_free_ char *p = malloc(4);\nreturn 0; /* !leak p */",
    "char *p = listed_alloc();\nreturn 0; /* !leak p */",
    "struct doc *d = parse();\nreturn 0; /* !leak d */",
    'FILE *out = freopen(s, "w", stdout);\nreturn 0; /* !leak out */',
    "free(box->text);\nbox->text = 0;\nfree(box->text); /* !double_free box->text */",
    "char *old = s;\ns = realloc(s, n); /* !realloc s */\nif (!s) {\nfree(old);\nreturn 1;\n}",
    "Buffer line;\nCREATE(line);\nEXPAND(line) = n; /* !null */\nreturn 0;",
]
STALE = ['puts("a"); /* !null box */\nreturn 0;', "/* A comment. */ /* !leak box */\nreturn 0;"]


def source_of(body):
    return f"{CONTEXT}int f(struct box *box, int n, char *s)\n{{\n{body}\n}}\n"


def reason_for(folder, body):
    _, [result] = mend(folder, source_of(body), headers="")
    assert result.outcome == "declined"
    return result.reason


@pytest.mark.parametrize("body", FALSE)
def test_a_false_warning_gets_the_line_that_shows_it(body, tmp_path):
    line = source_of(body).partition("// shows")[0].count("\n") + 1
    reason = reason_for(tmp_path, body)
    assert reason.startswith("it is false: ") and f"line {line}" in reason


@pytest.mark.parametrize(
    ("body", "opening"),
    [
        *((body, "true, but") for body in TRUE),
        *((body, "we cannot tell") for body in UNKNOWN),
        *((body, "it is stale") for body in STALE),
    ],
)
def test_any_other_warning_is_not_called_false(body, opening, tmp_path):
    assert reason_for(tmp_path, body).startswith(opening)


def test_a_null_test_must_not_lose_the_list_that_its_loop_has_built(tmp_path):
    body = """struct node *head = NULL;
        while (n--) {
            struct node *one = malloc(sizeof *one);
            one->next = head; /* !null one */
            head = one;
        }
        box->head = head;
        return 0;"""
    text, [result] = mend(tmp_path, f"int g(struct box *box, int n)\n{{\n{body}\n}}\n")
    assert "exit(EXIT_FAILURE);" in text and "return -1" not in text and result.unproved


def test_what_a_missing_return_may_hand_over_is_not_released(tmp_path):
    source = "char *made(void)\n{\n    char *p = malloc(4);\n} /* !leak p */\n"
    assert "free" not in mend(tmp_path, source)[0]


def test_a_function_with_too_many_paths_loses_only_its_own_repairs(tmp_path, monkeypatch):
    monkeypatch.setattr("tt_keras.checkers.c.analysis.dataflow._MAX_WORK", 500)
    function = "void {}(void)\n{{\n    char *p = malloc(4);\n{}}} /* !leak p */\n"
    source = function.format("large", "    if (rand()) puts(p);\n" * 50) + function.format(
        "small", ""
    )
    large, small = mend(tmp_path, source)[1]
    assert "large has more paths" in large.reason and small.is_repaired


def test_a_header_may_replace_a_standard_function(tmp_path):
    source = '#include "a.h"\nvoid f(char *s)\n{\n    char *p = strdup(s);\n} /* !leak p */\n'
    [result] = mend(tmp_path, source, others={"a.h": "#define strdup(s) pool_dup(s)\n"})[1]
    assert result.unproved or not result.is_repaired


def test_a_warning_in_a_function_that_a_macro_writes_is_not_called_stale(tmp_path):
    [result] = mend(tmp_path, "KHASH_INIT(names, int); /* !null p */\n")[1]
    assert "a macro writes the function" in result.reason


def test_a_function_that_unlinks_from_a_tail_queue_can_be_followed(tmp_path):
    loop = """    for (struct owner *o = all->first; o; o = o->link.next)
        while (o->items->first) {
            struct item *it = o->items->first;
            if (it->link.next)
                it->link.next->link.prev = it->link.prev;
            else
                o->items->last = it->link.prev;
            *it->link.prev = it->link.next;
            it->flags |= it->owner->dead;
        }
"""
    source = f"void drain(struct list *all)\n{{\nchar *p = malloc(4);\n{loop * 3}}} /* !leak p */\n"
    assert "free(p);" in mend(tmp_path, source)[0]
