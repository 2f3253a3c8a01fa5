"""The one exception that stands for a user's mistake."""


class InputError(ValueError):
    """Bad input or usage. The message is one line that names the place and the cause."""


class Stopped(BaseException):
    """A signal stopped the work in good order.

    Like `KeyboardInterrupt` it can be raised anywhere, so no `except Exception` may catch it.

    Attributes:
        signal: The signal's number.
    """

    def __init__(self, signal: int, message: str) -> None:
        super().__init__(message)
        self.signal = signal
