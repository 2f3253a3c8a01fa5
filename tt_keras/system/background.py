"""Does work in another thread, which stops soon after its caller does."""

import concurrent.futures
import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Any, Self, TypeVar

Result = TypeVar("Result")
_current = threading.local()


class Background:
    """Does one piece of work after another. Leaving its `with` cancels what is left.

    Unlike a `ThreadPoolExecutor`, it still works once the main thread has ended.
    """

    def __init__(self) -> None:
        self._cancelled = threading.Event()
        self._latest: threading.Thread | None = None

    def start(self, work: Callable[[], Result]) -> Callable[[], Result]:
        """Returns what waits for the work's result, or raises its exception."""
        future, earlier = concurrent.futures.Future[Result](), self._latest

        def run() -> None:
            try:
                if earlier:
                    earlier.join()
                with cancellable(self._cancelled):
                    future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

        self._latest = threading.Thread(target=run)
        self._latest.start()
        return future.result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self._cancelled.set()
        if self._latest:
            self._latest.join()


@contextlib.contextmanager
def cancellable(cancelled: threading.Event) -> Iterator[None]:
    """Lets another thread stop this one's work, by setting an event."""
    _current.cancelled = cancelled
    try:
        yield
    finally:
        _current.cancelled = None


def stop_if_cancelled() -> None:
    """Long work calls this between its steps. Outside `cancellable`, it does nothing."""
    if (cancelled := getattr(_current, "cancelled", None)) and cancelled.is_set():
        raise concurrent.futures.CancelledError
