"""Calls, objects, dictionaries, strings, sorting and floats, as in an everyday script."""
import json
import re


class Body:
    def __init__(self, seed):
        self.position, self.speed = seed * 0.37, 0.0

    def pull(self, other):
        distance = other.position - self.position
        self.speed += distance / (1 + distance * distance)


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def one_round(seed):
    bodies = [Body(i + seed) for i in range(200)]
    for body in bodies:
        for other in bodies:
            body.pull(other)
    counts = {}
    for i in range(30000):
        word = f"w{i * seed % 2003}"
        counts[word] = counts.get(word, 0) + 1
    text = json.dumps(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
    return fibonacci(23) + len(re.findall(r"w\d*7", text)) + len(json.loads(text)) + int(bodies[0].speed)


print(sum(one_round(seed) for seed in range(1, 125)))
