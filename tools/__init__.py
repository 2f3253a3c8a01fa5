"""One thin binary a command, installed as `tt_keras.tools`."""

import os
import signal
import sys


def stop_at_once(number: int, _: object) -> None:
    """Ends a command that is still being imported, and so has nothing to clean up."""
    print(f"{os.path.basename(sys.argv[0])}: interrupted", file=sys.stderr, flush=True)
    os._exit(128 + number)


_is_a_command = os.path.basename(sys.argv[0]).startswith("tt-")
if _is_a_command and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
    signal.signal(signal.SIGINT, stop_at_once)
