"""Times a command, and words the result."""

from __future__ import annotations

import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Row = tuple[str, str, str, str]


@dataclass(frozen=True)
class Cost:
    wall: float
    own_cpu: float
    children_cpu: float
    peak_mb: float


def measure(command: Sequence[str | Path], folder: Path, cores: int | None = None) -> Cost:
    """Runs a command. A process's own figures are read from /proc, to leave out its children's."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    peak_kb = 0
    ended = threading.Event()

    def watch_memory() -> None:
        nonlocal peak_kb
        while not ended.wait(0.02):
            found = re.search(r"VmHWM:\s*(\d+)", (proc / "status").read_text())
            peak_kb = max(peak_kb, int(found[1]) if found else 0)

    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        proc = Path("/proc", str(process.pid))
        watcher = threading.Thread(target=watch_memory, daemon=True)
        watcher.start()
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        wall = time.perf_counter() - start
        ended.set()
        watcher.join()
        ticks = [int(n) for n in (proc / "stat").read_text().rpartition(")")[2].split()[11:15]]
        os.sched_setaffinity(0, allowed)
        if process.wait() != 0:
            log.seek(0)
            ending = "".join(log.readlines()[-3:])
            print(f"note: {command[0]} exited {process.returncode}:\n{ending}", file=sys.stderr)
    tick = 1 / os.sysconf("SC_CLK_TCK")
    return Cost(wall, sum(ticks[:2]) * tick, sum(ticks[2:]) * tick, peak_kb / 1024)


def median_wall(repeats: int, run: Callable[[], Cost]) -> float:
    return statistics.median(run().wall for _ in range(repeats))


def seconds(value: float) -> str:
    return f"{value * 1000:.1f} ms" if value < 1 else f"{value:.1f} s"


def speedup_row(what: str, pairs: Sequence[tuple[float, float]], target: float) -> Row:
    """The median of these (recheck, other) times, by their ratio."""
    pairs = sorted(pairs, key=lambda pair: pair[1] / pair[0])
    ours, theirs = pairs[len(pairs) // 2]
    ratios = [other / own for own, other in pairs]
    spread = f" ({ratios[0]:.1f} to {ratios[-1]:.1f})" if len(pairs) > 1 else ""
    goal = verdict(f"at least {target:g}", theirs / ours >= target)
    times = f"{seconds(ours)} against {seconds(theirs)}"
    return what, times, f"{theirs / ours:.2f} times faster{spread}", goal


def verdict(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else 'MISSED'}"


def cost_row(what: str, ours: float, theirs: float, target: float | None) -> Row:
    """How many times the other's wall time recheck takes."""
    goal = verdict(f"at most {target:g}", ours / theirs <= target) if target else ""
    times = f"{seconds(ours)} against {seconds(theirs)}"
    return what, times, f"{ours / theirs:.3f} times the wall time", goal
