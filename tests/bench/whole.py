"""Whole programs, each a little over two seconds natively."""
import subprocess
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Callable

import inputs
from measure import PROGRAMS, megabytes, print_row, ratio

TITLE = "Whole programs"


@dataclass
class Workload:
    command: Callable
    in_mean: bool = True  # the mean is of the nine that have a hot spot, one process and no JIT
    saves_profile: bool = False
    suits_cachegrind: bool = True


def cc1(bench):
    program = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    return [program, "-quiet", "-O2", "-fpreprocessed", inputs.c_source(bench, 140), "-o", "-"]


def rustc(bench):
    """Not through rustup's proxy, which needs its own environment."""
    root = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
    return [f"{root}/bin/rustc", "--edition=2021", "-O", "-Ccodegen-units=1", "--emit=asm", "-o-", PROGRAMS / "generics.rs"]


def chromium(bench):
    return ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={bench.cache}/chromium", "--dump-dom",
            "data:text/html,<script>document.write(6 * 7)</script>"]


def build(bench):
    sources = " ".join(str(inputs.c_source(bench, functions)) for functions in range(10, 26))
    return ["make", "-j8", "-sf", PROGRAMS / "parallel_build.mk", f"SOURCES={sources}"]


ROWS = {
    "gzip": Workload(lambda bench: ["gzip", "-nc", inputs.text(bench, 54)]),
    "xz": Workload(lambda bench: ["xz", "-T1", "-c", inputs.text(bench, 3)]),
    "python3": Workload(lambda bench: ["/usr/bin/python3", PROGRAMS / "mixed.py"]),
    "sqlite3": Workload(lambda bench: ["sqlite3", ":memory:", f".read '{PROGRAMS}/queries.sql'"]),
    "cc1": Workload(cc1, saves_profile=True),
    # Cachegrind dies on AVX-512, and takes more than a hundred times as long over AVX2's FMAs.
    "sgemm": Workload(lambda bench: [bench.compiled("sgemm.c", "-lopenblas"), "1024", "76"], suits_cachegrind=False),
    "perl": Workload(lambda bench: ["perl", PROGRAMS / "words.pl", inputs.text(bench, 5)]),
    "zstd": Workload(lambda bench: ["zstd", "--single-thread", "--no-asyncio", "-6", "-c", inputs.text(bench, 88)]),
    "virtual": Workload(lambda bench: [bench.compiled("virtual_calls.cpp")]),
    "node": Workload(lambda bench: ["node", PROGRAMS / "objects.js"], in_mean=False),
    "java": Workload(lambda bench: ["java", "-cp", bench.built(PROGRAMS / "Allocations.java", "javac", "-d"),
                                    "Allocations"], in_mean=False, suits_cachegrind=False),
    "clang++": Workload(lambda bench: ["clang++", "-std=c++17", "-O1", "-S", "-o-", PROGRAMS / "templates.cpp"],
                        in_mean=False),
    "rustc": Workload(rustc, in_mean=False, suits_cachegrind=False),
    "chromium": Workload(chromium, in_mean=False, suits_cachegrind=False),
    "build": Workload(build, in_mean=False, suits_cachegrind=False),
    "script": Workload(lambda bench: ["sh", PROGRAMS / "pipelines.sh"], in_mean=False, suits_cachegrind=False),
    "make": Workload(lambda bench: ["make", "-sf", PROGRAMS / "short_processes.mk"], in_mean=False),
}


def measure(bench, name):
    """Prints the row; returns optally's time against native, and cachegrind's against optally."""
    command = ROWS[name].command(bench)
    options = ["-o", bench.cache / f"{name}.profile"] if ROWS[name].saves_profile else []
    native, counted = bench.compare(command, *options)
    cachegrind = bench.cachegrind_seconds(command) if ROWS[name].suits_cachegrind else None
    slowdown = counted.seconds / native.seconds
    lead = cachegrind and cachegrind / counted.seconds
    print_row(name + (" (-o)" if options else ""), f"{native.seconds:.2f} s", ratio(slowdown),
              ratio(cachegrind and cachegrind / native.seconds), ratio(lead), megabytes(counted.peak_mb))
    return slowdown, lead


def run(bench, names):
    print_row("", "native", "optally", "cachegrind", "faster by", "own memory")
    results = bench.each(names, lambda name: measure(bench, name))
    averaged = [result for name, result in results.items() if ROWS[name].in_mean]
    if len(averaged) < 2:
        return
    slowdowns = [slowdown for slowdown, _ in averaged]
    leads = [lead for _, lead in averaged if lead]
    print_row("geometric mean", "", ratio(geometric_mean(slowdowns)), "",
              ratio(geometric_mean(leads) if leads else None))
    print_row("worst", "", ratio(max(slowdowns)), "", ratio(min(leads, default=None)))
    left_out = [name for name in results if not ROWS[name].in_mean]
    if left_out:
        print(f"  The last two rows leave out {', '.join(left_out)}.")
