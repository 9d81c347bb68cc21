"""The workloads, the collectors that run them, and how one run is measured."""
import argparse
import json
import math
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, NamedTuple, Optional

HERE = Path(__file__).resolve().parent


class Workload(NamedTuple):
    heap_mib: int  # Where the heap is fixed.
    live_mib: int  # At its peak, with Tenure's object sizes.
    checksum: int  # At scale 1.


WORKLOADS = {
    "trees": Workload(384, 96, 168750831),
    "ring": Workload(768, 201, 622297952),
    "graph": Workload(384, 107, 165990182640534),
    "map": Workload(128, 19, 383638416072086),
    "cache": Workload(192, 48, 15998933142376),
    "splay": Workload(256, 59, 260286699861832),
    "trie": Workload(128, 25, 11626074),
    "weak": Workload(96, 5, 3000000),
    "script": Workload(32, 1, 2620000000),
    "text": Workload(384, 106, 46022153752),
    "index": Workload(192, 57, 179064974),
}
# Each Tenure collector and the HotSpot collector of the same kind.
NAMESAKES = {"serial": "Serial", "parallel": "Parallel", "regional": "G1", "concurrent": "Z"}
# In place of a collector: the one that Tenure chooses.
DEFAULT = "default"


@dataclass(frozen=True)
class Contender:
    name: str
    # From a workload and a heap in MiB. With no heap, the contender is given no size.
    command: Callable[[str, Optional[int]], list[str]]
    workloads: frozenset[str] = frozenset(WORKLOADS)


class Run(NamedTuple):
    checksum: int
    figures: dict[str, float]


class RunFailed(Exception):
    """A contender ended with an error, as when its heap is too small."""


def add_arguments(parser: argparse.ArgumentParser, rounds: int, workloads: list[str]) -> None:
    parser.add_argument("--tenure", help="the tenure binary; without it only the peers run")
    parser.add_argument("--java", default="java", help="a JDK 25 launcher, with javac beside it")
    parser.add_argument("--no-peers", action="store_true", help="leave out HotSpot and Boehm")
    parser.add_argument("--collectors", nargs="*", default=list(NAMESAKES), choices=NAMESAKES,
                        help="the collectors that Tenure is asked for by name")
    parser.add_argument("--workloads", nargs="+", default=workloads, choices=WORKLOADS)
    parser.add_argument("--rounds", type=positive, default=rounds, help="runs for each median")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def tenure_contenders(label: str, binary: str, kinds: list[str], scale: int) -> list[Contender]:
    """One for each kind, which is a collector or DEFAULT. Another build may lack some workloads."""
    listing = subprocess.run([binary, "bench", "--help"], stdout=subprocess.PIPE, text=True).stdout
    offered = frozenset(WORKLOADS).intersection(re.findall(r"^ +(\w+)", listing, re.MULTILINE))
    if not offered:
        raise RunFailed(f"{binary} is not a tenure binary: `bench --help` lists no workload")

    def tenure(kind: str) -> Contender:
        collector = [] if kind == DEFAULT else ["--collector", kind]
        return Contender(f"{label}-{kind}", lambda workload, heap: [
            binary, "bench", workload, *collector, *(["--heap", f"{heap}m"] if heap else []),
            "--scale", str(scale), "--json"], offered)

    return [tenure(kind) for kind in kinds]


def build_peers(java: str, hotspot_kinds: list[str], scale: int, scratch: str) -> list[Contender]:
    """Compiles the twins into `scratch`, and returns HotSpot's collectors and Boehm."""
    def hotspot(kind: str) -> Contender:
        def command(workload: str, heap: Optional[int]) -> list[str]:
            tuning = [f"-Xms{heap}m", f"-Xmx{heap}m", "-XX:+UseTransparentHugePages",
                      "-Xlog:disable", "-Xlog:safepoint:stderr"] if heap else []
            return [java, f"-XX:+Use{kind}GC", *tuning, f"-Dscale={scale}", "-cp", scratch,
                    "Yardstick", workload]

        return Contender(f"hotspot-{kind}", command)

    def boehm(workload: str, heap: Optional[int]) -> list[str]:
        sizes = ["env", f"GC_INITIAL_HEAP_SIZE={heap}m", f"GC_MAXIMUM_HEAP_SIZE={heap}m"]
        return [*(sizes if heap else []), program, workload]

    program = f"{scratch}/boehm-{scale}"
    subprocess.run([java + "c", "-d", scratch, *sorted(HERE.glob("java/*.java"))], check=True)
    subprocess.run(["cc", "-O2", f"-DSCALE={scale}", *sorted(HERE.glob("boehm/*.c")), "-o", program,
                    "-lgc"], check=True)
    return [*map(hotspot, hotspot_kinds), Contender("boehm", boehm)]


def run_once(command: list[str]) -> Run:
    # A child's peak memory starts at that of the process that forked it. GNU time is small, and
    # Python is larger than some contenders.
    with tempfile.NamedTemporaryFile("r") as usage:
        child = subprocess.run(["time", "--format=%U %S %M", f"--output={usage.name}", *command],
                               capture_output=True, text=True)
        if child.returncode != 0:
            raise RunFailed(f"{child.stderr[-500:]}failed with status {child.returncode}: "
                            f"{shlex.join(command)}")
        user_seconds, system_seconds, peak_kib = map(float, usage.read().split())
    result = json.loads(child.stdout)
    safepoints = [int(ns) / 1e6 for ns in re.findall(r"Total: (\d+) ns", child.stderr)]
    return Run(result["checksum"], {
        "seconds": result["seconds"],
        "peak_mib": peak_kib / 1024,
        "cpu_seconds": user_seconds + system_seconds,
        "max_pause_ms": result.get("max_pause_ms", max(safepoints, default=math.nan)),
        "worst_gap_ms": result.get("worst_gap_ms") or math.nan,
    })


class Referee:
    """Runs contenders, and stops at a wrong checksum. Above scale 1 they must agree."""

    def __init__(self) -> None:
        self._checksums = {(name, 1): workload.checksum for name, workload in WORKLOADS.items()}

    def measure(self, contender: Contender, workload: str, heap_mib: Optional[int],
                scale: int) -> dict[str, float]:
        command = contender.command(workload, heap_mib)
        run = run_once(command)
        expected = self._checksums.setdefault((workload, scale), run.checksum)
        if run.checksum != expected:
            raise SystemExit(f"checksum {run.checksum}, not {expected}: {shlex.join(command)}")
        return run.figures
