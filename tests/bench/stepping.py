"""The debugger's `stepi 1000000000`, against native time and against gdb's stepi."""
import subprocess

import inputs
from measure import ENVIRONMENT, PROGRAMS, Failure, print_row, ratio

TITLE = "stepi 1000000000"
STEPS = 10**9
GDB_STEPS = 20000

# Each does the same kind of work throughout, so a share of its time is that of as many instructions.
ROWS = {
    "stepi-gzip": lambda bench: ["gzip", "-t", compressed(bench)],
    "stepi-xz": lambda bench: ["xz", "-T1", "-c", inputs.text(bench, 1)],
    "stepi-perl": lambda bench: ["perl", PROGRAMS / "words.pl", inputs.text(bench, 1)],
}


def compressed(bench):
    text = inputs.text(bench, 54)
    return bench.cached("text.gz", str(text).encode(),
                        lambda path: path.write_bytes(subprocess.check_output(["gzip", "-nc", text])))


def batch(debugger, commands, command):
    return [*debugger, "--batch", *(word for line in commands for word in ("-ex", line)), "--args", *command]


def instructions_after(bench, commands, command):
    session = batch([bench.optally, "debug"], [*commands, r'printf "\n%ld", $_instructions'], command)
    said = subprocess.run(session, env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True).stdout
    return int(said.rsplit(b"\n", 1)[-1] or 0)


def fastest(bench, command):
    return min(bench.once(command).seconds for _ in range(bench.runs))


def measure(bench, name):
    command = ROWS[name](bench)
    stepping = ["starti", f"stepi {STEPS}"]
    if instructions_after(bench, stepping, command) != STEPS:
        raise Failure(f"it did not stop after {STEPS} instructions")
    native = fastest(bench, command) * STEPS / instructions_after(bench, ["run"], command)
    ours = fastest(bench, batch([bench.optally, "debug"], stepping, command))
    gdb = ["gdb", "-nx", "-iex", "set debuginfod enabled off"]
    idle, busy = (bench.once(batch(gdb, ["starti", f"stepi {count}"], command)).seconds for count in (1, GDB_STEPS))
    print_row(name, f"{native:.3f} s", f"{ours:.3f} s", ratio(ours / native), f"{STEPS / ours:,.0f}",
              f"{GDB_STEPS / (busy - idle):,.0f}")


def run(bench, names):
    print_row("", "native", "optally", "ratio", "per second", "gdb's")
    bench.each(names, lambda name: measure(bench, name))
