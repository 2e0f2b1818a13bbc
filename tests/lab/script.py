# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Boots a guest, runs the script on standard input, and prints its output."""

import argparse
import sys

from .flavours import FLAVOURS
from .guest import Guest


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("guest", choices=FLAVOURS)
    parser.add_argument("--count-instructions", action="store_true")
    parser.add_argument("--timeout", type=int, default=600, metavar="SECONDS")
    args = parser.parse_args()
    with Guest(args.guest, args.count_instructions) as guest:
        job = guest.start(sys.stdin.read())
        shown = 0
        for _ in range(args.timeout):
            done = job.done(1)
            output = job.output
            print(output[shown:], end="")
            shown = len(output)
            if done:
                break
        print(guest.console(), end="", file=sys.stderr)
        if job.number not in guest.statuses:
            print(f"lab: the script ran past --timeout {args.timeout}, "
                  "in this machine's seconds", file=sys.stderr)
        return guest.statuses.get(job.number, 124)


if __name__ == "__main__":
    sys.exit(main())
