"""What the functions of the C standard and of POSIX do with their arguments.

A function that is not listed may keep whatever it is given. Each argument has a letter:

    -  a number, or anything else that is not followed
    r  is read, and must not be null          R  the same, and may be null
    w  is written, and must not be null       W  the same, and may be null
    h  a stream or a directory in use         d  a descriptor in use
    u  is read and written, and must not be null
    c  is copied byte by byte                 e  gets a pointer into the first argument
    C  the same, and may be null
    k  is kept                                f  is released, and must be valid
    F  is released, and may be null           *  the letter before it stands for all the rest
"""

import enum
import re
from typing import NamedTuple

MEMORY, FILE, LOOKUP = "memory", "file", "lookup"
# Among the calls that a path has made, this stands for all that use a stream or a descriptor.
INPUT_OR_OUTPUT = "<input or output>"


@enum.unique
class Result(enum.Enum):
    """What a function returns."""

    NUMBER = "any number, or nothing"
    COUNT = "a number that is not negative"
    STATUS = "0, or -1 on failure"
    COUNT_OR_ERROR = "a number that is not negative, or -1 on failure"
    FIRST = "its first argument"
    FIRST_OR_NULL = "its first argument, or NULL"
    INSIDE = "a pointer into its first argument, or a number that stands for it"
    INSIDE_OR_NULL = "a pointer into its first argument, or NULL"
    STATIC = "a pointer to the library's own memory"
    STATIC_OR_NULL = "a pointer to the library's own memory, or NULL"
    NEW = "a resource, or on failure NULL, or -1 for a descriptor"
    NEVER = "it does not return"
    SPECIAL = "`calls` has a model of it"


class Entry(NamedTuple):
    """A function. `release` names the one that gives back what it acquires or releases."""

    roles: str
    result: Result
    release: str = ""

    def role(self, position: int) -> str:
        """Returns the letter of an argument."""
        if self.roles.endswith("*"):
            return self.roles[min(position, len(self.roles) - 2)]
        return self.roles[position : position + 1] or "-"


_LISTED = {
    (Result.NUMBER, ""): """
        abs:- labs:- llabs:- atof:r atoi:r atol:r atoll:r strtod:re strtof:re strtold:re strtol:re-
        strtoll:re- strtoul:re- strtoull:re- strtoimax:re- strtoumax:re- memcmp:rr- bcmp:rr-
        strcmp:rr strncmp:rr- strcasecmp:rr strncasecmp:rr- strcoll:rr wcscmp:rr wcsncmp:rr-
        strverscmp:rr fnmatch:rr- printf:rR* fprintf:hrR* dprintf:drR* sprintf:wrR* snprintf:W-rR*
        vprintf:rR vfprintf:hrR vdprintf:drR vsprintf:wrR vsnprintf:W-rR wprintf:rR* fwprintf:hrR*
        swprintf:w-rR* scanf:rw* fscanf:hrw* sscanf:rrw* puts:r fputs:rh putchar:- putc:-h fputc:-h
        getchar: getc:h fgetc:h getc_unlocked:h putc_unlocked:-h ungetc:-h feof:h ferror:h
        clearerr:h rewind:h fflush:R ftell:h ftello:h perror:R syslog:-rR* vsyslog:-rR warn:R*
        warnx:R* vwarn:R* vwarnx:R* flockfile:h funlockfile:h rand: srand:- random: srandom:-
        rand_r:w drand48: time:W clock: difftime:-- mktime:w alarm:- system:R
        getpid: getppid: getuid: geteuid: getgid: getegid: umask:- sysconf:- getpagesize: isatty:-
        isalnum:- isalpha:- isblank:- iscntrl:- isdigit:- isgraph:- islower:- isprint:- ispunct:-
        isspace:- isupper:- isxdigit:- isascii:- tolower:- toupper:- ceil:- floor:- round:- fabs:-
        fabsf:- fmod:-- sqrt:- sqrtf:- pow:-- powf:-- exp:- expf:- log:- logf:- log2:- log10:- sin:-
        cos:- tan:- atan:- atan2:-- isnan:- isinf:- isfinite:- htons:- htonl:- ntohs:- ntohl:-
        inet_addr:r inet_aton:rw inet_pton:-rw rewinddir:h bzero:w- explicit_bzero:w- bcopy:cw-
        qsort:C--- regexec:rr-W- ioctl:d-W* fork: waitpid:-W- wait:W
        poll:W-- select:-WWWW mbstowcs:Wr- wcstombs:Wr- atexit:- signal:--
        putenv:k setbuf:hk setvbuf:hk-- openlog:k-- pthread_create:wR-k pthread_setspecific:-k
        pthread_join:-W pthread_detach:- pthread_self: pthread_mutex_init:wR pthread_cond_init:wR
        pthread_mutex_destroy:R pthread_cond_destroy:R pthread_cond_signal:R
        pthread_cond_broadcast:R S_ISDIR:- S_ISREG:- S_ISLNK:- WIFEXITED:- WEXITSTATUS:- FD_ZERO:w
        FD_SET:-w FD_CLR:-w FD_ISSET:-R va_copy:kk""",
    (Result.COUNT, ""): """
        strlen:r strnlen:r- wcslen:r strspn:rr strcspn:rr strlcpy:wr- strlcat:ur- strxfrm:Wr-
        strftime:w-rr malloc_usable_size:R fread:w--h fwrite:c--h""",
    (Result.STATUS, ""): """
        access:r- chdir:r chmod:r- chown:r-- fchdir:d fchmod:d- fchown:d-- stat:rw lstat:rw fstat:dw
        fstatat:-rw- mkdir:r- mkfifo:r- rmdir:r remove:r rename:rr unlink:r unlinkat:-r- link:rr
        symlink:rr truncate:r- ftruncate:d- fsync:d fdatasync:d utime:rR utimes:rR fseek:h--
        fseeko:h-- fgetpos:hw fsetpos:hr bind:dr- connect:dr- listen:d- shutdown:d-
        setsockopt:d--R- getsockopt:d--ww getsockname:dww getpeername:dww gethostname:w- setenv:rr-
        unsetenv:r kill:-- raise:- gettimeofday:WW clock_gettime:-w sigaction:-RW
        sigemptyset:w sigaddset:w- tcgetattr:dw tcsetattr:d-r execv:rr execvp:rr execve:rrR
        execl:rR* execlp:rR* setuid:- setgid:- getrlimit:-w setrlimit:-r munmap:k-""",
    (Result.COUNT_OR_ERROR, ""): """
        read:dw- write:dc- pread:dw-- pwrite:dc-- recv:dw-- send:dc-- recvfrom:dw--WW sendto:dc--R-
        lseek:d-- readlink:rw- dup2:d- dup3:d--""",
    (Result.FIRST, ""): """
        memcpy:wc- memmove:wc- strcpy:wr strncpy:wr- wcscpy:wr wcsncpy:wr- wcscat:ur wmemcpy:wr-
        wmemset:w-- strcat:ur strncat:ur-""",
    (Result.FIRST_OR_NULL, ""): "fgets:w-h gets:w fgetws:w-h mkdtemp:u",
    (Result.INSIDE, ""): """
        basename:R dirname:R stpcpy:wr stpncpy:wr- mempcpy:wc- strchrnul:r- fileno:h dirfd:h
        gettext:r""",
    (Result.INSIDE_OR_NULL, ""): """
        memchr:r-- memrchr:r-- memmem:r-r- strchr:r- strrchr:r- strstr:rr strcasestr:rr strpbrk:rr
        index:r- rindex:r- wcschr:r- wcsrchr:r- wcsstr:rr strptime:rrw readdir:h""",
    (Result.STATIC, ""): "strerror:- strsignal:- gai_strerror:- inet_ntoa:- alloca:-",
    (Result.STATIC_OR_NULL, ""): """
        getenv:r secure_getenv:r getlogin: getpwnam:r getpwuid:- getgrnam:r getgrgid:- gmtime:r
        localtime:r ctime:r asctime:r setlocale:-R gethostbyname:r ttyname:-""",
    (Result.NEW, "free"): """
        malloc:- calloc:-- aligned_alloc:-- memalign:-- valloc:- strdup:r strndup:r- wcsdup:r
        _strdup:r""",
    (Result.NEW, "fclose"): "fopen:rr fopen64:rr tmpfile:",
    (Result.NEW, "pclose"): "popen:rr",
    (Result.NEW, "closedir"): "opendir:r",
    (Result.NEW, "close"): """
        open:r- open64:r- openat:-r- creat:r- socket:- accept:dWW accept4:dWW- dup:d mkstemp:u
        mkostemp:u- epoll_create:- epoll_create1:- eventfd:- shm_open:r-""",
    (Result.NUMBER, "free"): "free:F",
    (Result.STATUS, "fclose"): "fclose:f",
    (Result.NUMBER, "pclose"): "pclose:f",
    (Result.STATUS, "closedir"): "closedir:f",
    (Result.STATUS, "close"): "close:f",
    (Result.NUMBER, "freeaddrinfo"): "freeaddrinfo:f",
    (Result.NEVER, ""): """
        exit:- _exit:- _Exit:- quick_exit:- abort: err:-R* errx:-R* verr:-R* verrx:-R* longjmp:--
        siglongjmp:-- pthread_exit:k __builtin_unreachable: __builtin_trap:""",
    (Result.SPECIAL, ""): """
        memset:w-- strtok:Rr strtok_r:Rr- strsep:-r flock:d- lockf:d-- fcntl:d-W freopen:Rrh
        va_start:-- va_end:- va_arg:-- pthread_mutex_lock:- pthread_mutex_unlock:-
        pthread_mutex_trylock:-
        pthread_rwlock_rdlock:- pthread_rwlock_wrlock:- pthread_rwlock_unlock:-""",
    (Result.SPECIAL, "free"): """
        realloc:-- reallocarray:--- realpath:rW getcwd:W- getline:--h getdelim:---h asprintf:-rR*
        vasprintf:-rR posix_memalign:---""",
    (Result.SPECIAL, "fclose"): "fdopen:dr fmemopen:R-r open_memstream:--",
    (Result.SPECIAL, "closedir"): "fdopendir:d",
    (Result.SPECIAL, "close"): "pipe:- pipe2:-- socketpair:----",
    (Result.SPECIAL, "freeaddrinfo"): "getaddrinfo:RRR-",
}
TABLE = {
    name: Entry(roles, result, release)
    for (result, release), listed in _LISTED.items()
    for name, roles in (entry.split(":") for entry in listed.split())
}
# Where each function has its format.
FORMATS = {"printf": 0, "fprintf": 1, "sprintf": 1, "syslog": 1, "dprintf": 1, "snprintf": 2}
LOGS = frozenset("perror fprintf fputs puts printf syslog warn warnx vfprintf fflush".split())
# These leave nothing behind that would have to be undone, and nothing that a close would end.
_PASSING = re.compile(
    r"(str|wcs|w?mem|is|to|ato|get|S_|W|hton|ntoh|inet_|va_|pthread_(mutex|rwlock)_\w*lock)\w*|"
    r"\w*(alloc|printf|scanf|time|stat|dir|fileno|rand|random|abs)|free|malloc_usable_size|_strdup|bzero|bcopy|bcmp|qsort|access|"
    r"f?(open|close|read|write|puts?|putc|getc|gets|eof|error|flush|tello?|seeko?|sync)|fdopen|"
    r"putchar|ungetc|perror|syslog|warnx?|rewind|clearerr|lseek|pread|pwrite|realpath|basename|dirname|"
    r"socket|accept|connect|send|sendto|recv|recvfrom|setsockopt|pipe|dup|creat|tmpfile|ftruncate|"
    r"ceil|floor|round|fmod|sqrt|pow|exp|log|log2|log10|sin|cos|tan|atan|atan2"
)
LASTING = frozenset(
    [*(name for name in TABLE if not _PASSING.fullmatch(name)), "chdir", "fchdir", "mkdir", "rmdir"]
)
CONSTANTS = {
    "EXIT_SUCCESS": 0,
    "EXIT_FAILURE": 1,
    "EOF": -1,
    "STDIN_FILENO": 0,
    "STDOUT_FILENO": 1,
    "STDERR_FILENO": 2,
}
ERRORS = frozenset(
    """E2BIG EACCES EAGAIN EBADF EBUSY EEXIST EFAULT EINTR EINVAL EIO ENOBUFS ENODEV ENOENT ENOMEM
    ENOSPC ENOSYS ENOTSUP EOVERFLOW EPERM EPROTO ERANGE ETIMEDOUT""".split()
)


def failure_of(release: str) -> str:
    """Names the class of failure of the functions whose results one function releases."""
    return MEMORY if release == "free" else FILE
