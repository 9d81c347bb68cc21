"""`tenure run`, and libgc's environment variables, as a user meets them."""
import os
import signal
import subprocess
import tempfile
import unittest
import unittest.mock
from pathlib import Path

TENURE = os.environ["TENURE"]
CLIENT = os.environ["CLIENT"]


def run(*words, cwd=None, **variables):
    return subprocess.run([TENURE, "run", *words], env={**os.environ, **variables}, cwd=cwd,
                          capture_output=True, text=True, check=False)


def figures(result):
    return dict(zip(["collections", "heap_mib", "markers"], map(int, result.stdout.split())))


class Running(unittest.TestCase):
    def test_it_becomes_the_program(self):
        with subprocess.Popen([TENURE, "run", "--", "sh", "-c", "echo $$; exit 7"],
                              stdout=subprocess.PIPE) as child:
            self.assertEqual(int(child.stdout.read()), child.pid)
            self.assertEqual(child.wait(), 7)
        self.assertEqual(run("sh", "-c", "kill -TERM $$").returncode, -signal.SIGTERM)

    def test_the_programs_words_are_its_own(self):
        for flags in [[], ["--"], ["--poison"], ["--max-heap", "1g"], ["-Xmx1g", "--"]]:
            result = run(*flags, "printf", "%s|", "--help", "--", "a b", "", "--max-heap")
            self.assertEqual(result.stdout, "--help|--|a b||--max-heap|", flags)

    def test_the_loaders_path_is_kept_and_gets_no_empty_entry(self):
        folder = run("printenv", "LD_LIBRARY_PATH", LD_LIBRARY_PATH="").stdout.strip()
        self.assertTrue((Path(folder) / "libgc.so.1").exists())
        self.assertEqual(run("printenv", "LD_LIBRARY_PATH", LD_LIBRARY_PATH="/a").stdout,
                         f"{folder}:/a\n")

    def test_mistakes_are_named_before_anything_runs(self):
        for words, status, cause in [
                ([], 2, "name the program"),
                (["--max-heap", "1g", "--"], 2, "name the program"),
                (["--max-heap", "lots", "true"], 2, "--max-heap"),
                (["--max-hep=1g", "true"], 2, "did you mean --max-heap"),
                (["--collector", "regional", "true"], 2, "conservative"),
                (["no-such-program"], 127, "no-such-program"),
                (["/dev/null"], 126, "/dev/null")]:
            result = run(*words)
            self.assertEqual(result.returncode, status, words)
            self.assertIn(cause, result.stderr)

    def test_flags_override_the_variable_in_any_spelling(self):
        for variable in ["--max-heap=8m", '"--max-heap 8m --poison"', " --MAX-HEAP = 8 MB\r\n"]:
            self.assertEqual(run(CLIENT, "20", "0", TENURE_OPTIONS=variable).returncode, 3)
            for flags in [["--max-heap", "64 MiB"], ["--heap=64m"], ["--max-heap-percent=50"]]:
                self.assertEqual(run(*flags, CLIENT, "20", "0", TENURE_OPTIONS=variable).returncode,
                                 0, (variable, flags))

    def test_a_recording_is_whole_and_lies_where_the_command_was_typed(self):
        with tempfile.TemporaryDirectory(prefix="it's 100%p \"odd\"") as folder:
            result = run("--record", "a b.jfr", "sh", "-c", 'cd / && exec "$0" 4 200', CLIENT,
                         cwd=folder)
            query = subprocess.run(
                [TENURE, "query", f"{folder}/a b.jfr",
                 'SELECT count(*) FROM "jdk.GarbageCollection"'],
                capture_output=True, text=True, check=True)
            self.assertGreater(figures(result)["collections"], 3)
            self.assertEqual(int(query.stdout.split()[-1]), figures(result)["collections"])


class Variables(unittest.TestCase):
    def test_sizes(self):
        self.assertEqual(run(CLIENT, "20", "0", GC_MAXIMUM_HEAP_SIZE="16M").stdout,
                         "no room for 1000 bytes\n")
        self.assertEqual(figures(run(CLIENT, "0", "50", GC_INITIAL_HEAP_SIZE="64m")),
                         {"collections": 0, "heap_mib": 64, "markers": unittest.mock.ANY})

    def test_markers_and_no_collections(self):
        self.assertEqual(figures(run(CLIENT, "0", "0", GC_MARKERS="3"))["markers"], 3)
        self.assertEqual(figures(run(CLIENT, "0", "50", GC_DONT_GC="1"))["collections"], 0)

    def test_statistics_go_to_the_log(self):
        result = run(CLIENT, "0", "50", GC_PRINT_STATS="1")
        self.assertEqual(result.stderr.count("Allocation Failure"), figures(result)["collections"])

    def test_a_bad_one_is_named_and_ignored(self):
        result = run(CLIENT, "0", "0", GC_MAXIMUM_HEAP_SIZE="lots")
        self.assertEqual(result.returncode, 0)
        self.assertIn("GC_MAXIMUM_HEAP_SIZE is ignored", result.stderr)


if __name__ == "__main__":
    unittest.main()
