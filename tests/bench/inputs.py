"""Seeded inputs for the workloads."""
import itertools
import json
import random
import string
from pathlib import Path


def generated(bench, name, generate):
    return bench.cached(name, Path(__file__).read_bytes(),
                        lambda path: path.write_text("".join(generate(random.Random(1)))))


def text(bench, megabytes):
    """Words with the frequencies of a natural language, which compress about as prose does."""
    def generate(rng):
        words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 10))) for _ in range(20000)]
        weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
        left = megabytes * 1e6
        while left > 0:
            line = " ".join(rng.choices(words, cum_weights=weights, k=12)) + "\n"
            left -= len(line)
            yield line
    return generated(bench, f"text-{megabytes}mb", generate)


STATEMENTS = [
    "for (int i = 0; i < n; i++) p->values[i & 15] += {e};",
    "for (int i = 0; i < n; i++) for (int j = 0; j < {k}; j++) x[i] += x[j] * ({e});",
    "if ({e} > {k}) a = {e}; else b ^= {e};",
    "while (p->next && p->key != {e}) p = p->next;",
    "switch (a & 7) {{ case 0: b += {e}; break; case 1: a = {e}; case 2: b--; break; case 5: return {k}; }}",
    "a += {callee}(p, x, {e}, b, n - 1);",
    "x[{k}] = __builtin_sqrt(x[a & 7]) / ({e} + 0.5);",
    "{{ struct node copy = *p; copy.key = {e}; sink(&copy); }}",
    "do {{ b = b / {k} + ({e}) % {k}; }} while (--n > 0);",
]


def c_source(bench, functions):
    """A C file whose loops, switches, calls and structures reach many of an optimiser's passes."""
    def expression(rng, depth):
        if depth == 0:
            return rng.choice(["a", "b", "n", "p->key", "p->values[a & 15]", str(rng.randint(1, 999))])
        return f"({expression(rng, depth - 1)} {rng.choice('+-*&|^<')} {expression(rng, depth - 1)})"

    def generate(rng):
        yield "struct node { struct node *next; long key; int values[16]; };\nvoid sink(struct node *);\n"
        for index in range(functions):
            yield f"long f{index}(struct node *p, double *x, long a, long b, int n)\n{{\n"
            for statement in rng.choices(STATEMENTS, k=rng.randint(2, 9)):
                yield statement.format(e=expression(rng, rng.randint(1, 3)), k=rng.randint(2, 40),
                                       callee=f"f{rng.randint(0, index)}") + "\n"
            yield "return a + b;\n}\n"
    return generated(bench, f"source-{functions}.c", generate)


def json_records(bench, count):
    def generate(rng):
        yield json.dumps([{"id": number, "name": f"n{rng.randrange(5000)}", "weight": rng.random(),
                           "tags": [rng.randrange(100) for _ in range(8)]} for number in range(count)])

    return generated(bench, f"records-{count}.json", generate)
