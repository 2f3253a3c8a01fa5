"""What the commands share: flags, messages, exit statuses, and a quiet TensorFlow."""

import collections
import contextlib
import ctypes
import importlib
import io
import logging
import os
import pathlib
import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import NoReturn

from absl import flags

from tt_keras import tools
from tt_keras.config import Config
from tt_keras.errors import InputError, Stopped
from tt_keras.system import backend, parallel

DONE, FOUND_EDITS, BAD_INPUT = 0, 1, 2
_INTERRUPTED, _BROKEN_PIPE = 130, 141
_MAX_NARROW_WIDTH = 128
# Each of a run's shapes has some kernels of its own, and by default oneDNN keeps 1,024.
_KEPT_KERNELS = 8192
_MAX_LISTED = 20
_QUIET = "3"
_HELP = {"-h", "-help", "--help", "--helpfull", "--helpshort"}


class Command:
    """One absl binary. Its flags are its own, so importing it leaves `absl.flags.FLAGS` alone.

    Args:
        name: The command's name, which starts each of its messages.
        usage: What `--help` prints above the flags.
        takes_paths: Whether it has arguments besides its flags.

    Attributes:
        flags: Pass this as `flag_values` to define a flag.
    """

    def __init__(self, name: str, usage: str | None, takes_paths: bool = False) -> None:
        self.name, self._usage, self._takes_paths = name, usage or "", takes_paths
        self.flags = flags.FlagValues()

    def note(self, message: object) -> None:
        """Writes one line to standard error."""
        print(f"{self.name}: {message}", file=sys.stderr, flush=True)

    def require(self, *names: str) -> None:
        """Refuses to go on without these flags."""
        for name in names:
            if not self.flags[name].value:
                raise InputError(f"--{name} is required. See {self.name} --help.")

    def run(self, main: Callable[[list[str]], int], argv: Sequence[str] | None) -> NoReturn:
        """Parses the flags, calls `main` with the other arguments, and exits with its status."""
        arguments = list(sys.argv[1:] if argv is None else argv)
        # Otherwise absl has every library's warnings printed, such as one for each retry.
        logging.basicConfig(level=logging.ERROR)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
        try:
            if signal.getsignal(signal.SIGINT) is tools.stop_at_once:
                signal.signal(signal.SIGINT, signal.default_int_handler)
            status = self._help() if _HELP.intersection(arguments) else main(self._parse(arguments))
            sys.stdout.flush()
        except InputError as error:
            self.note(error)
            status = BAD_INPUT
        except Stopped as stop:
            self.note(stop)
            status = 128 + stop.signal
        except KeyboardInterrupt:
            self.note("interrupted")
            status = _INTERRUPTED
        except OSError as error:
            status = _BROKEN_PIPE if isinstance(error, BrokenPipeError) else BAD_INPUT
            if status == BAD_INPUT:
                self.note(f"{error.filename or 'cannot write'}: {error.strerror or error}")
            # Python flushes once more as it exits.
            with contextlib.suppress(OSError):
                if not error.filename:
                    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except Exception:
            # Python's own status would be 1, which stands for findings.
            traceback.print_exc()
            status = BAD_INPUT
        sys.exit(status)

    def _help(self) -> int:
        print(self._usage.strip(), "\nFlags:", sep="\n")
        for name in self.flags:
            flag = self.flags[name]
            default = f" Default: {flag.default}." if flag.default not in (None, []) else ""
            text = flag.help.replace(";\n    repeat this option to specify a list of values", "")
            print(flags.text_wrap(f"--{name}: {text}{default}", 100, "      ", "  "))
        return DONE

    def _parse(self, arguments: list[str]) -> list[str]:
        self.flags.unparse_flags()
        try:
            paths = self.flags([self.name, *arguments])[1:]
        except flags.Error as error:
            raise InputError(f"{str(error).rstrip('.')}. See {self.name} --help.") from None
        if paths and not self._takes_paths:
            raise InputError(f"unexpected argument '{paths[0]}'. See {self.name} --help.")
        return list(paths)


class Notes:
    """Lists the first few places with each outcome, and counts the others."""

    def __init__(self, command: Command) -> None:
        self._command = command
        self._counts: collections.Counter[str] = collections.Counter()

    def __call__(self, place: object, outcome: str = "skipped") -> None:
        self._counts[outcome] += 1
        if self._counts[outcome] <= _MAX_LISTED:
            self._command.note(f"{place} ({outcome})")

    def finish(self) -> None:
        """Says how many were not listed, and starts afresh."""
        for outcome, count in self._counts.items():
            if count > _MAX_LISTED:
                self._command.note(f"{count - _MAX_LISTED:,} more ({outcome})")
        self._counts.clear()


def data_weights(given: Sequence[str] | None, count: int) -> list[float]:
    """Reads `--data_weights` for so many folders."""
    try:
        weights = [float(weight) for weight in given or ["1"] * count]
    except ValueError:
        weights = []
    if len(weights) != count:
        raise InputError("--data_weights needs one number for each --data_dir")
    return weights


@contextlib.contextmanager
def stopping_on_sigterm() -> Iterator[None]:
    """Turns SIGTERM and SIGHUP into an exception, so that what is in progress gets cleaned up."""

    def stop(number: int, _: object) -> None:
        raise Stopped(number, "stopped")

    before = {number: signal.signal(number, stop) for number in (signal.SIGTERM, signal.SIGHUP)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def import_tensorflow() -> None:
    """Imports TensorFlow without its start-up messages, unless `TF_CPP_MIN_LOG_LEVEL` asks."""
    if "tensorflow" in sys.modules:
        return
    backend.require_tensorflow("this command")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    with _loading_tensorflow() as is_quiet:
        if is_quiet:
            tf = importlib.import_module("tensorflow")
            tf.config.list_physical_devices()
            tf.get_logger().setLevel("ERROR")


@contextlib.contextmanager
def loading_for_search(config: Config) -> Iterator[None]:
    """Like `set_up_search`, around the loading of TensorFlow's C library alone."""
    _tune_for_search(config)
    with _loading_tensorflow():
        yield


@contextlib.contextmanager
def _loading_tensorflow() -> Iterator[bool]:
    """Yields whether TensorFlow is to be quiet, and if so, keeps it quiet."""
    # oneDNN is off by default on AMD CPUs, where it nearly doubles the speed.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    is_quiet = os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", _QUIET) == _QUIET
    with _muted_standard_error() if is_quiet else contextlib.nullcontext():
        yield is_quiet


def set_up_search(config: Config) -> None:
    """Imports TensorFlow with the settings under which a CPU searches with this config best."""
    if "tensorflow" not in sys.modules:
        _tune_for_search(config)
    import_tensorflow()


def set_up_training(
    config: Config | None = None, one_replica: bool = True, model_dir: pathlib.Path | None = None
) -> None:
    """Imports TensorFlow with the settings under which a CPU trains this config fastest."""
    if config and "tensorflow" not in sys.modules:
        from tt_keras.training import precision

        if one_replica and config.training.batch_groups >= parallel.count_cores():
            # Each core gets whole groups, so no op is split between threads.
            os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
        # Only oneDNN uses a processor's bfloat16 instructions.
        if precision.settled(config, model_dir).training.precision == precision.BFLOAT16:
            os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", str(_KEPT_KERNELS))
        elif config.training.batch_groups > 1:
            _choose_matrix_library(config)
    import_tensorflow()
    # glibc would give each step's memory back to the system.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        for option, value in [(trim_threshold, 2**30), (top_pad, 2**26), (mmap_threshold, 2**25)]:
            mallopt(option, value)


def _tune_for_search(config: Config) -> None:
    _choose_matrix_library(config)
    if config.model.d_model <= _MAX_NARROW_WIDTH:
        # Each core gets whole trees, so no op is split between threads.
        os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")


def _choose_matrix_library(config: Config) -> None:
    """oneDNN compiles and keeps kernels for each new shape, which small products do not repay."""
    if config.model.d_model <= _MAX_NARROW_WIDTH and not config.model.pretrained:
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")


@contextlib.contextmanager
def _muted_standard_error() -> Iterator[None]:
    """Some of TensorFlow's C++ logs before it has read its log level."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
