"""Runs and times commands, and keeps their inputs."""
import hashlib
import os
import re
import select
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"
INCLUDE = Path(__file__).parents[2] / "include"
TIME_LIMIT_S = 900
MEMORY_POLL_S = 0.005
UNPOLLED_S = 0.5  # polling takes a core from a short run, whose memory is not reported
ENVIRONMENT = {"PATH": os.environ["PATH"], "LC_ALL": "C", "OPENBLAS_NUM_THREADS": "1",
               "PYTHONHASHSEED": "0", "PERL_HASH_SEED": "0"}
if "avx512f" in Path("/proc/cpuinfo").read_text().split():
    ENVIRONMENT["OPENBLAS_CORETYPE"] = "SkylakeX"


class Failure(Exception):
    """A row that cannot be measured, or whose output is wrong."""


@dataclass
class Run:
    seconds: float
    output: bytes  # a digest of stdout
    peak_mb: float  # of the first process alone: under optally, optally's own
    cpu_seconds: float  # of all its processes


def peak_memory_mb(pid):
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def children_cpu_seconds():
    return os.times().children_user + os.times().children_system


def wait_watching_memory(child):
    """The kernel's figure at exit includes the children's, so VmHWM is polled instead."""
    peak = 0
    deadline = time.monotonic() + TIME_LIMIT_S
    ended = os.pidfd_open(child.pid)
    try:
        select.select([ended], [], [], UNPOLLED_S)
        while not select.select([ended], [], [], MEMORY_POLL_S)[0]:
            peak = max(peak, peak_memory_mb(child.pid))
            if time.monotonic() > deadline:
                raise Failure(f"no end after {TIME_LIMIT_S} s")
        child.wait()
    finally:
        os.close(ended)
        if child.returncode is None:
            os.killpg(child.pid, signal.SIGKILL)
            child.wait()
    return peak


def print_row(name, *cells):
    print(f"  {name:<16}" + "".join(f"{cell:>14}" for cell in cells), flush=True)


def ratio(value):
    return "-" if value is None else f"{value:.2f}x"


def megabytes(value):
    """0 stands for a run that was too short to sample."""
    return f"{value:.0f} MB" if value else "-"


class Bench:
    def __init__(self, optally, cache, runs, with_cachegrind, baseline=None):
        self.optally = optally
        self.baseline = baseline
        self.row = ""
        self.against_baseline = {}  # the baseline's times and optally's, by row and arguments
        self.cache = cache
        self.runs = runs
        self.with_cachegrind = with_cachegrind
        self.failed = False
        cache.mkdir(parents=True, exist_ok=True)

    def fail(self, name, why):
        self.failed = True
        print(f"  {name:<16}FAILED: {why}", flush=True)

    def each(self, names, measure):
        """Returns measure(name) for every row that does not fail."""
        results = {}
        for name in names:
            self.row = name
            try:
                results[name] = measure(name)
            except Failure as why:
                self.fail(name, why)
        return results

    def cached(self, name, recipe, make):
        """The path of a file that make(path) writes, again whenever the bytes of `recipe` change."""
        path = self.cache / hashlib.sha256(recipe).hexdigest()[:12] / name
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            unfinished = path.with_name(f"unfinished-{name}")
            make(unfinished)
            unfinished.rename(path)
        return path

    def compiled(self, source, *flags):
        source = PROGRAMS / source
        compiler = "g++" if source.suffix == ".cpp" else "gcc"
        return self.cached(source.stem, source.read_bytes(),
                           lambda path: self.once([compiler, "-O2", "-g", f"-I{INCLUDE}", source, "-o", path, *flags]))

    def built(self, source, *command):
        """`command` is followed by the path to make, and the source."""
        return self.cached(source.stem, source.read_bytes(),
                           lambda path: subprocess.run([*command, path, source], check=True))

    def once(self, command):
        """With a baseline, that runs each of optally's commands first, if it has the options."""
        if command[0] != self.optally or not self.baseline:
            return self.timed(command)
        try:
            theirs = self.timed([self.baseline, *command[1:]])
        except Failure as why:
            if "unknown option" not in str(why):
                raise
            return self.timed(command)
        if command[1] == "trace":  # replacing a large file takes longer than writing it
            Path(command[command.index("-o") + 1]).unlink()
        runs = theirs, self.timed(command)
        arguments = " ".join(Path(word).name for word in command[1:])
        self.against_baseline.setdefault((self.row, arguments), []).append([run.seconds for run in runs])
        return runs[1]

    def print_baseline(self):
        """The spread is how much slower the baseline's worst run was than its best."""
        print_row("", "baseline", "optally", "ratio", "spread")
        for (row, arguments), pairs in self.against_baseline.items():
            theirs, ours = zip(*pairs)
            print_row(row, f"{min(theirs):.3f} s", f"{min(ours):.3f} s", ratio(min(ours) / min(theirs)),
                      ratio(max(theirs) / min(theirs)), f"  {arguments[:40]}")
        self.against_baseline.clear()

    def timed(self, command):
        if not shutil.which(command[0]):
            raise Failure(f"{command[0]} is missing; run `make setup-workloads`")
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            start, cpu_before = time.perf_counter(), children_cpu_seconds()
            child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err,
                                     env=ENVIRONMENT, start_new_session=True)
            peak = wait_watching_memory(child)
            seconds = time.perf_counter() - start
            out.seek(0)
            err.seek(0)
            if child.returncode:
                last_words = err.read()[-300:].decode(errors="replace").strip()
                raise Failure(f"{Path(command[0]).name} ended with status {child.returncode}: {last_words}")
            return Run(seconds, hashlib.sha256(out.read()).digest(), peak, children_cpu_seconds() - cpu_before)

    def compare(self, command, *options, runs=None):
        """The fastest native run and the fastest under optally. They take turns, to share any noise."""
        natives, counted = [], []
        for _ in range(runs or self.runs):
            natives.append(self.once(command))
            counted.append(self.once([self.optally, "count", *options, "--", *command]))
            if counted[-1].output != natives[-1].output:
                raise Failure("the output under optally is not the native one")
        return tuple(min(side, key=lambda run: run.seconds) for side in (natives, counted))

    def cachegrind_seconds(self, command, runs=1):
        """None if it is left out, or cannot run the program: it dies on AVX-512."""
        if not self.with_cachegrind:
            return None
        if not shutil.which("valgrind"):
            raise Failure("valgrind is missing; run `make setup-workloads`, or pass CACHEGRIND=no")
        valgrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--trace-children=yes",
                    "--cachegrind-out-file=/dev/null"]
        try:
            return min(self.once([*valgrind, *command]).seconds for _ in range(runs))
        except Failure:
            return None
