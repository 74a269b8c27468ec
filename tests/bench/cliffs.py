"""Whether time and memory grow with the work: each row at one size, and at ten times that."""
from measure import megabytes, print_row, ratio

TITLE = "Growth"

# The smaller size for programs/cliffs.c, and optally's options.
ROWS = {
    "mappings": (1000, []),
    "targets": (400, []),
    "branches": (100_000, []),
    "rewrites": (20_000, []),
    "functions": (50_000, ["--call-graph"]),
    "threads": (400, []),
    "regions": (2000, ["-f", "region", "--all-threads"]),
    "signals": (2000, []),
}


def measure(bench, name):
    size, options = ROWS[name]
    program = bench.compiled("cliffs.c", "-pthread")
    (_, small), (native, large) = (bench.compare([program, name, str(each)], *options, runs=1)
                                   for each in (size, 10 * size))
    print_row(name, f"{10 * size:,}", f"{native.seconds:.3f} s", f"{large.seconds:.2f} s",
              ratio(large.seconds / small.seconds), megabytes(large.peak_mb))


def run(bench, names):
    print_row("", "size", "native", "optally", "to a tenth", "own memory")
    bench.each(names, lambda name: measure(bench, name))
