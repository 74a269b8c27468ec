"""Runs seeded random programs natively and on both engines, and compares what they compute and
the counts of every instruction. A failure is cut down to one program and to its guilty pieces."""

import argparse
import collections
import dataclasses
import difflib
import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import batch
import hooks
import stepping
from program import SLOTS

MOST_LINES = 8
# An engine's raw facts: completions, repetitions and branches taken.
EVENTS = "instructions,bytes_read,bytes_written,taken_branches"
# The options of the models, and the events that each brings.
CALL_GRAPH = (("--call-graph", "calls,inclusive"),)
BOTH_MODELS = (*CALL_GRAPH, ("--I1=512,2,64", "l1i_misses,branch_misses"),
               ("--D1=512,2,64", "l1d_misses,ll_misses"))


@dataclasses.dataclass(frozen=True)
class Mode:
    function: str = ""  # for -f; with {seed}, for every tenth program
    excluded: str = ""  # for --exclude
    warm_up_calls: int = 0  # of helper_shared, before the first program
    interrupt_after: int = 0  # the fast engine signals the thread every 1 to N cached instructions
    handles_interrupts: bool = False
    hasty: bool = False  # the fast engine takes all code for hot at once
    budget: bool = False  # the debugger runs the program with `stepi N`
    patch: bool = False  # the program runs natively between regions
    threads: int = 0  # that race with the programs, in a repeatable run
    models: tuple = ()
    repeats: int = 1  # of each program, from the registers that it ended with


MODES = {
    "whole": Mode(),
    "rare": Mode("program_{seed}"),
    "patched": Mode("program_{seed}", patch=True),
    "patched-hot": Mode("helper_*", warm_up_calls=1000, patch=True),
    "hot": Mode("helper_*", warm_up_calls=1000),
    "interrupted": Mode(interrupt_after=40),
    "handled": Mode(interrupt_after=40, handles_interrupts=True),
    "hot-interrupted": Mode("helper_*", warm_up_calls=1000, interrupt_after=40),
    "hasty": Mode(hasty=True),
    "hasty-hot": Mode("helper_*", warm_up_calls=1000, hasty=True),
    "hasty-rare": Mode("program_{seed}", hasty=True),
    "hasty-handled": Mode(interrupt_after=40, handles_interrupts=True, hasty=True),
    "repeated": Mode(hasty=True, repeats=6),
    "repeated-rare": Mode("program_{seed}", hasty=True, repeats=6),
    "repeated-hot": Mode("helper_*", warm_up_calls=1000, hasty=True, repeats=6),
    "repeated-handled": Mode(interrupt_after=150, handles_interrupts=True, hasty=True, repeats=6),
    "banked-interrupted": Mode("helper_*", warm_up_calls=1000, interrupt_after=80, hasty=True,
                               repeats=3),
    "excluded": Mode(excluded="helper_*", interrupt_after=80, hasty=True, repeats=3),
    "excluded-rare": Mode("program_{seed}", "helper_*", interrupt_after=40, hasty=True),
    "budget": Mode(hasty=True, budget=True, repeats=6),
    "budget-interrupted": Mode(interrupt_after=150, hasty=True, budget=True, repeats=3),
    "threaded": Mode(threads=2),
    "threaded-hot": Mode("helper_*", warm_up_calls=1000, hasty=True, repeats=3, threads=1),
    "graphed": Mode(hasty=True, repeats=6, models=CALL_GRAPH),
    "graphed-interrupted": Mode(interrupt_after=300, hasty=True, repeats=6, models=CALL_GRAPH),
    "graphed-hot": Mode("helper_*", warm_up_calls=1000, hasty=True, repeats=6, models=CALL_GRAPH),
    "graphed-excluded": Mode("program_{seed}", "helper_*", hasty=True, repeats=6,
                             models=CALL_GRAPH),
    "modelled": Mode(hasty=True, repeats=6, models=BOTH_MODELS),
    "modelled-interrupted": Mode(interrupt_after=300, hasty=True, repeats=6, models=BOTH_MODELS),
}
# Batches take turns. The interrupted ones cost the most.
SCHEDULE = ["whole", "hot", "rare", "interrupted", "hasty", "hasty-hot", "hasty-rare", "handled",
            "whole", "budget", "repeated", "hot-interrupted", "repeated-rare", "repeated-hot",
            "budget-interrupted", "hasty-handled", "repeated-handled", "patched", "patched-hot",
            "banked-interrupted", "threaded", "threaded-hot", "excluded", "excluded-rare",
            "graphed", "graphed-interrupted", "graphed-hot", "graphed-excluded", "modelled",
            "modelled-interrupted"]


class Difference(Exception):
    pass


@dataclasses.dataclass(frozen=True)
class Trial:
    seeds: range
    mode: str
    left_out: frozenset = frozenset()


def run(name, command, seconds):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        try:
            output, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            process.kill()
            raise Difference(f"{name}: still running after {seconds} s") from None
    if process.returncode != 0 or len(output) != len(batch.PRINTED) * batch.SECTION_SIZE:
        raise Difference(f"{name}: status {process.returncode}, {len(output)} bytes of output\n"
                         + errors.decode(errors="replace")[:400])
    return output, errors


def compare_memory(engine, native, output):
    if native == output:
        return
    expected, actual = memoryview(native).cast("Q"), memoryview(output).cast("Q")
    lines = [f"{engine}: {batch.describe(8 * i)} is {b:#x}, natively {a:#x}"
             for i, (a, b) in enumerate(zip(expected, actual)) if a != b]
    raise Difference("\n".join(lines[:MOST_LINES]))


def parse(report):
    """Warnings may precede the JSON."""
    text = report.decode()
    return json.JSONDecoder().raw_decode(text, ("\n" + text).index("\n{"))[0]


def counts(report):
    """The regions and the events of each address."""
    document = parse(report)
    table = {region["name"]: region for region in document["regions"]}
    for row in document["rows"]:
        if int(row["address"], 16) not in batch.INTERRUPT_CODE:
            events = table.setdefault(f"{row['address']} in {row['region']}", collections.Counter())
            events.update({name: value for name, value in row.items() if isinstance(value, int)})
    return table


def compare_counts(step, fast):
    if not step:
        raise Difference("step: nothing was counted")
    if step == fast:
        return
    lines = []
    for place in sorted(step.keys() | fast.keys()):
        a, b = step.get(place, {}), fast.get(place, {})
        lines += [f"{place}: {event} {a.get(event, 0)} stepped, {b.get(event, 0)} fast"
                  for event in {**a, **b} if a.get(event, 0) != b.get(event, 0)][:1]
    raise Difference("\n".join(lines[:MOST_LINES]))


def check_budget(trial, options, program, seconds):
    mode = MODES[trial.mode]
    _, report = run("fast", [options.optally, "count", "--format", "json", "--", program], seconds)
    commands = stepping.options(trial.seeds[0], parse(report)["totals"]["instructions"])
    sessions = []
    for engine in ("step", "fast"):
        command = [options.optally, "debug", "--engine", engine, *hooks.options(mode), *commands,
                   program]
        try:
            ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True,
                                 timeout=seconds)
        except subprocess.TimeoutExpired:
            raise Difference(f"{engine}: still running after {seconds} s") from None
        if engine == "fast" and (idle := hooks.idle_mechanisms(mode, ran.stderr, "with_budget")):
            raise Difference(f"fast: {idle}")
        sessions.append(ran.stdout.decode())
    sessions = stepping.comparable(sessions)
    if sum(line.startswith("rip") for line in sessions[0]) != stepping.STOPS:
        raise Difference("step: the session did not make all its stops")
    if sessions[0] != sessions[1]:
        lines = difflib.unified_diff(*sessions, "step", "fast", n=0, lineterm="")
        raise Difference("\n".join(list(lines)[:2 * MOST_LINES]))


def check(trial, options):
    mode = MODES[trial.mode]
    program = batch.build(options.folder, trial.seeds, mode, trial.left_out)
    seconds = 30 + 2 * len(trial.seeds) * mode.repeats
    if mode.budget:
        check_budget(trial, options, program, seconds)
        return
    # What threads compute depends on their order, so the step engine stands in for a native run.
    native = None if mode.threads else run("native", [program], seconds)[0]
    chosen = [seed for seed in trial.seeds if seed % 10 == 0] or trial.seeds[:1]
    functions = {mode.function.format(seed=seed) for seed in chosen if mode.function}
    scope = [f"--function={name}" for name in sorted(functions)]
    scope += ["--patch"] * mode.patch + [f"--exclude={mode.excluded}"] * bool(mode.excluded)
    hot_graphs = "with_banks" if mode.warm_up_calls and mode.repeats > 1 else "graphs"
    models = dict(mode.models)
    events = ",".join([EVENTS, *models.values()])
    tables = []
    for engine in ("step", "fast"):
        command = [options.optally, "count", "--engine", engine, *scope, *hooks.options(mode),
                   *models, "--format", "json", "--by", "region,address", "--show", events,
                   "--", program]
        output, report = run(engine, command, seconds)
        if engine == "fast" and (idle := hooks.idle_mechanisms(mode, report, hot_graphs)):
            raise Difference(f"fast: {idle}")
        native = native or output
        compare_memory(engine, native, output)
        tables.append(counts(report))
    compare_counts(*tables)


def difference(trial, options):
    try:
        check(trial, options)
    except Difference as found:
        return str(found)
    return None


def shrink(trial, options):
    while len(trial.seeds) > 1:
        middle = len(trial.seeds) // 2
        halves = (dataclasses.replace(trial, seeds=seeds)
                  for seeds in (trial.seeds[:middle], trial.seeds[middle:]))
        failing = next((half for half in halves if difference(half, options)), None)
        if not failing:
            return trial
        trial = failing
    for piece in set(range(batch.PIECES)) - trial.left_out:
        smaller = dataclasses.replace(trial, left_out=trial.left_out | {piece})
        if difference(smaller, options):
            trial = smaller
    return trial


def report(trial, found, options):
    trial = shrink(trial, options)
    print(f"seed {trial.seeds[0]}, mode {trial.mode}:\n{difference(trial, options) or found}")
    if len(trial.seeds) == 1:
        lines = batch.program_text(trial.seeds[0], trial.left_out)
        for line in lines[lines.index(f"function program_{trial.seeds[0]}"):]:
            print("   ", line)
    command = ["python3", "-B", sys.argv[0], "--optally", options.optally, "--mode", trial.mode,
               "--seed", trial.seeds[0], "--programs", len(trial.seeds), "--keep", "failure"]
    if trial.left_out:
        command += ["--without", *sorted(trial.left_out)]
    print("reproduce:", shlex.join(map(str, command)), flush=True)


def trials(options):
    seed, end = options.seed, options.seed + options.programs
    while seed < end:
        number = seed // SLOTS
        seeds = range(seed, min(end, (number + 1) * SLOTS))
        mode = options.mode or SCHEDULE[number % len(SCHEDULE)]
        yield Trial(seeds, mode, frozenset(options.without))
        seed = seeds.stop


def parse_options():
    parser = argparse.ArgumentParser(prog="tests/differential", description=__doc__)
    parser.add_argument("--optally", default="build/optally")
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--programs", type=int, default=len(SCHEDULE) * SLOTS)
    parser.add_argument("--mode", choices=MODES, help="by default they take turns")
    parser.add_argument("--without", type=int, nargs="+", default=[], metavar="PIECE")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the last batch built")
    parser.add_argument("--keep-going", action="store_true", help="after a batch has failed")
    return parser.parse_args()


def main():
    options = parse_options()
    passed = failed = 0
    with tempfile.TemporaryDirectory() as temporary:
        options.folder = (options.keep or Path(temporary)).resolve()
        options.folder.mkdir(parents=True, exist_ok=True)
        for trial in trials(options):
            found = difference(trial, options)
            if not found:
                passed += len(trial.seeds)
                continue
            failed += 1
            report(trial, found, options)
            if not options.keep_going:
                break
    print(f"{passed} programs agree" + (f"; failed batches: {failed}" if failed else ""))
    return 1 if failed else 0


sys.exit(main())
