"""Flaws that need a data structure or a loop of their own. The convention and the rest vary."""

import dataclasses

from tt_keras.research.benchmarks.executed.development import (
    FOPEN,
    LENGTH,
    OPEN,
    PATH,
    STRDUP,
)
from tt_keras.research.benchmarks.executed.idioms import Caller, Category, Resource
from tt_keras.research.benchmarks.executed.program import Flaw
from tt_keras.research.benchmarks.executed.recipes import bystander
from tt_keras.research.benchmarks.executed.wording import Check
from tt_keras.research.benchmarks.executed.writer import (
    Recipe,
    Variable,
    Writer,
    either,
    is_fatal,
    never_jumps,
    returns_failure,
)

_NO_MEMORY = "out of memory"
_NUMBERS = Resource("numbers", Category.ARRAY, "int *", "calloc(4, sizeof(int))", "$p[0]")


def _session(w: Writer, flaw: Flaw) -> None:
    """Uses an object with two members. The flaw is in its constructor or its destructor."""
    member = Variable("s->data", w.resource([Category.STRING, Category.ARRAY, Category.STREAM]))
    first_test = f"if (!s) {w.helper_exit('', 'NULL')}"
    second_test = f"if (!s->data) {w.helper_exit('free(s);', 'NULL')}"
    release, first_mark, second_mark, use_mark = member.release, "@acquired ", "", ""
    if flaw is Flaw.MEMBER:
        release, first_mark, second_mark = either(release, "@warn "), "", "@acquired "
        w.warning = member.leak, "s->data"
    elif flaw is Flaw.NULL:
        first_test, use_mark = either(first_test, ""), "@warn "
        w.warning = Check.NULL, "s"
    else:
        second_test = either(second_test, "if (!s->data) @warn return NULL;")
        w.warning = Check.MEMORY_LEAK, "s"
    w.define(
        f"struct session {{ int uses; {member.resource.type}data; }};",
        f"""struct session *session_open(const char *text) {{
        {first_mark}struct session *s = malloc(sizeof *s); {first_test} {use_mark}s->uses = 1;
        {second_mark}s->data = {member.resource.acquire}; {second_test}
        {member.spell(member.resource.fill)} return s; }}""",
        f"void session_close(struct session *s) {{ if (!s) return; {release} free(s); }}",
    )
    value = member.resource.value.replace("$p", "$p->data")
    session = Resource(
        "session",
        Category.OBJECT,
        "struct session *",
        "session_open(text)",
        value,
        release="session_close($p);",
    )
    w.use(w.acquire(session, tested="none" if w.convention.is_fatal else "both", name="current"))
    w.write(w.flow())
    w.finish()


def _destructor_forgets_a_member(w: Writer) -> None:
    _session(w, Flaw.MEMBER)


def _constructor_without_a_test(w: Writer) -> None:
    _session(w, Flaw.NULL)


def _constructor_leaks_on_failure(w: Writer) -> None:
    _session(w, Flaw.LEAK)


def _leak_in_each_round(w: Writer) -> None:
    bystander(w)
    variable = Variable("part", w.resource())
    resource = variable.resource
    w.write(f"""{w.flow()} for (int round = 0; round < 2; round++) {{
        @acquired {resource.type}part = {resource.acquire};""")
    w.write(f"if ({w.is_empty(variable)}) @fail", why="no resources")
    w.use(variable)
    leave = w.rng.choice(["continue;", "break;"])
    skip = either(f"{{ {variable.release} {leave} }}", f"@warn {leave}")
    w.write(f"if (text[0] == ' ') {skip} total += round; {variable.release} }}")
    w.finish()
    w.warning = variable.leak, "part"


def _pointer_that_advances(w: Writer) -> None:
    loop = w.rng.choice(
        ["while (*rest++) total++;", 'while (strsep(&rest, ",") != NULL) total += 2;']
    )
    w.write(f"{w.flow()} @acquired char *rest = strdup(text);")
    w.write("if (!rest) @fail", why=_NO_MEMORY)
    w.write(either(f"char *start = rest; {loop} free(start);", loop))
    w.finish(mark="@warn ")
    w.warning = Check.MEMORY_LEAK, "rest"


def _array_of_streams(w: Writer) -> None:
    w.define(PATH)
    w.write(f"{w.flow()} @acquired FILE **inputs = calloc(2, sizeof *inputs);")
    w.write("if (!inputs) @fail", why=_NO_MEMORY)
    w.write("""for (int k = 0; k < 2; k++) { inputs[k] = fopen(CONFIG_PATH, "r");
        if (inputs[k]) total += fgetc(inputs[k]); }""")
    close_each = "for (int k = 0; k < 2; k++) { if (inputs[k]) fclose(inputs[k]); }"
    w.write(either(f"{close_each} free(inputs);", ""))
    w.finish(mark="@warn ")
    w.warning = Check.MEMORY_LEAK, "inputs"


def _growing_array(w: Writer) -> None:
    bystander(w)
    w.declarations.append("size_t used, room = 4;")
    w.write(w.flow())
    w.acquire(_NUMBERS, name="codes")
    w.write("for (used = 0; used < 7 && text[used]; used++) { if (used == room) { room *= 2;")
    size = "room * sizeof *codes"
    correct = f"int *grown = realloc(codes, {size}); if (!grown) {w.failure(_NO_MEMORY)}"
    flawed = f"@warn codes = realloc(codes, {size});"
    if not w.convention.is_fatal and w.rng.random() < 0.7:
        flawed += f" if (!codes) {w.failure(_NO_MEMORY, without='codes')}"
    w.write(either(f"{correct} codes = grown;", flawed))
    w.write("} codes[used] = text[used]; } total += codes[0] + codes[used - 1];")
    w.finish()
    w.warning = Check.REALLOC, "codes"


def _vector_that_outlives_a_failure(w: Writer) -> None:
    correct = """size_t room = v->room ? v->room * 2 : 1;
        int *items = realloc(v->items, room * sizeof *items); if (!items) return -1;
        v->items = items; v->room = room;"""
    flawed = w.rng.choice(
        [
            """v->room = v->room ? v->room * 2 : 1;
            @warn v->items = realloc(v->items, v->room * sizeof *v->items);
            if (!v->items) return -1;""",
            """size_t room = v->room ? v->room * 2 : 1;
            @warn v->items = realloc(v->items, room * sizeof *v->items);
            if (!v->items) return -1; v->room = room;""",
        ]
    )
    w.define(
        "struct vector { int *items; size_t used; size_t room; };",
        f"""int vector_push(struct vector *v, int item) {{ if (v->used == v->room) {{
        {either(correct, flawed)} }} v->items[v->used++] = item; return 0; }}""",
    )
    w.caller = Caller(
        "struct vector *seen",
        "&seen",
        "struct vector seen = {0};",
        at_end="""for (size_t k = 0; k < seen.used; k++) printf("%d\\n", seen.items[k]);
        free(seen.items);""",
    )
    w.write("if (vector_push(seen, text[0]) != 0) @fail", why=_NO_MEMORY)
    w.write(w.flow())
    w.finish()
    w.warning = Check.REALLOC, "v->items"


def _shrinking_to_nothing(w: Writer) -> None:
    w.declarations.append("size_t used = 0;")
    w.write(w.flow())
    w.acquire(_NUMBERS, name="digits")
    w.write("""for (const char *c = text; *c && used < 4; c++) {
        if (*c >= '0' && *c <= '9') digits[used++] = *c - '0'; }""")
    size = "used * sizeof *digits"
    correct = f"""if (used > 0) {{ int *fitted = realloc(digits, {size});
        if (fitted) digits = fitted; }}"""
    w.write(either(correct, f"@warn digits = realloc(digits, {size});"))
    w.write("while (used > 0) total += digits[--used];")
    w.finish()
    w.warning = Check.REALLOC, "digits"


def _list_freed_while_walked(w: Writer) -> None:
    correct = "while (list) { struct link *next = list->next; free(list); list = next; }"
    flawed = w.rng.choice(
        [
            "while (list) { @released free(list); @warn list = list->next; }",
            "@warn for (; list; list = list->next) @released free(list);",
        ]
    )
    w.define(
        "struct link { struct link *next; int code; };",
        f"void links_free(struct link *list) {{ {either(correct, flawed)} }}",
        """struct link *links_of(const char *s) { struct link *head = NULL;
        for (int k = 0; k < 2; k++) { struct link *made = malloc(sizeof *made);
        if (!made) { links_free(head); return NULL; }
        made->code = s[k]; made->next = head; head = made; } return head; }""",
    )
    links = Resource(
        "links",
        Category.OBJECT,
        "struct link *",
        "links_of(text)",
        "$p->code",
        "",
        "links_free($p);",
    )
    w.use(w.acquire(links, name="links"))
    w.write(w.flow())
    w.finish()
    w.warning = Check.USE_AFTER_FREE, "list"


def _unset_when_nothing_is_found(w: Writer) -> None:
    declared, first, found, test, read = w.rng.choice(
        [
            ("int where", "-1", "k", "where != -1", "where + 1"),
            ("const char *where", "NULL", "text + k", "where != NULL", "atoi(where + 1)"),
            ("int where", "0", "1", "where", "10"),
        ]
    )
    w.declarations.append(either(f"{declared} = {first};", f"@acquired {declared};"))
    bystander(w)
    w.write(f"""{w.flow()} for (int k = 0; text[k]; k++) {{ if (text[k] == ',') where = {found}; }}
        @warn if ({test}) total += {read};""")
    w.finish()
    w.warning = Check.UNSET, "where"


def _descriptor_that_holds_a_lock(w: Writer) -> None:
    w.define(
        PATH,
        """int is_locked(void) { int locked, probe = open(CONFIG_PATH, O_RDONLY);
        if (probe < 0) return -1; locked = flock(probe, LOCK_EX | LOCK_NB) != 0; close(probe);
        return locked; }""",
    )
    w.caller = Caller(at_end='printf("locked: %d\\n", is_locked());')
    w.write(w.flow())
    lock = w.acquire(OPEN, "@acquired ")
    w.write(f"if (flock({lock.name}, LOCK_SH | LOCK_NB) != 0) @fail", why="busy")
    w.disown(lock)
    w.finish(mark="@warn ")
    w.warning = lock.leak, lock.name


def _descriptor_that_a_stream_owns(w: Writer) -> None:
    w.write(w.flow())
    descriptor = w.acquire(OPEN, "@acquired ")
    stream = w.acquire(dataclasses.replace(FOPEN, acquire=f'fdopen({descriptor.name}, "r")'))
    w.disown(descriptor)
    w.use(stream)
    w.finish(mark="@warn ")
    w.warning = descriptor.leak, descriptor.name


def _interior_pointer_is_returned(w: Writer) -> None:
    w.define(
        "struct header { size_t length; char bytes[]; };",
        f"""char *string_new(const char *s) {{ size_t length = strlen(s);
        @acquired struct header *h = malloc(sizeof *h + length + 1);
        if (!h) {w.helper_exit("", "NULL")} h->length = length; memcpy(h->bytes, s, length + 1);
        @warn return h->bytes; }}""",
        "void string_free(char *s) { if (s) free(s - sizeof(struct header)); }",
    )
    string = dataclasses.replace(STRDUP, acquire="string_new(text)", release="string_free($p);")
    w.use(w.acquire(string))
    w.write(w.flow())
    w.finish()
    w.warning = Check.MEMORY_LEAK, "h"


def _allocator_that_cannot_fail(w: Writer) -> None:
    w.define(f"""char *xstrdup(const char *s) {{ char *made = strdup(s);
        if (!made) {w.helper_exit("", "NULL")} return made; }}""")
    string = Resource("xstrdup", Category.STRING, "char *", "xstrdup(text)", LENGTH)
    w.use(w.acquire(string, "@acquired ", tested="none", name="name"), "@warn ")
    w.write(w.flow())
    w.finish()
    w.warning = Check.NULL, "name"


def _pointer_reset_after_release(w: Writer) -> None:
    variable = w.acquire(w.resource([Category.STRING, Category.ARRAY]))
    w.define("#define DISCARD(p) do { free(p); (p) = NULL; } while (0)")
    w.use(variable)
    w.write(f"{w.flow()} if (text[0] == ' ') @released DISCARD({variable.name});")
    w.finish(warns_at=variable)
    w.warning = Check.DOUBLE_FREE, variable.name


RECIPES = (
    Recipe(Flaw.MEMBER, _destructor_forgets_a_member, weight=4),
    Recipe(Flaw.NULL, _constructor_without_a_test, weight=3),
    Recipe(Flaw.LEAK, _constructor_leaks_on_failure, returns_failure),
    Recipe(Flaw.LEAK, _leak_in_each_round, weight=2),
    Recipe(Flaw.LEAK, _pointer_that_advances, never_jumps),
    Recipe(Flaw.LEAK, _array_of_streams, never_jumps),
    Recipe(Flaw.REALLOC, _growing_array, weight=3),
    Recipe(Flaw.REALLOC, _vector_that_outlives_a_failure, returns_failure, 2),
    Recipe(Flaw.REALLOC, _shrinking_to_nothing),
    Recipe(Flaw.USE_AFTER_FREE, _list_freed_while_walked),
    Recipe(Flaw.UNSET, _unset_when_nothing_is_found, weight=2),
    Recipe(Flaw.NONE, _descriptor_that_holds_a_lock),
    Recipe(Flaw.NONE, _descriptor_that_a_stream_owns),
    Recipe(Flaw.NONE, _interior_pointer_is_returned),
    Recipe(Flaw.NONE, _allocator_that_cannot_fail, is_fatal),
    Recipe(Flaw.NONE, _pointer_reset_after_release),
)
