"""The one exception that stands for a user's mistake."""


class InputError(ValueError):
    """Bad input or usage. The message is one line that names the place and the cause."""
