"""The idioms that one may read, and tune the repairs on."""

from tt_keras.research.benchmarks.executed.idioms import (
    Borrow,
    Caller,
    Catalogue,
    Category,
    Convention,
    Flow,
    Handover,
    Resource,
)
from tt_keras.research.benchmarks.executed.program import DATA_FILE

STRING, ARRAY, OBJECT = Category.STRING, Category.ARRAY, Category.OBJECT
STREAM, DIRECTORY, DESCRIPTOR = Category.STREAM, Category.DIRECTORY, Category.DESCRIPTOR
LENGTH = "(int)strlen($p)"
PATH = f'#define CONFIG_PATH "{DATA_FILE}"'
RECORD = "struct record { char *name; int size; };"
DIE = 'void die(const char *why) { fprintf(stderr, "fatal: %s\\n", why); exit(2); }'

STRDUP = Resource("strdup", STRING, "char *", "strdup(text)", LENGTH)
FOPEN = Resource(
    "fopen",
    STREAM,
    "FILE *",
    'fopen(CONFIG_PATH, "r")',
    "fgetc($p)",
    release="fclose($p);",
    helpers=(PATH,),
)
OPEN = Resource(
    "open",
    DESCRIPTOR,
    "int ",
    "open(CONFIG_PATH, O_RDONLY)",
    "(lseek($p, 0, SEEK_END) > 0)",
    release="close($p);",
    helpers=(PATH,),
)
_RESOURCES = (
    STRDUP,
    Resource("malloc", STRING, "char *", "malloc(strlen(text) + 1)", LENGTH, "strcpy($p, text);"),
    Resource(
        "allocating helper",
        STRING,
        "char *",
        "copy_string(text)",
        LENGTH,
        helpers=(
            """char *copy_string(const char *s) { size_t size = strlen(s) + 1;
            char *made = malloc(size); if (made) memcpy(made, s, size); return made; }""",
        ),
    ),
    Resource(
        "allocating macro",
        STRING,
        "char *",
        "NEW_ARRAY(char, 64)",
        LENGTH,
        'snprintf($p, 64, "%s", text);',
        helpers=("#define NEW_ARRAY(type, n) ((type *)calloc((n), sizeof(type)))",),
    ),
    Resource(
        "calloc", ARRAY, "int *", "calloc(8, sizeof(int))", "$p[3]", "$p[3] = (int)strlen(text);"
    ),
    Resource(
        "constructor",
        OBJECT,
        "struct record *",
        "record_new(text)",
        "$p->size",
        release="record_free($p);",
        helpers=(
            RECORD,
            """struct record *record_new(const char *name) { struct record *r = malloc(sizeof *r);
            if (!r) return NULL; r->name = strdup(name); if (!r->name) { free(r); return NULL; }
            r->size = (int)strlen(name); return r; }""",
            "void record_free(struct record *r) { if (!r) return; free(r->name); free(r); }",
        ),
    ),
    FOPEN,
    Resource(
        "opening helper",
        STREAM,
        "FILE *",
        "open_config()",
        "fgetc($p)",
        release="fclose($p);",
        helpers=(PATH, 'FILE *open_config(void) { return fopen(CONFIG_PATH, "r"); }'),
    ),
    Resource(
        "opendir",
        DIRECTORY,
        "DIR *",
        'opendir(".")',
        "(readdir($p) != NULL)",
        release="closedir($p);",
    ),
    OPEN,
)

_BORROWS = (
    Borrow(
        "strchr",
        STRING,
        "char *comma;",
        "comma = strchr($p, ',');",
        "(comma ? atoi(comma + 1) : 0)",
    ),
    Borrow(
        "strtok",
        STRING,
        "char *field;",
        'strtok($p, ",");',
        '((field = strtok(NULL, ",")) ? atoi(field) : 0)',
    ),
    Borrow("strtol", STRING, "char *end;", "total += (int)strtol($p, &end, 10);", "*end"),
    Borrow(
        "helper that returns its argument",
        STRING,
        "char *word;",
        "word = trim($p);",
        "(int)strlen(word)",
        helpers=("char *trim(char *s) { while (*s == ' ') s++; return s; }",),
    ),
    Borrow(
        "member of a local",
        STRING,
        "struct cursor at;",
        "cursor_init(&at, $p);",
        "cursor_peek(&at)",
        helpers=(
            "struct cursor { const char *data; int offset; };",
            "void cursor_init(struct cursor *c, const char *s) { c->data = s; c->offset = 1; }",
            "int cursor_peek(const struct cursor *c) { return c->data[c->offset]; }",
        ),
    ),
    Borrow("element's address", ARRAY, "int *slot;", "slot = &$p[3];", "*slot"),
    Borrow("member's value", OBJECT, "const char *label;", "label = $p->name;", "label[0]"),
    Borrow("fileno", STREAM, "int raw;", "raw = fileno($p);", "(lseek(raw, 0, SEEK_CUR) >= 0)"),
    Borrow(
        "readdir",
        DIRECTORY,
        "struct dirent *entry;",
        "entry = readdir($p);",
        "(entry && entry->d_name[0])",
    ),
)

_HANDOVERS = (
    Handover(
        "callee that frees",
        STRING,
        "emit($p);",
        releases=True,
        helpers=('void emit(char *s) { printf("[%s]\\n", s); free(s); }',),
    ),
    Handover(
        "callee that keeps",
        STRING,
        "set_title($p);",
        Caller(after_call="show_title();", at_end="set_title(NULL);"),
        helpers=(
            "static char *title;",
            "void set_title(char *s) { free(title); title = s; }",
            "void show_title(void) { if (title) puts(title); }",
        ),
    ),
    Handover(
        "out-parameter",
        STRING,
        "*out = $p;",
        Caller(
            "char **out",
            "&kept",
            "char *kept = NULL;",
            "if (kept) puts(kept); free(kept); kept = NULL;",
        ),
    ),
    Handover(
        "member of a parameter",
        ARRAY,
        "free(state->cells); state->cells = $p;",
        Caller(
            "struct state *state",
            "&state",
            "struct state state = {0};",
            'if (state.cells) printf("%d\\n", state.cells[3]);',
            "free(state.cells);",
        ),
        helpers=("struct state { int *cells; };",),
    ),
    Handover(
        "list that keeps on success",
        STRING,
        "if (queue_add($p) != 0) @fail",
        Caller(at_end="queue_flush();"),
        helpers=(
            "struct job { struct job *next; char *command; };",
            "static struct job *queue;",
            """int queue_add(char *command) { struct job *job = malloc(sizeof *job);
            if (!job) return -1; job->command = command; job->next = queue; queue = job;
            return 0; }""",
            """void queue_flush(void) { while (queue) { struct job *job = queue; queue = job->next;
            puts(job->command); free(job->command); free(job); } }""",
        ),
    ),
    Handover(
        "callee that closes",
        STREAM,
        "drain($p);",
        releases=True,
        helpers=(
            """void drain(FILE *from) { int left = 0; while (fgetc(from) != EOF) left++;
            printf("%d left\\n", left); fclose(from); }""",
        ),
    ),
)

_CONVENTIONS = (
    Convention("count or -1", "int ", "total", "-1", "result < 0"),
    Convention(
        "logged status",
        "int ",
        "0",
        "-1",
        "result != 0",
        "log_error($why);",
        helpers=('void log_error(const char *why) { fprintf(stderr, "error: %s\\n", why); }',),
    ),
    Convention("true or false", "int ", "1", "0", "!result"),
    Convention(
        "enum status",
        "enum outcome ",
        "OUTCOME_OK",
        "OUTCOME_FAILED",
        "result != OUTCOME_OK",
        helpers=("enum outcome { OUTCOME_OK, OUTCOME_FAILED };",),
    ),
    Convention("goto clean-up", "int ", "0", "-1", "result == -1", label="out"),
    Convention(
        "logged goto",
        "int ",
        "total",
        "-1",
        "result == -1",
        'fprintf(stderr, "%s: %s\\n", text, $why);',
        label="cleanup",
    ),
    Convention("fatal helper", "void ", report="die($why);", is_fatal=True, helpers=(DIE,)),
    Convention(
        "fatal helper and a result",
        "int ",
        "total",
        report="die($why);",
        is_fatal=True,
        helpers=(DIE,),
    ),
    Convention(
        "macro that returns",
        "int ",
        "0",
        "-1",
        "result < 0",
        macro="FAIL_IF",
        helpers=("#define FAIL_IF(test) do { if (test) return -1; } while (0)",),
    ),
)

_FLOWS = (
    Flow("early exits", "if (text[0] == '!') @fail if (text[0] == '#') @done"),
    Flow(
        "three exits",
        "if (text[0] == '#') @done if (strlen(text) > 16) @fail total++; if (*text == '!') @fail",
    ),
    Flow(
        "loop",
        """for (i = 0; text[i]; i++) { if (text[i] == '!') @fail if (text[i] == '#') @done
        if (text[i] == ',') continue; total++; }""",
        "int i;",
    ),
    Flow(
        "switch",
        """switch (text[0]) { case '!': @fail case '#': @done case ' ': total += 2; break;
        default: total++; break; }""",
    ),
    Flow(
        "flag",
        "if (strchr(text, '!')) valid = 0; if (valid && text[0] == '#') @done if (!valid) @fail",
        "int valid = 1;",
    ),
    Flow(
        "nested tests",
        """if (text[0] < 'a') { if (text[0] == '#') @done total += 3; if (text[0] != ' ') @fail }
        else { total += 5; }""",
    ),
)

CATALOGUE = Catalogue(_RESOURCES, _BORROWS, _HANDOVERS, _CONVENTIONS, _FLOWS)
