"""Traces the random programs of tests/differential on both engines, and compares the lines."""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

sys.path.insert(0, str(Path(__file__).parent / "differential"))
import batch  # noqa: E402
from program import SLOTS  # noqa: E402

# The function for -f, calls that make it hot, and a signal every 1 to N cached instructions.
TRIALS = [("", 0, 0, False), ("helper_*", 1000, 0, False), ("", 0, 80, False), ("", 0, 80, True),
          ("helper_*", 1000, 80, False)]


def trace(options, engine, arguments, interrupt_after, hasty):
    environment = dict(os.environ)
    if hasty:  # paths count as hot at once
        environment["OPTALLY_TEST_HASTY"] = "1"
    if interrupt_after:
        environment["OPTALLY_TEST_INTERRUPT_AFTER"] = str(interrupt_after)
    path = options.folder / engine
    output = subprocess.run([options.optally, "trace", "--engine", engine, "-o", path, *arguments],
                            env=environment, capture_output=True, check=True).stdout
    lines = path.read_text().splitlines()
    return output, [line for line in lines if int(line.split()[1], 16) not in batch.INTERRUPT_CODE]


def compare(options, seeds, trial, memory, hasty):
    function, warm_up_calls, interrupt_after, handled = trial
    mode = SimpleNamespace(warm_up_calls=warm_up_calls, handles_interrupts=handled)
    program = batch.build(options.folder, seeds, mode, frozenset())
    arguments = ["--memory"] * memory + ["-f", function] * bool(function) + [program]
    (expected, step), (output, fast) = (trace(options, engine, arguments, interrupt_after, hasty)
                                        for engine in ("step", "fast"))
    if not step or output != expected:
        sys.exit(f"{seeds}, {trial}: no trace, or the programs compute different things")
    for number, (stepped, copied) in enumerate(itertools.zip_longest(step, fast)):
        if stepped != copied:
            context = "\n".join(step[max(number - 5, 0):number])
            sys.exit(f"{seeds}, {trial}, line {number}, after:\n{context}\n"
                     f"step: {stepped}\nfast: {copied}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--optally", default="build/optally")
    parser.add_argument("--batches", type=int, default=len(TRIALS) + 2)
    parser.add_argument("--programs", type=int, default=30, help=f"in a batch, up to {SLOTS}")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        options.folder = Path(folder)
        for number in range(options.batches):
            turn, trial = divmod(number, len(TRIALS))
            seeds = range(number * SLOTS, number * SLOTS + options.programs)
            compare(options, seeds, TRIALS[trial], memory=turn % 3 != 1, hasty=number % 2)
    print("the traces agree")


main()
