"""A text trace with memory, against that of valgrind's lackey. Both are written to a file."""
import tempfile
from pathlib import Path
from statistics import geometric_mean

from measure import Failure, megabytes, print_row, ratio

TITLE = "Traces with memory"

NUMBERS = "".join(f"{number * 7919 % 10007}\n" for number in range(6000))


def numbers(bench):
    return bench.cached("numbers", NUMBERS.encode(), lambda path: path.write_text(NUMBERS))


# Some millions of instructions each, which makes several hundred megabytes.
ROWS = {
    "trace-gzip": lambda bench: ["gzip", "-nc", numbers(bench)],
    "trace-sort": lambda bench: ["sort", "--parallel=1", numbers(bench)],
    "trace-perl": lambda bench: ["perl", "-ne", "$sum += $_; END { print $sum }", numbers(bench)],
}


def written(bench, times, command_for):
    """The fastest run of a command that writes a file, and the file's lines."""
    runs = []
    for _ in range(times):
        with tempfile.TemporaryDirectory(dir=bench.cache) as folder:
            path = Path(folder) / "trace"
            runs.append(bench.once(command_for(path)))
            with path.open("rb") as trace:
                lines = sum(part.count(b"\n") for part in iter(lambda: trace.read(1 << 20), b""))
    return min(runs, key=lambda run: run.seconds), lines


def measure(bench, name):
    command = ROWS[name](bench)
    ours, lines = written(bench, bench.runs,
                          lambda path: [bench.optally, "trace", "--memory", "-o", path, "--", *command])
    if ours.output != bench.once(command).output:
        raise Failure("the output under optally is not the native one")
    lackey, _ = written(bench, 1, lambda path: ["valgrind", "--tool=lackey", "--basic-counts=no", "--trace-mem=yes",
                                                f"--log-file={path}", *command])
    lead = lackey.seconds / ours.seconds
    print_row(name, f"{lines / 1e6:.1f} M", f"{ours.seconds:.2f} s", f"{lackey.seconds:.2f} s", ratio(lead),
              megabytes(ours.peak_mb))
    return lead


def run(bench, names):
    print_row("", "lines", "optally", "lackey", "faster by", "own memory")
    leads = bench.each(names, lambda name: measure(bench, name))
    if len(leads) > 1:
        print_row("geometric mean", "", "", "", ratio(geometric_mean(leads.values())))
