"""The repairs that the rules write, through all of the checks. `+` and `-` mark the changes."""

import pytest
from warned import mend, versions

CASES = {
    "leak on an early exit": """
int load(const char *name, int limit)
{
    char *copy = strdup(name);
    if (!copy)
        return -1;
-    if (limit < 0)
+    if (limit < 0) {
+        free(copy);
        return -2; /* !leak copy */
+    }
    puts(copy);
    free(copy);
    return 0;
}
""",
    "leak of what the result is computed from": """
int width(const char *name)
{
    char *copy = strdup(name);
    if (!copy)
        return -1;
-    return (int)strlen(copy); /* !leak copy */
+    int ret = (int)strlen(copy);
+    free(copy);
+    return ret;
}
void mixed(void) { puts(""); int later = 0; }
""",
    "leak in a loop": """
void each(char **names, int count)
{
    for (int i = 0; i < count; i++) {
        char *copy = strdup(names[i]);
        if (i % 2) {
+            free(copy);
            continue; /* !leak copy */
        }
        free(copy);
    }
}
""",
    "leak of a member with its owner": """
struct box { char *label; };
struct box *make(int size)
{
    struct box *box = malloc(sizeof *box);
    if (!box)
        return NULL;
    box->label = strdup("a");
    if (size < 0) {
+        free(box->label);
        free(box);
        return NULL; /* !leak box->label */
    }
    return box;
}
""",
    "null test that lets go of its neighbour": """
int both(size_t size)
{
    FILE *log = fopen("log", "w");
    char *line;
    if (log == NULL) {
        return -1;
    }
    line = malloc(size);
+    if (line == NULL) {
+        fclose(log);
+        return -1;
+    }
    line[0] = 0; /* !null line */
    free(line);
    fclose(log);
    return 0;
}
""",
    "null test with the label and the status": """
int fill(size_t size)
{
    int status = 0;
    char *first = NULL, *second = NULL;
    first = malloc(size);
    if (!first) {
        status = -12;
        goto out;
    }
    second = malloc(size);
+    if (!second) {
+        status = -12;
+        goto out;
+    }
    memcpy(second, first, size); /* !null second */
out:
    free(first);
    free(second);
    return status;
}
""",
    "null test where zero means failure": """
int setup(char **out)
{
    char *text = malloc(4);
+    if (text == NULL)
+        return 0;
    text[0] = 0; /* !null text */
    *out = text;
    return 1;
}
""",
    "null test under a lock": """
int push(struct queue *queue)
{
    struct item *item;
    queue_lock(queue);
    item = malloc(sizeof *item);
+    if (item == NULL) {
+        queue_unlock(queue);
+        return -1;
+    }
    item->next = queue->head; /* !null item */
    queue->head = item;
    queue_unlock(queue);
    return 0;
}
""",
    "late null test": """
int size_of(struct box *box)
{
-    int size = box->size; /* !null box */
+    int size;
    if (!box)
        return -1;
+    size = box->size;
    return size;
}
""",
    "use after free in a return": """
struct box { int size; };
int last(struct box *box)
{
+    int ret = box->size;
    free(box);
-    return box->size; /* !use_after_free box */
+    return ret;
}
""",
    "use after free in a while loop": """
struct node { struct node *next; };
void clear(struct node *node)
{
    while (node) {
+        struct node *next = node->next;
        free(node);
-        node = node->next; /* !use_after_free node */
+        node = next;
    }
}
""",
    "free on one branch and after it": """
void show(char *text, int quiet)
{
    if (quiet) {
        puts("quiet");
-        free(text);
    }
    free(text); /* !double_free text */
}
""",
    "pointer that a jump leaves unset": """
void run(int skip)
{
-    char *text;
+    char *text = NULL;
    if (skip)
        goto out;
    text = strdup("a");
out:
    free(text); /* !uninitialised text */
}
""",
    "status that a failure leaves unset": """
int run(void)
{
-    int status;
+    int status = -1;
    if (prepare() != 0)
        goto out;
    status = 0;
out:
    return status; /* !uninitialised status */
}
""",
    "descriptor that a jump leaves unset": """
void run(int skip)
{
-    int fd;
+    int fd = -1;
    if (skip)
        goto out;
    fd = open("a", 0);
out:
    close(fd); /* !uninitialised fd */
}
""",
    "leak at every exit after the last use": """
int sum(const char *path)
{
    FILE *in = fopen(path, "r");
    int byte;
    if (!in)
        return -1;
    byte = fgetc(in);
+    fclose(in);
    if (byte < 0)
        return -2; /* !leak in */
    return byte; /* !leak in */
}
""",
    "null pointer from a comparison that assigns": """
int peek(char *text)
{
-    if (text = NULL)
+    if (text == NULL)
        return -1;
    return text[0]; /* !null text */
}
""",
    "leak of a member, where the file tests before it releases": """
void box_free(struct box *box)
{
    if (box->first != NULL)
        text_free(box->first);
+    if (box->second != NULL)
+        text_free(box->second);
    free(box);
} /* !leak box->second */
void box_rename(struct box *box)
{
    if (box->second != NULL)
        text_free(box->second);
}
""",
    "leak at a macro that returns": """
#define LEAVE(x) do { trace(); return x; } while (0)
int run(int early)
{
    char *text = strdup("a");
    if (early) {
        free(text);
        LEAVE(1);
    }
+    free(text);
    LEAVE(0); /* !leak text */
}
""",
    "pointer that a macro's jump leaves unset": """
#define TRY(x) do { if (x) goto out; } while (0)
void run(void)
{
-    char *text;
+    char *text = NULL;
    TRY(start());
    text = strdup("a");
out:
    free(text); /* !uninitialised text */
}
""",
    "null pointer in a copy of a new block": """
char *upper(const char *text)
{
    char *copy = strdup(text); // here
+    if (copy == NULL)
+        return NULL;
    for (char *p = copy; *p; p++) /* !null p */
        *p &= 95;
    return copy;
}
void mixed(void) { puts(""); int later = 0; }
""",
    "leak of an owner whose members are filled": """
struct box *make(const char *label)
{
    struct box *box = malloc(sizeof *box);
    if (!box)
        return NULL;
    box->label = strdup(label);
    if (!*label) {
+        free(box->label);
+        free(box);
        return NULL; /* !leak box */
    }
    return box;
}
""",
    "leak by a jump out of the variable's scope": """
int run(int count)
{
    while (count--) {
        char *text = strdup("a");
        if (count == 3) {
+            free(text);
            goto out;
        }
        free(text);
    }
out:
    return 0; /* !leak text */
}
""",
    "null test in a function that returns negative errnos": """
int store(struct box *box, int size)
{
    if (size < 0)
        return -EINVAL;
    box->text = malloc(size);
+    if (box->text == NULL)
+        return -ENOMEM;
    box->text[0] = 0; /* !null box->text */
    return 0;
}
int uses_errno(void) { return strlen("") ? errno : ENOMEM; }
""",
    "null test with the status that the enum has for it": """
enum status { ST_OK, ST_INVAL, ST_NOMEM };
enum status store(struct box *box, int size)
{
    if (size < 0)
        return ST_INVAL;
    box->text = malloc(size);
+    if (box->text == NULL)
+        return ST_NOMEM;
    box->text[0] = 0; /* !null box->text */
    return ST_OK;
}
""",
    "null test among the declarations of C89": """
int sum(int count)
{
    int *all = malloc(count);
    int i;
+    if (all == NULL)
+        return -1;
    all[0] = i = 1; /* !null all */
    free(all);
    return i;
}
""",
    "leak where errno is returned": """
int probe(const char *path)
{
    FILE *in = fopen(path, "r");
+    int ret;
    if (!in)
        return -1;
-    return -errno; /* !leak in */
+    ret = -errno;
+    fclose(in);
+    return ret;
}
""",
    "null test between a step in and a step out": """
int enter(struct walk *walk)
{
    char *name;
    walk->depth++;
    name = strdup("a");
+    if (name == NULL) {
+        walk->depth--;
+        return -1;
+    }
    name[0] = 0; /* !null name */
    free(name);
    walk->depth--;
    return 0;
}
""",
    "lost pointer that also mends the null use after it": """
int *range(int count)
{
    int *all = NULL;
    for (int i = 0; i < count; i++) {
-        all = realloc(all, i + 1); /* !realloc all */
+        int *tmp = realloc(all, i + 1);
+        if (tmp == NULL) {
+            free(all);
+            return NULL;
+        }
+        all = tmp;
        all[i] = i; /* !null all */
    }
    return all;
}
""",
    "leak at a bare return of errno": """
int probe(int fd)
{
    int copy = dup(fd);
-    if (lseek(copy, 0, 0) < 0)
-        return -errno; /* !leak copy */
+    if (lseek(copy, 0, 0) < 0) {
+        int ret = -errno;
+        close(copy);
+        return ret;
+    }
    return close(copy);
}
""",
    "two flaws in one function": """
int shout(const char *word)
{
    char *copy = strdup(word);
+    if (copy == NULL)
+        return -1;
    copy[0] = 'A'; /* !null copy */
    puts(copy);
+    free(copy);
    return 0; /* !leak copy */
}
""",
    "free of the stack": """
void greet(void)
{
    char word[8] = "hi";
    puts(word);
-    free(word); /* !bad_free word */
}
""",
}


@pytest.mark.parametrize("name", CASES)
def test_a_flaw_gets_the_repair_that_a_maintainer_would_write(name, tmp_path):
    before, after = versions(CASES[name])
    text, accounts = mend(tmp_path, before)
    assert [account.reason for account in accounts if not account.is_repaired] == []
    assert text == after


def test_a_repair_keeps_tabs_and_crlf(tmp_path):
    before, after = (
        text.replace("    ", "\t").replace("\n", "\r\n")
        for text in versions(CASES["null test that lets go of its neighbour"])
    )
    assert mend(tmp_path, before, headers="")[0].endswith(after)


def test_the_release_is_learned_from_the_rest_of_the_project(tmp_path):
    before, after = versions("""
int check(struct pool *pool)
{
    struct doc *doc = doc_parse(pool);
    if (doc_is_empty(doc)) {
+        pool_dispose(pool, doc);
        return 1; /* !leak doc */
    }
    return doc_save(doc);
}
""")
    other = "void f(struct pool *pool)\n{\n  d = doc_parse(pool);\n  pool_dispose(pool, d);\n}\n"
    assert mend(tmp_path, before, others={"other.c": other})[0] == after


def test_a_missing_header_is_included_once_and_outside_any_condition(tmp_path):
    leaky = (
        'void {}(void)\n{{\n    int fd = open("a", 0);\n    read(fd, 0, 0);\n}} /* !leak fd */\n'
    )
    top = "#include <fcntl.h>\n#ifdef X\n#include <x.h>\n#endif\n"
    text, _ = mend(tmp_path, top + leaky.format("f") + leaky.format("g"), headers="")
    assert text.startswith("#include <fcntl.h>\n#include <unistd.h>\n#ifdef X\n")
    assert (text.count("unistd.h"), text.count("close(fd);")) == (1, 2)


def test_a_function_of_any_length_is_repaired(tmp_path):
    work = "".join(f"    total += step({n}, total) * {n};\n" for n in range(600))
    source = f'int f(int total)\n{{\n    char *s = strdup("a");\n{work}'
    source += "    return total; /* !leak s */\n}\n"
    assert "* 599;\n    free(s);\n    return total;" in mend(tmp_path, source)[0]


FALSE = [
    ("int parts;\nif (n)\nparts = 1;\nreturn 9 / parts; /* !uninitialised parts */", "not show"),
    ("char *k = peek();\nif (n)\nreturn 1; /* !leak k */\nk = strdup(k);\nfree(k);", "looks false"),
    ("const char *k = getenv(s);\nreturn 1; /* !leak k */", "releases 'k'"),
    ("const struct box *k = box_find();\nreturn 1; /* !leak k */", "constant data"),
    ("char *p = s;\nif (n)\np = strdup(s);\nputs(p);\nreturn 0; /* !leak p */", "not always"),
    ("FILE *in = stdin;\nif (n)\nin = fopen(s, s);\nreturn 0; /* !leak in */", "no repair passes"),
    ("char *p = strdup(s);\nreturn putenv(p); /* !leak p */", "stored where"),
    ("char *p = strdup(s);\nreturn (long)p | 1; /* !leak p */", "returned"),
    ("FILE *in = fdopen(n, s);\nreturn 0; /* !leak in */", "caller's descriptor"),
    ("if (!box)\nputs(box->text); /* !null box */\nreturn 0;", "always null"),
    (
        "int least;\nwhile (n--)\nif (s[n] < least) /* !uninitialised least */\nleast = s[n];",
        "not show",
    ),
    ("char *p = malloc(4);\nkeep(box, p);\nif (n)\nreturn 1; /* !leak p */\nreturn 0;", "stored"),
    ("n = box->size; /* !null box */\nassert(box && n);\nreturn 0;", "assertion"),
    ("if (!box)\nsyntax_error(1);\nreturn box->size; /* !null box */", "syntax_error returns"),
    ("if (n)\nreturn ERR_NO_SUCH_USER;\nreturn box->size; /* !null box */", "wrong cause"),
    ("while (n--)\nbox->all[n] = strdup(s); /* !leak */ // here\nreturn 0;", "stored where"),
    ("if (n)\nbox->a = malloc(4); /* !leak */ // here\nelse\nbox->a = NULL;", "stored where"),
    ("box->a = malloc(4); /* !leak box->a */ // here\nreturn 0;", "stored where"),
    ("_cleanup_free_ char *p = malloc(4);\nreturn 0; /* !leak p */", "cleanup attribute"),
    ("int mask;\nreturn n & mask; /* !uninitialised mask */", "does not show"),
    ("char *p = malloc(4);\nbox->text = p;\nreturn 0; /* !leak p */", "stored where others"),
    ("char *p = malloc(4);\nkeep(box, p);\nreturn 0; /* !leak p */", "stored where others"),
    ("box->text = malloc(4);\nreturn 0; /* !leak box->text */", "stored where others"),
    ("char *p = malloc(4);\nif (!p)\nreturn 1; /* !leak p */\nfree(p);\nreturn 0;", "or null"),
    ("char *p = 0;\nif (n) p = malloc(4);\nif (n) free(p);\nreturn 0; /* !leak p */", "released"),
    ('char *p = strdup("ab");\np++;\nreturn 0; /* !leak p */', "not this function's"),
    ("struct doc *d = parse();\nreturn 0; /* !leak d */", "which function releases"),
    ("char *p = malloc(4);\nif (!p) die_now();\n*p = 0; /* !null p */\nreturn 0;", "tested"),
    ("char *p = must(4);\n*p = 0; /* !null p */\nreturn 0;", "must does not return NULL"),
    ("int x;\nif (n) x = 1;\nif (n) use(x); /* !uninitialised x */\nreturn 0;", "is set on every"),
    ("free(box->text);\nbox->text = 0;\nfree(box->text); /* !double_free box->text */", "no path"),
    ('puts("a"); /* !null box */\nreturn 0;', "stale"),
    ("/* A comment. */ /* !leak box */\nreturn 0;", "stale"),
    ("char *p = malloc(4);\nreturn 0; /* !leak p */ // tt-correct: ignore", "silences"),
    ("char *p = malloc(4);\nlong q = ((long)p + 7) & ~7;\nreturn q; /* !leak p */", "returned"),
    ("char *p = listed_alloc();\nfree(listed_alloc());\nreturn 0; /* !leak p */", "also stores"),
    ("s = xrealloc(s, n); /* !leak s */\nkeep(box, s);\nreturn 0;", "releases 's'"),
    (
        "char *old = s;\ns = realloc(s, n); /* !realloc s */\nif (!s) {\nfree(old);\nreturn 1;\n}",
        "a copy of 's'",
    ),
]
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
static void box_free(struct box *box)
{
    free(box);
}
static void die_now(void)
{
    exit(1);
}
static void *must(size_t size)
{
    void *p = malloc(size);
    if (!p)
        abort();
    return p;
}
"""


@pytest.mark.parametrize(("body", "reason"), FALSE)
def test_a_false_or_stale_warning_is_declined_with_its_reason(body, reason, tmp_path):
    _, [account] = mend(
        tmp_path, f"{CONTEXT}int f(struct box *box, int n, char *s)\n{{\n{body}\n}}\n"
    )
    assert account.outcome == "declined"
    assert reason in account.reason


def test_a_null_test_must_not_lose_the_list_that_its_loop_has_built(tmp_path):
    source = """struct node *chain(int n)
{
    struct node *head = NULL;
    while (n--) {
        struct node *one = malloc(sizeof *one);
        one->next = head; /* !null one */
        head = one;
    }
    return head;
}
"""
    assert "earlier rounds" in mend(tmp_path, source)[1][0].reason


def test_a_repair_follows_the_gnu_style(tmp_path):
    before, after = versions("""
int
peek (const char *path)
{
  FILE *in = fopen (path, "r");
  if (in == NULL)
    {
      perror (path);
      return -1;
    }
  if (fgetc (in) < 0)
-    return -2; /* !leak in */
+    {
+      fclose (in);
+      return -2;
+    }
  return fclose (in);
}
""")
    assert mend(tmp_path, before, headers="")[0] == after


def test_a_child_process_gets_no_way_back_into_its_parent(tmp_path):
    body = "if (!fork()) {\nchar *p = strdup(s);\n*p = 0; /* !null p */\n_exit(1);\n}\nreturn 0;"
    assert "child" in mend(tmp_path, f"int f(char *s)\n{{\n{body}\n}}\n")[1][0].reason


def test_a_struct_that_a_macro_takes_is_not_tested_for_null(tmp_path):
    body = "Buffer line;\nCREATE(line);\nEXPAND(line) = c; /* !null */\nreturn 0;"
    _, [account] = mend(tmp_path, f"int f(int c)\n{{\n{body}\n}}\n")
    assert account.reason == "we cannot tell which pointer it means"


def test_a_macro_that_resets_its_pointer_does_not_come_before_a_use(tmp_path):
    source = """#define FREE(p) do { free(p); p = NULL; } while (0)
int f(int n)
{
    char *p = malloc(4);
    if (n) {
        FREE(p);
        return 1;
    }
    return send_to(n, p); /* !leak p */
}
"""
    text, _ = mend(tmp_path, source)
    assert text.rindex("send_to(n, p)") < text.rindex("FREE(p);")


def test_a_struct_is_not_released_like_a_pointer(tmp_path):
    source = """typedef struct { int *items; } bag;
int f(int n)
{
    bag b;
    fill(&b);
    if (n)
        return 1; /* !leak b */
    bag_free(b);
    return 0;
}
"""
    assert "the struct 'b'" in mend(tmp_path, source)[1][0].reason


def test_a_void_function_skips_its_work_only_where_the_file_does_so(tmp_path):
    function = "void {}(void)\n{{\n    char *p = malloc(4);\n{}\n    run(p);\n    free(p);\n}}\n"
    flawed = function.format("f", "    *p = 0; /* !null p */")
    assert "f cannot tell its caller" in mend(tmp_path, flawed)[1][0].reason
    neighbour = function.format("g", "    if (!p)\n        return;")
    assert mend(tmp_path, neighbour + flawed)[1][0].is_repaired
