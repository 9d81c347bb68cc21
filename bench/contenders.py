"""The workloads, the collectors that run them, and how one run is measured."""
import argparse
import json
import math
import os
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, NamedTuple

HERE = Path(__file__).resolve().parent


class Workload(NamedTuple):
    heap_mib: int
    live_mib: int  # At its peak, with Tenure's object sizes.
    checksum: int  # At scale 1.


WORKLOADS = {
    "trees": Workload(384, 96, 168750831),
    "ring": Workload(768, 201, 622297952),
    "graph": Workload(384, 107, 165990182640534),
    "map": Workload(128, 19, 383638416072086),
    "cache": Workload(192, 48, 15998933142376),
}
# Each Tenure collector and the HotSpot collector of the same kind.
NAMESAKES = {"serial": "Serial", "parallel": "Parallel", "regional": "G1", "concurrent": "Z"}


@dataclass(frozen=True)
class Contender:
    name: str
    command: Callable[[str, int], list[str]]  # From a workload and a heap in MiB.


class Run(NamedTuple):
    checksum: int
    figures: dict[str, float]


class RunFailed(Exception):
    """A contender ended with an error, as when its heap is too small."""


def add_arguments(parser: argparse.ArgumentParser, rounds: int) -> None:
    parser.add_argument("--tenure", help="the tenure binary; without it only the peers run")
    parser.add_argument("--java", default="java", help="a JDK 25 launcher, with javac beside it")
    parser.add_argument("--collectors", nargs="+", default=list(NAMESAKES), choices=NAMESAKES)
    parser.add_argument("--workloads", nargs="+", default=list(WORKLOADS), choices=WORKLOADS)
    parser.add_argument("--rounds", type=positive, default=rounds, help="runs for each median")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def tenure_contenders(args: argparse.Namespace, scale: int) -> list[Contender]:
    def tenure(kind: str) -> Contender:
        return Contender(f"tenure-{kind}", lambda workload, heap: [
            args.tenure, "bench", workload, "--collector", kind, "--heap", f"{heap}m",
            "--scale", str(scale), "--json"])

    return [tenure(kind) for kind in args.collectors if args.tenure]


def build_peers(args: argparse.Namespace, scale: int, scratch: str) -> list[Contender]:
    """Compiles the twins into `scratch`, and returns HotSpot's collectors and Boehm."""
    def hotspot(kind: str) -> Contender:
        return Contender(f"hotspot-{kind}", lambda workload, heap: [
            args.java, f"-Xms{heap}m", f"-Xmx{heap}m", f"-XX:+Use{kind}GC",
            "-XX:+UseTransparentHugePages", "-Xlog:disable", "-Xlog:safepoint:stderr",
            f"-Dscale={scale}", "-cp", scratch, "Yardstick", workload])

    program = f"{scratch}/boehm-{scale}"
    subprocess.run([args.java + "c", "-d", scratch, HERE / "Yardstick.java"], check=True)
    subprocess.run(["cc", "-O2", f"-DSCALE={scale}", HERE / "yardstick.c", "-o", program, "-lgc"],
                   check=True)
    boehm = Contender("boehm", lambda workload, heap: [
        "env", f"GC_INITIAL_HEAP_SIZE={heap}m", f"GC_MAXIMUM_HEAP_SIZE={heap}m", program, workload])
    return [*(hotspot(NAMESAKES[kind]) for kind in args.collectors), boehm]


def run_once(command: list[str]) -> Run:
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        child = subprocess.Popen(command, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(child.pid, 0)
        stdout.seek(0)
        stderr.seek(0)
        log = stderr.read()
        if status != 0:
            raise RunFailed(f"{log[-500:]}failed with wait status {status}: {shlex.join(command)}")
        result = json.load(stdout)
    safepoints = [int(ns) / 1e6 for ns in re.findall(r"Total: (\d+) ns", log)]
    return Run(result["checksum"], {
        "seconds": result["seconds"],
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "rss_mib": usage.ru_maxrss / 1024,
        "max_pause_ms": result.get("max_pause_ms", max(safepoints, default=math.nan)),
        "worst_gap_ms": result.get("worst_gap_ms") or math.nan,
    })


class Referee:
    """Runs contenders, and stops at a wrong checksum. Above scale 1 they must agree."""

    def __init__(self) -> None:
        self._checksums = {(name, 1): workload.checksum for name, workload in WORKLOADS.items()}

    def measure(self, contender: Contender, workload: str, heap_mib: int,
                scale: int) -> dict[str, float]:
        command = contender.command(workload, heap_mib)
        run = run_once(command)
        expected = self._checksums.setdefault((workload, scale), run.checksum)
        if run.checksum != expected:
            raise SystemExit(f"checksum {run.checksum}, not {expected}: {shlex.join(command)}")
        return run.figures
