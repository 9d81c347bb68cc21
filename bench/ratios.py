"""The ratios between contenders, and the targets of README.md that they are held to."""
import statistics
from dataclasses import dataclass
from typing import NamedTuple, Optional

from contenders import DEFAULT, NAMESAKES


class Cost(NamedTuple):
    seconds: float
    peak_mib: float


Row = dict[str, Cost]  # By contender.
Table = dict[str, Row]  # By workload.


@dataclass(frozen=True)
class Comparison:
    title: str
    ratios: dict[str, float]  # By workload, for those on which both sides ran.
    max_mean: Optional[float] = None
    max_worst: Optional[float] = None

    def __str__(self) -> str:
        def judged(ratio: float, limit: Optional[float]) -> str:
            if limit is None:
                return f"{ratio:.2f}"
            return f"{ratio:.2f} ({'meets' if ratio <= limit else 'MISSES'} {limit:g})"

        mean = statistics.geometric_mean(self.ratios.values())
        worst = max(self.ratios.values())
        each = ", ".join(f"{workload} {ratio:.2f}" for workload, ratio in self.ratios.items())
        return (f"{self.title}: geometric mean {judged(mean, self.max_mean)}, "
                f"worst {judged(worst, self.max_worst)}\n  {each}")


def names(table: Table, prefix: str) -> list[str]:
    return list(dict.fromkeys(name for row in table.values() for name in row
                              if name.startswith(prefix)))


def peers(table: Table) -> list[str]:
    return [name for name in names(table, "") if not name.startswith(("tenure-", "baseline-"))]


def time_ratios(table: Table, ours: list[str], theirs: list[str]) -> dict[str, float]:
    """The fastest of `ours` over the fastest of `theirs`, on each workload."""
    def fastest(side: list[str]) -> dict[str, float]:
        times = {workload: [row[name].seconds for name in side if name in row]
                 for workload, row in table.items()}
        return {workload: min(seconds) for workload, seconds in times.items() if seconds}

    divisors = fastest(theirs)
    return {workload: seconds / divisors[workload] for workload, seconds in fastest(ours).items()
            if workload in divisors}


def memory_ratios(table: Table, ours: str, theirs: str, factor: float = 1,
                  extra_mib: float = 0) -> dict[str, float]:
    return {workload: row[ours].peak_mib / (factor * row[theirs].peak_mib + extra_mib)
            for workload, row in table.items() if ours in row and theirs in row}


def with_no_options(table: Table) -> list[Comparison]:
    default = f"tenure-{DEFAULT}"
    collectors = [name for name in names(table, "tenure-") if name != default]
    found = [Comparison(f"time {default} / fastest peer",
                        time_ratios(table, [default], peers(table)), max_mean=0.85, max_worst=1.25),
             Comparison(f"time {default} / fastest tenure collector",
                        time_ratios(table, [default], collectors), max_worst=1.15)]
    for name in names(table, "tenure-"):
        factor = 4 if name == "tenure-concurrent" else 2.5
        found.append(Comparison(f"memory {name} / ({factor} x boehm + 32 MiB)",
                                memory_ratios(table, name, "boehm", factor, 32), max_worst=1))
    return found


def in_fixed_heaps(table: Table) -> list[Comparison]:
    found = [Comparison(f"time tenure-{ours} / hotspot-{theirs}",
                        time_ratios(table, [f"tenure-{ours}"], [f"hotspot-{theirs}"]))
             for ours, theirs in NAMESAKES.items()]
    return [*found, Comparison("time fastest tenure collector / fastest peer",
                               time_ratios(table, names(table, "tenure-"), peers(table)))]


def against_baseline(table: Table) -> list[Comparison]:
    found = []
    for theirs in names(table, "baseline-"):
        ours = theirs.replace("baseline-", "tenure-")
        found += [Comparison(f"time {ours} / {theirs}", time_ratios(table, [ours], [theirs])),
                  Comparison(f"memory {ours} / {theirs}", memory_ratios(table, ours, theirs))]
    return found
