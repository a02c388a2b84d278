"""The `r2a` command."""

import signal
import sys

from r2a import _native


def main() -> int:
    # Python's own handler would only act once the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run(["r2a", *sys.argv[1:]], sys.executable, __file__)


if __name__ == "__main__":
    sys.exit(main())
