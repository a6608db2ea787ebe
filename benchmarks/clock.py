"""Timing and reporting, for the benchmarks beside this file."""

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable

RSS_UNITS_PER_GIB = 2**30 if sys.platform == "darwin" else 2**20


def measure_seconds(function: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure_rate(step_units: Iterable[int], max_seconds: float) -> float:
    """Return units per second, measured for up to `max_seconds`.

    `step_units` yields the unit count of each finished step. The first is an uncounted warm-up.
    """
    steps = iter(step_units)
    next(steps)
    start, unit_count = time.perf_counter(), 0
    for units in steps:
        unit_count += units
        if time.perf_counter() - start > max_seconds:
            break
    return unit_count / (time.perf_counter() - start)


def run_python(*arguments: object) -> str:
    command = [sys.executable, "-P", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def get_peak_gib(who: int = resource.RUSAGE_SELF) -> float:
    return resource.getrusage(who).ru_maxrss / RSS_UNITS_PER_GIB


def print_measurement(label: str, value: float, unit: str = "s") -> None:
    print(f"{label:60}{value:12,.2f} {unit}", flush=True)


def measure_usage(*arguments: object) -> tuple[float, float]:
    """Run Python, and return its process tree's CPU seconds and its largest process's peak GiB."""
    command = [sys.executable, "-P", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / RSS_UNITS_PER_GIB
