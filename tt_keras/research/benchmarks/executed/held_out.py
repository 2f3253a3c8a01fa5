"""The idioms that are kept out of development. Whoever works on the repairs must not read on.

They measure how the repairs fare on code that prompted no change. Once one has prompted a change,
move it to the development idioms and write another.
"""

from tt_keras.research.benchmarks.executed.development import (
    ARRAY,
    DESCRIPTOR,
    FOPEN,
    LENGTH,
    OBJECT,
    PATH,
    STRDUP,
    STREAM,
    STRING,
)
from tt_keras.research.benchmarks.executed.idioms import (
    Borrow,
    Caller,
    Catalogue,
    Convention,
    Flow,
    Handover,
    Resource,
)
from tt_keras.research.benchmarks.executed.program import Flaw
from tt_keras.research.benchmarks.executed.recipes import bystander
from tt_keras.research.benchmarks.executed.wording import Check
from tt_keras.research.benchmarks.executed.writer import (
    Recipe,
    Writer,
    either,
    never_jumps,
    returns_failure,
)

_RESOURCES = (
    Resource("strndup", STRING, "char *", "strndup(text, 12)", LENGTH),
    Resource(
        "counting allocator",
        ARRAY,
        "int *",
        "pool_get(8 * sizeof(int))",
        "$p[3]",
        "$p[3] = text[0];",
        "pool_put($p);",
        helpers=(
            "static int pool_live;",
            """void *pool_get(size_t size) { void *block = calloc(1, size);
            pool_live += block != NULL; return block; }""",
            "void pool_put(void *block) { pool_live -= block != NULL; free(block); }",
        ),
    ),
    Resource(
        "dup", DESCRIPTOR, "int ", "dup(0)", "(lseek($p, 0, SEEK_CUR) >= 0)", "", "close($p);"
    ),
)

_BORROWS = (
    Borrow(
        "global cursor",
        STRING,
        "",
        "lexer_start($p);",
        "lexer_next()",
        helpers=(
            "static const char *lexer_input;",
            "void lexer_start(const char *s) { lexer_input = s; }",
            "int lexer_next(void) { return *lexer_input++; }",
        ),
    ),
    Borrow(
        "array of pieces",
        STRING,
        "char *halves[2];",
        "halve($p, halves);",
        "halves[1][0]",
        helpers=("void halve(char *s, char **parts) { parts[0] = s; parts[1] = s + 2; }",),
    ),
    Borrow(
        "conditional alias",
        STRING,
        "const char *shown;",
        'shown = text[1] ? $p : "-";',
        "shown[0]",
    ),
)

_HANDOVERS = (
    Handover(
        "callback that frees",
        STRING,
        "with_text($p, free);",
        releases=True,
        helpers=("void with_text(char *s, void (*after)(void *)) { puts(s); after(s); }",),
    ),
    Handover(
        "slot of a caller's array",
        STREAM,
        "if (slots[0]) fclose(slots[0]); slots[0] = $p;",
        Caller(
            "FILE **slots",
            "slots",
            "FILE *slots[1] = {NULL};",
            'if (slots[0]) printf("%d\\n", fgetc(slots[0]));',
            "if (slots[0]) fclose(slots[0]);",
        ),
    ),
)

_CONVENTIONS = (
    Convention("message or null", "const char *", "NULL", '"rejected"', "result != NULL"),
    Convention("positive error", "int ", "0", "1", "result > 0", 'fputs($why "\\n", stderr);'),
    Convention(
        "fatal macro",
        "int ",
        "total",
        report="PANIC($why);",
        is_fatal=True,
        helpers=('#define PANIC(why) do { fprintf(stderr, "%s\\n", why); exit(3); } while (0)',),
    ),
)

_FLOWS = (
    Flow(
        "endless loop",
        """for (;;) { char c = text[step++]; if (c == '#') @done if (c == '!') @fail
        if (!c) break; }""",
        "int step = 0;",
    ),
    Flow(
        "switch in a loop",
        """while (*scan) { switch (*scan++) { case ',': continue; case '#': @done case '!': @fail
        default: break; } total++; }""",
        "const char *scan = text;",
    ),
)

CATALOGUE = Catalogue(_RESOURCES, _BORROWS, _HANDOVERS, _CONVENTIONS, _FLOWS)


def _stack_or_heap(w: Writer) -> None:
    w.declarations += ["char small[8];", "char *room = small;"]
    w.write(f"{w.flow()} if (strlen(text) >= sizeof small) {{")
    w.write("@acquired room = malloc(strlen(text) + 1); if (!room) @fail }", why="out of memory")
    w.write("strcpy(room, text); total += room[1];" + either("if (room != small) free(room);", ""))
    w.finish(mark="@warn ")
    w.warning = Check.MEMORY_LEAK, "room"


def _overwritten_owner(w: Writer) -> None:
    w.write(w.flow())
    w.acquire(STRDUP, "@acquired ", name="key")
    w.write("if (key[0] == ' ') { char *shorter = strdup(key + 1);")
    w.write("if (!shorter) @fail", why="out of memory")
    w.write(either("free(key);", "") + " @warn key = shorter; } total += key[0];")
    w.finish()
    w.warning = Check.MEMORY_LEAK, "key"


def _getline_buffer(w: Writer) -> None:
    w.declarations += ["char *row = NULL;", "size_t size = 0;"]
    w.write(w.flow())
    stream = w.acquire(FOPEN)
    w.write(f"@acquired while (getline(&row, &size, {stream.name}) > 0) total += row[0];")
    w.write(either("free(row);", ""))
    w.finish(mark="@warn ")
    w.warning = Check.MEMORY_LEAK, "row"


def _stream_or_standard_input(w: Writer) -> None:
    w.define(PATH)
    w.write(
        f"{w.flow()} @acquired FILE *source = *text == ' ' ? stdin : fopen(CONFIG_PATH, \"r\");"
    )
    w.write("if (!source) @fail total += fgetc(source) + 1;", why="cannot open")
    w.write(either("if (source != stdin) fclose(source);", ""))
    w.caller = Caller(at_end='printf("%d\\n", lseek(0, 0, SEEK_CUR) >= 0);')
    w.finish(mark="@warn ")
    w.warning = Check.STREAM_LEAK, "source"


def _rows_of_a_grid(w: Writer) -> None:
    rows = either("for (int k = 0; k < 2; k++) free(g->rows[k]);", "@warn ")
    w.define(
        "struct grid { char *rows[2]; };",
        f"void grid_free(struct grid *g) {{ if (!g) return; {rows} free(g); }}",
        """struct grid *grid_new(const char *s) { struct grid *g = calloc(1, sizeof *g);
        if (!g) return NULL; for (int k = 0; k < 2; k++) { @acquired g->rows[k] = strdup(s + k);
        if (!g->rows[k]) { grid_free(g); return NULL; } } return g; }""",
    )
    grid = Resource(
        "grid", OBJECT, "struct grid *", "grid_new(text)", "$p->rows[1][0]", "", "grid_free($p);"
    )
    w.use(w.acquire(grid, name="board"))
    w.write(w.flow())
    w.finish()
    w.warning = Check.MEMORY_LEAK, "g->rows[0]"


def _untested_while_marked_busy(w: Writer) -> None:
    w.define(
        "static int depth;",
        "void enter_section(void) { depth++; }",
        "void leave_section(void) { depth--; }",
        "int section_depth(void) { return depth; }",
    )
    w.caller = Caller(at_end='printf("depth %d\\n", section_depth());')
    bystander(w)
    leave = f"{{ leave_section(); {w.failure('refused')[1:]}"
    w.write(f"enter_section(); if (text[0] == '!') {leave} @acquired char *note = strdup(text);")
    w.write(either(f"if (!note) {leave}", ""))
    w.write("@warn total += note[0]; free(note); leave_section();")
    w.finish()
    w.warning = Check.NULL, "note"


def _appending_through_a_pointer(w: Writer) -> None:
    size = "strlen(*to) + strlen(tail) + 1"
    correct = f"char *wider = realloc(*to, {size}); if (!wider) return 0; *to = wider;"
    flawed = f"@warn *to = realloc(*to, {size}); if (!*to) return 0;"
    w.define(f"""int append(char **to, const char *tail) {{ {either(correct, flawed)}
        strcat(*to, tail); return 1; }}""")
    w.write(w.flow())
    w.acquire(STRDUP, name="joined")
    w.write('if (!append(&joined, ".bak")) @fail puts(joined);', why="out of memory")
    w.finish()
    w.warning = Check.REALLOC, "*to"


def _callee_that_frees_on_failure(w: Writer) -> None:
    w.define("int vet(char *s) { if (s[0] == '!') { free(s); return -1; } return 0; }")
    bystander(w)
    w.acquire(STRDUP, name="draft")
    correct = w.failure("refused", without="draft")
    flawed = w.failure("refused").replace("free(draft);", "@warn free(draft);")
    w.write(f"@released if (vet(draft) < 0) {either(correct, flawed)} total += draft[0];")
    w.finish()
    w.warning = Check.DOUBLE_FREE, "draft"


def _unset_minimum(w: Writer) -> None:
    w.declarations.append(either("int least = 127;", "@acquired int least;"))
    w.write(f"""{w.flow()} for (int k = 0; text[k]; k++) {{
        @warn if (text[k] < least) least = text[k]; }} total += least;""")
    w.finish()
    w.warning = Check.UNSET, "least"


def _counted_references(w: Writer) -> None:
    w.define(
        "struct shared { int references; int size; };",
        """struct shared *shared_new(int size) { struct shared *s = malloc(sizeof *s);
        if (s) { s->references = 1; s->size = size; } return s; }""",
        "void shared_drop(struct shared *s) { if (s && --s->references == 0) free(s); }",
    )
    shared = Resource(
        "shared", OBJECT, "struct shared *", "shared_new(5)", "$p->size", "", "shared_drop($p);"
    )
    w.acquire(shared, name="blob")
    w.write(f"{w.flow()} blob->references++; total += blob->references;")
    w.write("@released shared_drop(blob); @warn total += blob->size * blob->references;")
    w.finish()
    w.warning = Check.USE_AFTER_FREE, "blob"


def _alias_kept_by_a_macro(w: Writer) -> None:
    w.define(
        "static char *lent;",
        "void keep_until_exit(char *s) { free(lent); lent = s; }",
        "int first_lent(void) { return lent ? lent[0] : 0; }",
        "#define RETAIN(s) keep_until_exit(s)",
    )
    w.caller = Caller(at_end='printf("%d\\n", first_lent()); keep_until_exit(NULL);')
    w.write(w.flow())
    variable = w.acquire(STRDUP, "@acquired ")
    w.write(f"char *alias = {variable.name}; RETAIN(alias);")
    w.disown(variable)
    w.finish(mark="@warn ")
    w.warning = Check.MEMORY_LEAK, variable.name


RECIPES = (
    Recipe(Flaw.LEAK, _stack_or_heap, never_jumps, 2),
    Recipe(Flaw.LEAK, _overwritten_owner, weight=2),
    Recipe(Flaw.LEAK, _getline_buffer, never_jumps, 2),
    Recipe(Flaw.LEAK, _stream_or_standard_input, never_jumps, 2),
    Recipe(Flaw.MEMBER, _rows_of_a_grid),
    Recipe(Flaw.NULL, _untested_while_marked_busy, lambda x: not (x.is_fatal or x.label), 2),
    Recipe(Flaw.REALLOC, _appending_through_a_pointer, returns_failure, 2),
    Recipe(Flaw.DOUBLE_FREE, _callee_that_frees_on_failure, lambda x: not (x.is_fatal or x.label)),
    Recipe(Flaw.UNSET, _unset_minimum),
    Recipe(Flaw.NONE, _counted_references, weight=2),
    Recipe(Flaw.NONE, _alias_kept_by_a_macro, never_jumps),
)
