"""Programs for the clients of libgc, and how one is run on Boehm or on Tenure."""
import hashlib
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

PROGRAMS = Path(__file__).resolve().parent / "programs"


class Program(NamedTuple):
    command: str
    # The allocations between forced collections: as few as the program's size can bear.
    stress_period: int
    preparation: str = ""


def crystal(name: str, source: str, flag: str, stress_period: int) -> Program:
    return Program(f"./{name}", stress_period, f"crystal build {flag} -o {name} {source}")


GUILE = "guile --no-auto-compile"
NIX = "nix-instantiate --eval"
W3M = "w3m -dump -cols 100 -T text/html"
ECL = "ecl --norc --shell"

# Those whose speed is compared.
WORKLOADS = {
    "guile": Program(f"{GUILE} compile.scm", 20_000),
    "nix": Program(f"{NIX} packages.nix", 500_000),
    "crystal": crystal("orders", "orders.cr", "--release", 200_000),
    "w3m": Program(f"{W3M} page.html", 100_000, "awk -f page.awk >page.html"),
    "poke": Program("poke -q -L records.pk", 50_000),
    "ecl": Program(f"{ECL} algebra.lisp", 20_000),
}
# Quick to install and to run.
SHORT_SET = {
    "guile-features": Program(f"{GUILE} features.scm", 2_000),
    "ecl-features": Program(f"{ECL} features.lisp", 1_000),
    "nix-features": Program(f"{NIX} features.nix", 200),
    "poke-features": Program("poke -q -L features.pk", 5_000),
    "w3m-short": Program(f"{W3M} short.html", 200, "awk -f page.awk | head -500 >short.html"),
}
ALL = {
    **SHORT_SET,
    "crystal-features": crystal("features", "features.cr", "--no-debug", 500),
    "crystal-threads": crystal("threads", "features.cr", "-Dpreview_mt", 500),
    "asymptote": Program("asy -noV curves.asy", 5_000),
    **WORKLOADS,
}
# Each does next to nothing.
STARTS = {
    "guile": f"{GUILE} -c 1",
    "nix": f"{NIX} -E 1",
    "w3m": f"{W3M} /dev/null",
    "poke": "poke -q -L /dev/null",
    "ecl": f"{ECL} /dev/null",
}


class Run(NamedTuple):
    output_hash: str
    seconds: float
    cpu_seconds: float
    peak_mib: float


class Workshop:
    """A folder in which the programs are built and run."""

    def __init__(self, folder: Path, tenure: str) -> None:
        self.folder = folder
        shutil.copytree(PROGRAMS, folder, dirs_exist_ok=True)
        own = ("GC_", "TENURE_OPTIONS", "LD_LIBRARY_PATH")
        self.boehm = {name: value for name, value in os.environ.items() if not name.startswith(own)}
        self.boehm.update(NIX_REMOTE="dummy://", HOME=str(folder))
        path = subprocess.check_output([tenure, "run", "printenv", "LD_LIBRARY_PATH"],
                                       env=self.boehm, text=True)
        self.tenure = {**self.boehm, "LD_LIBRARY_PATH": path.strip()}

    def prepare(self, program: Program) -> None:
        subprocess.run(program.preparation, shell=True, cwd=self.folder, env=self.boehm, check=True)

    def run(self, command: str, environment: dict[str, str]) -> Run:
        # A child's peak memory starts at that of the process that forked it, and GNU time is small.
        with tempfile.NamedTemporaryFile("r") as usage:
            child = subprocess.run(
                ["time", "--format=%e %U %S %M", f"--output={usage.name}", *shlex.split(command)],
                cwd=self.folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True,
                timeout=300, check=False)
            if child.returncode != 0 or not child.stdout:
                raise SystemExit(f"{child.stderr[-2000:].decode(errors='replace')}"
                                 f"`{command}` ended with status {child.returncode}, "
                                 f"after {child.stdout[-200:]!r}")
            seconds, user, system, peak_kib = map(float, usage.read().split())
        return Run(hashlib.sha256(child.stdout).hexdigest(), seconds, user + system,
                   peak_kib / 1024)
