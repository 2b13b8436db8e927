"""Timing things, and printing each figure as a row of a Markdown table."""

import os
import re
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.process import start


def row(
    what: str, value: float, unit: str = "", most: float | None = None, least: float | None = None
) -> None:
    target = " and ".join(
        f"{sign} {limit:g}" for sign, limit in (("≥", least), ("≤", most)) if limit is not None
    )
    missed = (most is not None and value > most) or (least is not None and value < least)
    shown = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    print(f"| {what} | {shown} {unit} | {target}{' **missed**' if missed else ''} |", flush=True)


def heading(title: str) -> None:
    print(f"\n### {title}\n\n| | Measured | Target |\n|---|---|---|", flush=True)


def seconds(call: Callable[[], object]) -> float:
    """Of one call."""
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def median_ms(call: Callable[[int], object], repeats: int = 15) -> float:
    """After one call to warm up. The argument lets each call differ, so that nothing is reused."""
    times = []
    for i in range(repeats + 1):
        began = time.perf_counter()
        call(i)
        times.append(time.perf_counter() - began)
    return 1000 * float(np.median(times[1:]))


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    gigabytes: float


def peak_gigabytes(pid: int) -> float:
    """Of a process so far; 0 once it has ended."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e9 if found else 0


def command(*arguments: object, cache: Path | None = None) -> Cost:
    """Run `ghaut` as a user would."""
    began = time.perf_counter()
    process = start(*arguments, cache=cache, stdout=subprocess.DEVNULL)
    peak = 0.0
    # The kernel's own peak for a child starts from its parent's size, so read the child's directly.
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, peak_gigabytes(process.pid))
        time.sleep(0.01)
    if ended[1]:
        raise RuntimeError(process.stderr.read())
    return Cost(time.perf_counter() - began, ended[2].ru_utime + ended[2].ru_stime, peak)
