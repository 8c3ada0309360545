"""Timings, never run by pytest: `make bench`."""

import subprocess
import sys
import time
from contextlib import contextmanager
from statistics import median


def row(what, ours, beside=""):
    print(f"| {what} | {ours} | {beside} |", flush=True)


def ms(seconds):
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def process_seconds(arguments):
    return seconds(lambda: subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL))


def typical(action, repeats):
    return median(seconds(action) for _ in range(repeats))


@contextmanager
def display():
    """An X server of our own, so that frames are really flushed and nothing covers the window."""
    import os

    read, write = os.pipe()
    command = ["Xvfb", "-displayfd", str(write), "-screen", "0", "1600x1000x24", "-noreset"]
    with subprocess.Popen(command, pass_fds=[write], stderr=subprocess.DEVNULL) as server:
        os.environ.update(DISPLAY=f":{int(os.read(read, 16))}", QT_QPA_PLATFORM="xcb")
        try:
            yield
        finally:
            server.terminate()
