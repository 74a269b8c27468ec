"""Programs that end at once, so that all of the time is start-up, translation and the report."""
from measure import print_row, ratio

TITLE = "Start-up"

ROWS = {
    "true": ["/bin/true"],
    "python3-pass": ["/usr/bin/python3", "-c", "pass"],
}


def milliseconds(seconds):
    return "-" if seconds is None else f"{seconds * 1000:.1f} ms"


def measure(bench, name):
    native, counted = bench.compare(ROWS[name], runs=5 * bench.runs)
    cachegrind = bench.cachegrind_seconds(ROWS[name], bench.runs)
    print_row(name, milliseconds(native.seconds), milliseconds(counted.seconds), milliseconds(cachegrind),
              ratio(cachegrind and cachegrind / counted.seconds))


def run(bench, names):
    print_row("", "native", "optally", "cachegrind", "faster by")
    bench.each(names, lambda name: measure(bench, name))
