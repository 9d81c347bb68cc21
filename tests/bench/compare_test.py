"""How bench/compare measures a run, and what it concludes from the medians."""
import unittest

import contenders
import ratios
from ratios import Cost

TABLE = {
    "ring": {"tenure-default": Cost(1, 132), "tenure-concurrent": Cost(2, 192),
             "baseline-default": Cost(0.5, 264), "hotspot-G1": Cost(4, 900), "boehm": Cost(5, 40)},
    "weak": {"tenure-default": Cost(4, 114), "tenure-concurrent": Cost(2, 36),
             "hotspot-G1": Cost(3, 900), "boehm": Cost(2, 10)},
}


class Ratios(unittest.TestCase):
    def test_each_target_is_judged_on_its_own(self) -> None:
        self.assertEqual("\n".join(map(str, ratios.with_no_options(TABLE))), """\
time tenure-default / fastest peer: geometric mean 0.71 (meets 0.85), worst 2.00 (MISSES 1.25)
  ring 0.25, weak 2.00
time tenure-default / fastest tenure collector: geometric mean 1.00, worst 2.00 (MISSES 1.15)
  ring 0.50, weak 2.00
memory tenure-default / (2.5 x boehm + 32 MiB): geometric mean 1.41, worst 2.00 (MISSES 1)
  ring 1.00, weak 2.00
memory tenure-concurrent / (4 x boehm + 32 MiB): geometric mean 0.71, worst 1.00 (meets 1)
  ring 1.00, weak 0.50""")

    def test_a_baseline_counts_on_the_workloads_that_it_has(self) -> None:
        self.assertEqual([each.ratios for each in ratios.against_baseline(TABLE)],
                         [{"ring": 2}, {"ring": 0.5}])

    def test_no_target_is_judged_without_the_other_side(self) -> None:
        found = ratios.with_no_options({"ring": {"tenure-default": Cost(1, 1)}})
        self.assertEqual([each.ratios for each in found], [{}, {}, {}])

    def test_fixed_heaps_compare_namesakes(self) -> None:
        row = {"tenure-regional": Cost(3, 1), "hotspot-G1": Cost(6, 1), "boehm": Cost(2, 1)}
        found = ratios.in_fixed_heaps({"ring": row})
        self.assertEqual({each.title: each.ratios["ring"] for each in found if each.ratios},
                         {"time tenure-regional / hotspot-G1": 0.5,
                          "time fastest tenure collector / fastest peer": 1.5})


class Runs(unittest.TestCase):
    def test_peak_memory_is_the_contenders_own(self) -> None:
        ballast = b"x" * (64 << 20)
        run = contenders.run_once(["echo", '{"checksum": 7, "seconds": 1}'])
        self.assertLess(run.figures["peak_mib"], len(ballast) / 4 / 2**20)

    def test_a_failure_is_not_a_result(self) -> None:
        with self.assertRaisesRegex(contenders.RunFailed, "status 1"):
            contenders.run_once(["false"])


if __name__ == "__main__":
    unittest.main()
