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
+    int result = (int)strlen(copy);
+    free(copy);
+    return result;
}
void mixed(void) { puts(""); int later = 0; }
""",
    "leak at a label": """
int run(int skip)
{
    char *text = strdup("a");
    if (skip)
        goto out;
    puts("busy");
out:
+    free(text);
    return 0; /* !leak text */
}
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
+    int result = box->size;
    free(box);
-    return box->size; /* !use_after_free box */
+    return result;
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
    "leak at an exit that no warning names": """
int sum(const char *path)
{
    FILE *in = fopen(path, "r");
    int byte;
    if (!in)
        return -1;
    byte = fgetc(in);
-    if (byte < 0)
+    if (byte < 0) {
+        fclose(in);
        return -2; /* !leak in */
+    }
+    fclose(in);
    return byte;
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
    "member that a destructor forgets": """
struct box { char *first, *second; };
struct box *box_new(void)
{
    struct box *box = calloc(1, sizeof *box);
    if (box == NULL)
        return NULL;
    box->first = strdup("a");
    box->second = strdup("b");
    return box;
}
void box_free(struct box *box)
{
    free(box->first);
+    free(box->second);
    free(box); /* !leak box->second */
}
""",
    "size of a pointer behind a typedef": """
typedef struct node { int value, more[8]; } *list;
list single(void)
{
-    list made = malloc(sizeof(list)); /* !size made */
+    list made = malloc(sizeof(*made));
    return made;
}
""",
    "lost pointer that the caller tests": """
int *fitted(int *all, size_t count)
{
-    all = realloc(all, count * sizeof *all); /* !realloc all */
+    int *grown = realloc(all, count * sizeof *all);
+    if (grown == NULL && count > 0)
+        free(all);
+    all = grown;
    return all;
}
""",
    "leak past a recursive callee that only reads": """
static int depth(const char *text)
{
    return *text ? 1 + depth(text + 1) : 0;
}
void show(const char *name)
{
    char *copy = strdup(name);
    if (!copy)
        return;
    printf("%d", depth(copy));
+    free(copy);
} /* !leak copy */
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
+    int result;
    if (!in)
        return -1;
-    return -errno; /* !leak in */
+    result = -errno;
+    fclose(in);
+    return result;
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
+        int *grown = realloc(all, i + 1);
+        if (grown == NULL) {
+            free(all);
+            return NULL;
+        }
+        all = grown;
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
+        int result = -errno;
+        close(copy);
+        return result;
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
# No caller is in sight of these, or they follow no exit of their function.
SUGGESTIONS = {
    "null test where zero means failure",
    "null test under a lock",
    "status that a failure leaves unset",
    "null pointer in a copy of a new block",
    "null test among the declarations of C89",
    "null test between a step in and a step out",
    "lost pointer that also mends the null use after it",
    "two flaws in one function",
    "lost pointer that the caller tests",
}


@pytest.mark.parametrize("name", CASES)
def test_a_flaw_gets_the_repair_that_a_maintainer_would_write(name, tmp_path):
    before, after = versions(CASES[name])
    text, accounts = mend(tmp_path, before)
    assert [account.reason for account in accounts if not account.is_repaired] == []
    assert text == after
    assert any(account.unproved for account in accounts) == (name in SUGGESTIONS)


def test_a_repair_keeps_tabs_and_crlf(tmp_path):
    before, after = (
        text.replace("    ", "\t").replace("\n", "\r\n")
        for text in versions(CASES["null test that lets go of its neighbour"])
    )
    assert mend(tmp_path, before, headers="")[0].endswith(after)


def test_the_release_is_learned_from_the_rest_of_the_project(tmp_path):
    before, after = versions("""
void pool_dispose(struct pool *pool, struct doc *doc);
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
    body = "if (!fork()) {\nchar *p = strdup(s);\n*p = 0; /* !null p */\n_exit(0);\n}\nreturn 0;"
    text, _ = mend(tmp_path, f"int f(char *s)\n{{\n{body}\n}}\n")
    assert "_exit(1);" in text and text.count("return") == 1


def test_a_macro_that_resets_its_pointer_does_not_come_before_a_use(tmp_path):
    source = """#define FREE(p) do { free(p); p = NULL; } while (0)
int f(int n)
{
    char *p = malloc(4);
    if (n) {
        FREE(p);
        return 1;
    }
    return strlen(p); /* !leak p */
}
"""
    text, _ = mend(tmp_path, source)
    assert text.rindex("strlen(p)") < text.rindex("FREE(p);")


def test_a_void_function_skips_its_work_only_where_it_does_so_already(tmp_path):
    function = "void f(void)\n{{\n{}    char *p = malloc(4);\n    *p = 0; /* !null p */\n}}\n"
    assert mend(tmp_path, function.format(""))[1][0].unproved
    earlier = "    char *q = malloc(4);\n    if (!q)\n        return;\n    free(q);\n"
    [result] = mend(tmp_path, function.format(earlier))[1]
    assert result.is_repaired and not result.unproved
