"""The `filecell` command."""

import signal
import sys

from ._native import run_command_line


def main() -> int:
    # Python's handler only sets a flag, which nothing reads while the command runs.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command_line(["filecell", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
