"""The C that is compiled around a batch of programs, to make their calls fail and to run them."""

# A program's calls of these go to `judge_NAME`. The first group is what fails in turn.
INTERCEPTED = frozenset(
    """malloc calloc realloc reallocarray strdup strndup fopen fdopen tmpfile opendir open dup pipe
    fclose close read lseek""".split()
)

HEADERS = """dirent.h errno.h fcntl.h poll.h signal.h stdio.h stdlib.h string.h sys/mman.h
    sys/resource.h sys/wait.h unistd.h""".split()

# Freed memory is overwritten, so that a read inside the C library shows in the output.
ASAN_OPTIONS = (
    "detect_leaks=0:symbolize=0:malloc_context_size=0:handle_segv=0:handle_sigbus=0"
    ":allocator_may_return_null=1:max_allocation_size_mb=64:max_free_fill_size=4096"
)

BEFORE = r"""
const char *__asan_get_report_description(void);
int __sanitizer_install_malloc_and_free_hooks(
    void (*)(const volatile void *, size_t), void (*)(const volatile void *));

/* It lies in memory that the parent shares, so it outlives a crash. */
static struct judge_run { int calls, returned, blocks, descriptors; char fault[64]; } *judge_run;
static int judge_failing, judge_blocks;

static void judge_fault(const char *what)
{
    snprintf(judge_run->fault, sizeof judge_run->fault, "%s", what);
    _exit(0);
}

/* Leaving here saves the time of writing a report. */
void __asan_on_error(void) { judge_fault(__asan_get_report_description()); }

static int judge_fails(int error)
{
    if (++judge_run->calls != judge_failing)
        return 0;
    errno = error;
    return 1;
}

static long judge_checked(long result)
{
    if (result < 0 && errno == EBADF)
        judge_fault("bad-descriptor");
    return result;
}

#define JUDGE_MEMORY(call) (judge_fails(ENOMEM) ? NULL : call)
void *judge_malloc(size_t n) { return JUDGE_MEMORY(malloc(n)); }
void *judge_calloc(size_t n, size_t size) { return JUDGE_MEMORY(calloc(n, size)); }
char *judge_strdup(const char *s) { return JUDGE_MEMORY(strdup(s)); }
char *judge_strndup(const char *s, size_t n) { return JUDGE_MEMORY(strndup(s, n)); }
FILE *judge_fdopen(int fd, const char *mode) { return JUDGE_MEMORY(fdopen(fd, mode)); }
/* As in glibc, a size of 0 frees the block, and cannot fail. */
void *judge_realloc(void *p, size_t n) { return n ? JUDGE_MEMORY(realloc(p, n)) : realloc(p, n); }
void *judge_reallocarray(void *p, size_t n, size_t size) { return judge_realloc(p, n * size); }
FILE *judge_fopen(const char *s, const char *m) { return judge_fails(EMFILE) ? NULL : fopen(s, m); }
FILE *judge_tmpfile(void) { return judge_fails(EMFILE) ? NULL : tmpfile(); }
DIR *judge_opendir(const char *s) { return judge_fails(EMFILE) ? NULL : opendir(s); }
int judge_open(const char *s, int f, ...) { return judge_fails(EMFILE) ? -1 : open(s, f, 0600); }
int judge_dup(int fd) { return judge_fails(EMFILE) ? -1 : judge_checked(dup(fd)); }
int judge_pipe(int *fds) { return judge_fails(EMFILE) ? -1 : pipe(fds); }
int judge_close(int fd) { return judge_checked(close(fd)); }
ssize_t judge_read(int fd, void *to, size_t n) { return judge_checked(read(fd, to, n)); }
off_t judge_lseek(int fd, off_t by, int from) { return judge_checked(lseek(fd, by, from)); }

int judge_fclose(FILE *stream)
{
    /* The C library is not instrumented, so this read is what notices a closed stream. */
    (void)*(volatile char *)stream;
    return judge_checked(fclose(stream));
}
"""

# It needs `judge_mains` and `judge_arguments`, and prints one line for each run.
AFTER = r"""
#define JUDGE_COUNT(array) (int)(sizeof array / sizeof *array)
enum { JUDGE_DESCRIPTORS = 64, JUDGE_OUTPUT = 8192, JUDGE_CALLS = 100 };

static void judge_allocated(const volatile void *p, size_t n) { judge_blocks++; }
static void judge_freed(const volatile void *p) { judge_blocks--; }

static int judge_descriptors(void)
{
    struct pollfd all[JUDGE_DESCRIPTORS];
    int count = 0;
    for (int fd = 0; fd < JUDGE_DESCRIPTORS; fd++)
        all[fd] = (struct pollfd){fd, 0, 0};
    poll(all, JUDGE_DESCRIPTORS, 0);
    for (int fd = 0; fd < JUDGE_DESCRIPTORS; fd++)
        count += !(all[fd].revents & POLLNVAL);
    return count;
}

static void judge_child(int program, char **argv, int out, int err)
{
    int argc = 0, descriptors, status;
    while (argv[argc])
        argc++;
    setrlimit(RLIMIT_CPU, &(struct rlimit){1, 2});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){JUDGE_OUTPUT, JUDGE_OUTPUT});
    alarm(60);
    dup2(out, 1);
    dup2(err, 2);
    descriptors = judge_descriptors();
    judge_blocks = errno = 0;
    status = judge_mains[program](argc, argv);
    fflush(NULL);
    judge_run->returned = 1;
    judge_run->blocks = judge_blocks;
    judge_run->descriptors = judge_descriptors() - descriptors;
    _exit(status);
}

/* Moves a file's content to the end of a line, in hexadecimal. */
static char *judge_drain(int fd, char *end)
{
    static unsigned char bytes[JUDGE_OUTPUT];
    ssize_t size = pread(fd, bytes, sizeof bytes, 0);
    *end++ = '|';
    for (ssize_t i = 0; i < size; i++) {
        *end++ = "0123456789abcdef"[bytes[i] >> 4];
        *end++ = "0123456789abcdef"[bytes[i] & 15];
    }
    ftruncate(fd, 0);
    lseek(fd, 0, SEEK_SET);
    return end;
}

static void judge_once(int program, int input, int out, int err)
{
    static char line[4 * JUDGE_OUTPUT + 256];
    char *end = line;
    int status;
    pid_t child;
    memset(judge_run, 0, sizeof *judge_run);
    if ((child = fork()) == 0)
        judge_child(program, judge_arguments[input], out, err);
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        perror("cannot run a program");
        _exit(1);
    }
    end += sprintf(end, "%d %d %d %d %d %d %d %d|%s", program, input, judge_failing,
        WIFSIGNALED(status) ? WTERMSIG(status) : 0, WEXITSTATUS(status), judge_run->returned,
        judge_run->blocks, judge_run->descriptors, judge_run->fault);
    end = judge_drain(err, judge_drain(out, end));
    *end++ = '\n';
    write(1, line, end - line);
}

int main(void)
{
    static char buffer[BUFSIZ], input_buffer[BUFSIZ];
    int out = memfd_create("out", 0), err = memfd_create("err", 0);
    judge_run = mmap(
        NULL, sizeof *judge_run, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* Buffers that the C library allocated would count as leaks. */
    setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
    setvbuf(stdin, input_buffer, _IOFBF, sizeof input_buffer);
    __sanitizer_install_malloc_and_free_hooks(judge_allocated, judge_freed);
    for (int program = 0; program < JUDGE_COUNT(judge_mains) - 1; program++)
        for (int input = 0; input < JUDGE_COUNT(judge_arguments); input++) {
            int calls = 0;
            for (judge_failing = 0; judge_failing <= calls; judge_failing++) {
                judge_once(program, input, out, err);
                if (!judge_failing)
                    calls = judge_run->calls < JUDGE_CALLS ? judge_run->calls : JUDGE_CALLS;
            }
        }
    return 0;
}
"""
