import concurrent.futures
import ctypes
import hashlib
import signal
import subprocess


def digest(seed):
    return hashlib.sha256(bytes([seed]) * 1_000_000).hexdigest()[:8]


def shout(word):
    return subprocess.run(["tr", "a-z", "A-Z"], input=word, capture_output=True, text=True, check=True).stdout


with concurrent.futures.ProcessPoolExecutor(2) as processes:
    print(list(processes.map(digest, range(8))))
with concurrent.futures.ThreadPoolExecutor(4) as threads:
    print(list(threads.map(digest, range(8))), list(threads.map(shout, ["one", "two", "three"])))

signal.signal(signal.SIGUSR1, lambda number, frame: print("signal", number))
signal.raise_signal(signal.SIGUSR1)

# A callback goes through code that libffi generates.
numbers = (ctypes.c_int * 4)(3, 1, 4, 2)
pointer = ctypes.POINTER(ctypes.c_int)
ctypes.CDLL(None).qsort(numbers, 4, 4, ctypes.CFUNCTYPE(ctypes.c_int, pointer, pointer)(lambda a, b: a[0] - b[0]))
print(list(numbers))
