"""Programs that a repair can easily harm, and flaws that are easily missed, judged by running them.

An outcome must hold with the suggestions applied. It must hold for the fixes alone too, unless
there are none.
"""

import pathlib
import shutil
import subprocess
from typing import NamedTuple

import pytest

from tt_keras.research.benchmarks.executed import runner
from tt_keras.research.benchmarks.executed.program import DATA_FILE

INPUTS = pathlib.Path(__file__).parent / "inputs"

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("gcc", "cppcheck", "clang-tidy"))), reason="needs the analyzers"
)


class Repair(NamedTuple):
    original: str
    fixed: str
    suggested: str
    reasons: str

    def runs(self, main=None, definitions="", macros=""):
        """Returns the original's runs, then each patched version's. In run `n`, call `n` fails.

        Args:
            main: The body of a `main` that replaces the file's own.
            definitions: Those of the functions that the file only declares.
            macros: Lines that come before the file.
        """
        patched = {self.suggested} | ({self.fixed} - {self.original})
        for text in patched - {self.original}:
            assert runner.compile_error({"input.c": text}, ["input.c"]) == "", text
        driver = f"#undef main\n{definitions}\nint main(void) {{ {main} return 0; }}"
        programs = [
            {"first.c": f"{macros}\n#define main own_main", "input.c": text, "driver.c": driver}
            if main
            else {"input.c": text}
            for text in (self.original, *patched)
        ]
        results = runner.execute(programs)
        assert not [error for error in results if isinstance(error, str)]
        return [[run for case, run in runs.items() if not case.arguments] for runs in results]

    def assert_harmless(self, *driver, **options):
        """Checks that each run without a fault is as it was. Returns the patched versions' runs."""
        before, *versions = self.runs(*driver, **options)
        for after in versions:
            for old, new in zip(before, after, strict=False):
                if not old.fault:
                    unleaked = {"blocks": 0, "descriptors": 0}
                    assert new._replace(**unleaked) == old._replace(**unleaked), self.suggested
                    assert new.blocks <= old.blocks and new.descriptors <= old.descriptors
        return versions

    def assert_clean(self, *driver, **options):
        """Also checks that no run has a fault or a leak."""
        versions = self.assert_harmless(*driver, **options)
        for run in (run for runs in versions for run in runs):
            assert (run.fault, run.blocks, run.descriptors) == ("", 0, 0), self.reasons
        return versions


@pytest.fixture
def repair(c_corrector, tmp_path, monkeypatch):
    """Repairs one input alone in an empty folder, from analyzers or from a log."""
    monkeypatch.chdir(tmp_path)

    def run(name, analyzers=("gcc", "cppcheck"), log=None):
        path = pathlib.Path(shutil.copy(INPUTS / name, tmp_path))
        text = path.read_text()
        if log is None:
            result = c_corrector.analyze([path.name], analyzers)
        else:
            result = c_corrector.repair_warnings(log, [path.name])
        reasons = "\n".join(f"{x.warning.line}: {x.outcome}: {x.reason}" for x in result.accounts)
        if not result.files:
            return Repair(text, text, text, reasons)
        correction = result.files[0].correction
        return Repair(text, correction.text, correction.with_suggestions(text).text, reasons)

    return run


BORROWERS = f"""
    printf("%d %d\\n", second_field("1,2"), second_field_r("1,2"));
    printf("%d\\n", port_of("h:80"));
    printf("%d %d %d\\n", suffix("12k"), key_of("a KEY=7"), split("1,2"));
    char *name = first_entry(".");
    printf("%d\\n", name && *name);
    printf("%d\\n", fcntl(descriptor("{DATA_FILE}"), F_GETFD) >= 0);
    char *line = read_line(fmemopen("one\\n", 4, "r"));
    puts(line ? line : "none");
    printf("%d\\n", counted(fmemopen("two\\n", 4, "r")));
    printf("%d\\n", streamed("{DATA_FILE}"));
    printf("%d\\n", resolved("/"));
    to_log("/dev/null");
    fprintf(stderr, "%d\\n", puts("logged") >= 0 && fflush(stdout) == 0);"""


def test_nothing_is_released_while_the_c_library_lends_it_out(repair):
    for runs in repair("harmed/borrowed.c").assert_harmless(BORROWERS):
        assert runs[0].output.startswith("2 2\nh\n80\n0\n107 7 1\n1\n1\none\n")
        assert {run.fault for run in runs} <= {"", "undefined-behaviour"}


@pytest.mark.parametrize(
    ("name", "analyzers", "output"),
    [
        ("helper_returns_argument.c", ("gcc", "cppcheck"), "12\n"),
        ("array_member_escapes.c", ("cppcheck",), "hi\n"),
    ],
)
def test_nothing_is_released_while_a_helper_or_member_lends_it(repair, name, analyzers, output):
    for runs in repair(f"harmed/{name}", analyzers).assert_harmless():
        assert runs[0].output == output


def test_the_first_pointer_is_freed_after_strsep(repair):
    main = 'printf("%d", has_flag("a,b,c", "b")); printf("%d", has_flag("a,b", "z"));'
    for runs in repair("harmed/strsep.c", ["auto"]).assert_clean(main):
        assert runs[0].output == "10"


def test_the_first_pointer_is_freed_after_a_loop_advances_it(repair):
    command = "gcc -fanalyzer -c -o /dev/null pointer_advances.c".split()
    log = subprocess.run(command, cwd=INPUTS / "harmed", capture_output=True, text=True).stderr
    for runs in repair("harmed/pointer_advances.c", log=log).assert_clean():
        assert runs[0].output == "18\n"


def test_a_new_exit_frees_buffers_and_not_counts(repair):
    main = """FILE *in = fmemopen("a\\n", 2, "r");
        int first = counted(in), second = printed(1), third = aligned(8);
        fclose(in); fprintf(stderr, "%d %d %d", first, second, third);"""
    log = (INPUTS / "harmed/counts.log").read_text()
    for runs in repair("harmed/counts.c", log=log).assert_clean(main):
        assert [run.errors for run in runs] == ["0 0 0", "-1 0 0", "0 -1 0", "0 0 -1"]


@pytest.mark.parametrize("name", ["lock.c", "stdfd.c", "guard_blank_line.c"])
def test_a_correct_program_gets_no_edit(repair, name):
    result = repair(f"harmed/{name}")
    assert result.suggested == result.fixed == result.original


@pytest.mark.parametrize("name", ["constant_format.c", "free_is_a_parameter.c"])
def test_no_edit_is_made_without_an_analyzer(c_corrector, name):
    text = (INPUTS / "harmed" / name).read_text()
    assert c_corrector.correct(text, name, suggestions=True).text == text


def test_no_fix_frees_what_an_unseen_callee_may_keep(c_corrector, tmp_path):
    source = shutil.copytree(INPUTS / "harmed/unseen_callee", tmp_path / "project") / "src"
    result = c_corrector.analyze([source], ["gcc", "cppcheck"])
    assert all(file.correction.text == (source / "a1.c").read_text() for file in result.files)
    assert not result.unanalyzed


def test_a_failed_realloc_leaves_the_capacity_as_it_was(repair):
    main = """int failed = 0;
        for (int i = 0; i < 40; i++) failed += record(i) != 0;
        printf("%d", (int)used + failed); free(samples);"""
    for runs in repair("harmed/capacity.c").assert_clean(main):
        assert {run.output for run in runs} == {"40"}


def test_a_realloc_to_nothing_does_not_free_twice(repair):
    for runs in repair("harmed/realloc_zero_double_free.c").assert_clean():
        assert runs[0].output == "0 numbers\n"


NO_MEMORY = "no memory\n"
FATAL = {
    "harmed/void_skips_work.c": ("float v[2] = {1, 2}; rotate_tiles(v, 2, 1);", NO_MEMORY),
    "harmed/fopen_silent_return.c": ('save_scores(".", 1);', "cannot open ./scores.txt\n"),
    "harmed/null_means_end.c": (
        'FILE *in = fmemopen("a", 1, "r"); printf("%d", count_records(in)); fclose(in);',
        NO_MEMORY,
    ),
    "harmed/null_moves_to_callers.c": ("pile *p = new_pile(); p->depth++; free(p);", NO_MEMORY),
    "harmed/realloc_null_means_none.c": (
        """FILE *in = fmemopen("1 2 3 4 5 6 7 8 9", 17, "r");
        printf("%d", sum_marks(in)); fclose(in);""",
        NO_MEMORY,
    ),
    "missed/struct_return_fatal_helper.c": ("free(new_unit((part){1}).inner);", NO_MEMORY),
}


@pytest.mark.parametrize("name", FATAL)
def test_a_failure_calls_the_files_own_fatal_helper(repair, name):
    main, message = FATAL[name]
    for _, *failing in repair(name).assert_clean(main, "double score(int k) { return k; }"):
        assert {(run.status, run.errors) for run in failing} == {(2, message)}


def test_a_new_exit_restores_the_screen_as_the_other_does(repair):
    definitions = """void screen_restore(void) { puts("restored"); }
        void compare_streams(FILE *a, FILE *b) {}"""
    main = f'struct slot gone = {{GONE, "{DATA_FILE}"}}; sweep(&gone, 1, 1);'
    for run, *_ in repair("harmed/exit_in_ui.c").assert_clean(main, definitions):
        assert (run.status, run.output) == (1, "restored\n")
        assert run.errors


def test_a_refused_command_is_reported_as_the_other_is(repair):
    definitions = """void do_probe(char *site, char *port, int depth) { puts("probe"); }
        void do_list(char *site, int depth) { puts("list"); }"""
    main = 'dispatch(3, (char *[]){"x", "list", "a"}); dispatch(3, (char *[]){"x", "probe", "a"});'
    for (run,) in repair("harmed/command_ignored.c").assert_clean(main, definitions):
        assert (run.returned, run.output) == (True, "list\n")
        assert run.errors


def test_a_null_test_covers_every_use(repair):
    definitions = "void spin(engine *e) {} int pick(double *odds, int n) { return odds[0]; }"
    main = "engine e = {0}; babble(&e, 1, 1);"
    for runs in repair("harmed/guard_one_use.c").assert_harmless(main, definitions):
        assert not runs[0].fault


def test_streams_are_closed_before_their_array_is_freed(repair):
    main = 'run_lanes((char *[]){"one.log", "two.log"}, 2);'
    definitions = 'void tally(int lanes) { puts("tally"); }'
    for runs in repair("harmed/frees_array_of_streams.c").assert_clean(main, definitions):
        assert runs[0].output == "tally\n"


ROWS = "int send_row(const char *row) { return puts(row); }"
EXPORTS = 'printf("%d", export_row("a", 0)); export_row("b", 1);'
SIZE_OF = f'printf("%ld", size_of("{DATA_FILE}"));'
LEAKS = {
    "macro_return.c": (
        'static char data[600]; printf("%d", frame(data, 600)); printf("%d", frame(data, 2));',
        "int push_frame(const char *data, size_t size) { return data[0]; }",
        [""],
    ),
    "ifdef.c": (EXPORTS, ROWS, ["", "#define STRICT_WIDTH"]),
    "nested.c": (SIZE_OF, "", ["", "#define fseek(...) -1"]),
    "long_else_if.c": (
        f'int out = 0; printf("%d", apply_setting("{DATA_FILE}", "w99", &out)); printf("%d", out);',
        "",
        ["", "#define fcntl(...) -1"],
    ),
    "second_exit_left.c": (
        f'free(read_stamp("absent")); free(read_stamp("{DATA_FILE}"));',
        "",
        [""],
    ),
    "borrowed_buffer_not_ours.c": ('mixer m = {0}; printf("%g", mix_pulses(&m, 3));', "", [""]),
}
# This is the output of cppcheck 2.10. It takes minutes on the chain, and it cannot see that the
# repair of `ifdef.c` repeats a condition, so that it would refuse that.
RECORDED = {
    "long_else_if.c": "long_else_if.c:12:9: warning: Resource leak: fd [resourceLeak]\n",
    "ifdef.c": "ifdef.c:13:9: warning: Memory leak: copy [memleak]\n",
}


@pytest.mark.parametrize("name", LEAKS)
def test_the_release_is_on_every_path(repair, name):
    main, definitions, settings = LEAKS[name]
    result = repair(f"missed/{name}", log=RECORDED.get(name))
    assert "looks false" not in result.reasons
    for macros in settings:
        result.assert_clean(main, definitions, macros)


def test_both_ends_of_a_pipe_are_closed(repair):
    # gcc 12 does not follow descriptors, so these lines are written in the words of later releases.
    lines = (INPUTS / "missed/libc.c").read_text().splitlines()
    opened = lines.index("    if (pipe(fds) < 0)") + 1
    log = "".join(
        f"libc.c:{opened + 3}:16: warning: leak of file descriptor 'fds[{end}]' [CWE-775]"
        f" [-Wanalyzer-fd-leak]\nlibc.c:{opened}:9: note: (1) opened here\n"
        for end in (0, 1)
    )
    result = repair("missed/libc.c", log=log)
    assert "looks false" not in result.reasons
    for macros in ("", "#define write(...) -1"):
        result.assert_clean('printf("%d", pipes());', macros=macros)


@pytest.mark.parametrize(
    ("name", "main", "definitions"),
    [
        (
            "offset_looks_false.c",
            "short row[2] = {4, 5}; pack_rows((short *[]){row}, 1, 2);",
            'void consume(const short *block) { printf("%d", block[1]); }',
        ),
        (
            "void_alloc_loop.c",
            "draw_ruler();",
            "int ruler_width(void) { return 3; } void ruler_show(const char *s) { puts(s); }",
        ),
    ],
)
def test_an_allocation_is_tested_before_any_use(repair, name, main, definitions):
    result = repair(f"missed/{name}")
    assert "looks false" not in result.reasons
    for sound, failing in result.assert_clean(main, definitions):
        assert sound.output and not failing.output


def test_an_unset_buffer_is_set(repair):
    result = repair("missed/unset_buffer_looks_false.c")
    assert "looks false" not in result.reasons
    for (run,) in result.runs("announce(1);")[1:]:
        assert (run.fault, run.output) == ("", ": turn 1\n")


def test_scanf_widths_leave_room_for_the_terminator(repair):
    main = """char line[128] = "a "; memset(line + 2, 'b', 100);
        parse_pair(line); parse_pair(line + 2);"""
    for (run,) in repair("missed/scanf_width.c").assert_clean(main):
        assert run.output == f"a={'b' * 63}\n{'b' * 63}={'b' * 37}\n"


def test_va_end_follows_the_last_use(repair):
    macros = '#undef va_end\n#define va_end(list) fputs(" ended", stderr)'
    for (run,) in repair("missed/va_end.c").runs('complain("%d", 1);', macros=macros)[1:]:
        assert run.errors == "1 ended"


def test_the_size_is_the_elements_and_not_a_pointers(repair):
    main = 'stage s = new_stage(2, 3); printf("%zu", malloc_usable_size(s.gain)); free(s.gain);'
    for run, *_ in repair("missed/sizeof_pointer.c", ["auto"]).runs(main, "#include <malloc.h>")[
        1:
    ]:
        assert run.output == "24"


def test_a_struct_that_is_copied_starts_as_zero(repair):
    main = 'table t; halve(&t, 8); printf("%d %d", t.rows, t.spans == NULL);'
    for (run,) in repair("missed/struct_zero_init.c").runs(main)[1:]:
        assert run.output == "4 1"
