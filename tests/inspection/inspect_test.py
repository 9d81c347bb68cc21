"""`tenure inspect`, as an operator meets it."""
import json
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
READERS = HERE.parent.parent / ".cache" / "readers"  # `./dev test` fetches them.
TENURE = os.environ["TENURE"]
SERVICE = os.environ["SERVICE"]
COLLECTORS = ["serial", "parallel", "regional", "concurrent"]
LEAK = "root -> App.bus -> EventBus.listeners[] -> Listener.session -> Session.buffer"
LOOK = struct.pack("=IIQQ", 1, 3, 0, 0)


def line_with(text, name):
    lines = (HERE / "programs" / name).read_text().splitlines()
    return f"{name}:{next(number for number, line in enumerate(lines, 1) if text in line)}"


def status_of(pid, key):
    return re.search(rf"^{key}:\s+(.*)", Path(f"/proc/{pid}/status").read_text(), re.M)[1]


def descriptors_of(pid):
    return sorted(Path(f"/proc/{pid}/fd").iterdir())


def target_of(descriptor):
    try:
        return os.readlink(descriptor)
    except FileNotFoundError:  # The last client's has just been closed.
        return ""


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def size_in(text, pattern):
    number, unit = re.search(pattern + r"([0-9.]+) (B|KiB|MiB)", text).groups()
    return float(number) * {"B": 1, "KiB": 2**10, "MiB": 2**20}[unit]


class WithServices(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def launch(self, *command, options=""):
        child = self.enterContext(subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=self.folder,
            env={**os.environ, "TENURE_OPTIONS": options}))
        self.addCleanup(child.kill)
        self.assertEqual(child.stdout.readline(), "ready\n")
        return child

    def start(self, name, options=""):
        return self.launch(SERVICE, name, options=options)

    def tell(self, child):
        child.stdin.write("\n")
        child.stdin.flush()
        return child.stdout.readline().strip()

    def tenure(self, *words, status=0):
        result = subprocess.run([TENURE, *map(str, words)], capture_output=True, text=True,
                                cwd=self.folder, check=False)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr if status else result.stdout

    def inspect(self, child, *words, status=0):
        return self.tenure("inspect", getattr(child, "pid", child), *words, status=status)

    def glance(self, child, *words):
        return self.inspect(child, "--interval", "1ms", *words)

    def connect(self, child):
        """A client of our own making, on the socket that an inspection has just opened."""
        self.inspect(child, "--metrics")
        path = next(path for path in descriptors_of(child.pid)
                    if "tenure-inspect" in target_of(path))
        client = self.enterContext(socket.socket(socket.AF_UNIX))
        client.connect(str(path))
        return client


class Survey(WithServices):
    def test_one_command_says_how_full_what_grows_who_holds_it_and_which_line_made_it(self):
        site = f"open_session ({line_with('The line that leaks', 'service.cpp')})"
        for collector in COLLECTORS:
            with self.subTest(collector):
                service = self.start("leak", f"--collector={collector} --max-heap=1g"
                                             " --area-preferred=8k")
                text = self.inspect(service, "--interval", "1s")
                service.kill()
                self.assertRegex(text, rf"Collector +{collector} \(given\)")
                self.assertRegex(text, r"Limit +1 GiB")
                self.assertGreater(size_in(text, "Live data +"), 4000 * 4096)
                self.assertGreater(size_in(text, "Allocation +"), 0)
                self.assertRegex(text, r"Retained.*\n.* 1  App\n")
                self.assertRegex(text, r"Grew the most: \+.* of tenure::Array<char>\n"
                                 rf" +Held by +{re.escape(LEAK)}\n +Made at +{re.escape(site)}\n")
                self.assertRegex(text, r"Holds the most.*\n +Held by +root -> App.cache\[\]\n")
                self.assertRegex(text, r"paused the process for [0-9.]+ ms and [0-9.]+ ms")

    def test_a_summary_takes_no_pause(self):
        service = self.start("rest", "--collector=serial --heap=128m")
        for _ in range(2):
            self.assertIn("pauses: 0,", self.glance(service, "--summary"))
        self.assertIn("Nothing grew", self.glance(service))
        self.assertIn("pauses: 2,", self.glance(service, "--summary"))

    def test_a_long_list_has_one_path_and_retains_itself_once(self):
        text = self.glance(self.start("list"))
        self.assertRegex(text, r"15.3 MiB +0 +15.3 MiB +0 +1000000  Link\n")
        self.assertRegex(text, r"Held by +root -> Link.next\n")

    def test_each_of_two_heaps_can_be_chosen(self):
        service = self.start("two", "--collector=serial")
        self.assertRegex(self.glance(service), r"Heap 1 of 2 .*\n +Collector +serial")
        self.assertRegex(self.glance(service, "--heap", "2"), r"(?s)parallel.* App\n")
        self.assertIn("no such heap; it has 2", self.inspect(service, "--heap", "3", status=1))


class Requests(WithServices):
    def test_collect_and_trim(self):
        service = self.start("spike")
        self.assertLess(size_in(self.inspect(service, "--collect"), "Live data is "), 2**20)
        self.assertLessEqual(size_in(self.inspect(service, "--trim"), "now has "), 16 * 2**20)

    def test_a_collection_runs_no_destructor_beside_the_program(self):
        for collector in COLLECTORS:
            service = self.start("destructors", f"--collector={collector}")
            self.inspect(service, "--collect")
            self.assertEqual(self.tell(service), "0", collector)

    def test_a_lone_vm_is_not_collected_behind_its_back(self):
        service = self.start("callback", "--collector=serial")
        self.assertIn("only while it allocates", self.inspect(service, "--trim", status=1))

    def test_a_recording_starts_and_stops_and_names_the_leak(self):
        service = self.start("leak", "--max-heap=1g --area-preferred=8k")
        self.assertIn("not recording", self.inspect(service, "--stop-recording", status=1))
        self.inspect(service, "--record", "run.jfr")
        self.assertIn("already", self.inspect(service, "--record", "second.jfr", status=1))
        self.assertFalse((self.folder / "second.jfr").exists())

        def has(table, condition):
            self.inspect(service, "--collect")
            sql = f'SELECT count(*) > 0 FROM "{table}" WHERE {condition}'
            return self.tenure("query", "run.jfr", "--csv", sql).endswith("\n1\n")
        self.assertTrue(eventually(lambda: has("jdk.ObjectCountAfterGC", "objectClass = 'App'")))
        self.assertTrue(eventually(lambda: has("jdk.OldObjectSample",
                                               "stackTrace LIKE '%open_session%'")))
        self.inspect(service, "--stop-recording")
        size = (self.folder / "run.jfr").stat().st_size
        self.assertIn("File exists", self.inspect(service, "--record", "run.jfr", status=2))
        self.assertRegex(self.glance(service, "--summary"), "Recording +no")
        self.assertEqual((self.folder / "run.jfr").stat().st_size, size)

    def test_a_recording_ends_after_its_duration(self):
        service = self.start("rest")
        self.inspect(service, "--record", "run.jfr", "--duration", "0.2 s")
        self.assertTrue(eventually(lambda: re.search("Recording +no",
                                                     self.glance(service, "--summary"))))

    def test_promtool_accepts_the_metrics(self):
        promtool = shutil.which("promtool", path=f"{READERS}/root/usr/bin:{os.environ['PATH']}")
        if not promtool:
            self.skipTest("needs promtool")
        text = self.inspect(self.start("rest", "--collector=serial --heap=64m"), "--metrics")
        self.assertIn(f"\ntenure_heap_max_bytes {64 * 2**20}\n", text)
        subprocess.run([promtool, "check", "metrics"], input=text, text=True, check=True)

    def test_another_reader_finds_the_same_sizes_in_a_snapshot(self):
        if not (READERS / "node_modules").exists():
            self.skipTest("needs @vscode/v8-heap-parser")
        service = self.start("rest")
        self.inspect(service, "--snapshot", "heap.heapsnapshot")
        classes = json.loads(subprocess.check_output(
            ["node", HERE / "read_snapshot.js", self.folder / "heap.heapsnapshot"],
            env={**os.environ, "NODE_PATH": str(READERS / "node_modules")}))
        self.assertEqual(classes["Listener"][:2], [100, 1600])
        text = self.glance(service, "--top", "50")
        for name in ["App", "EventBus", "Listener"]:
            ours = size_in(text, rf"(?m)^ +(?=.*  {name}$)")
            self.assertAlmostEqual(classes[name][2] / ours, 1, delta=0.02, msg=name)

    def test_a_snapshot_has_names_of_members_and_contents_only_when_asked(self):
        service = self.start("rest")
        self.inspect(service, "--snapshot", "plain")
        self.inspect(service, "--snapshot", "full", "--contents")
        plain, full = ((self.folder / name).read_text() for name in ["plain", "full"])
        self.assertIn("listeners", json.loads(plain)["strings"])
        self.assertNotIn("secret", plain)
        self.assertIn("secret of user 99", json.loads(full)["strings"])
        self.assertEqual((self.folder / "full").stat().st_mode & 0o077, 0)


class Guards(WithServices):
    def test_a_process_without_tenure_gets_no_signal(self):
        other = self.launch(sys.executable, "-uc", "print('ready'); input()")
        self.assertTrue(eventually(lambda: status_of(other.pid, "State").startswith("S")))
        switches = status_of(other.pid, "voluntary_ctxt_switches")
        self.assertIn("does not use Tenure", self.inspect(other, status=2))
        self.assertEqual(status_of(other.pid, "voluntary_ctxt_switches"), switches)

    def test_it_can_be_turned_off(self):
        for option in ["--inspect=off", "-XX:+DisableAttachMechanism"]:
            self.assertIn("--inspect=off", self.inspect(self.start("rest", option), status=2))

    def test_bad_arguments_are_named(self):
        service = self.start("rest")
        for words, cause in [(["--interval", "soon"], "--interval"), (["--contents"], "--snapshot"),
                             (["--collect", "--metrics"], "excludes"),
                             (["--snapshot", "no/such/folder"], "cannot create")]:
            self.assertIn(cause, self.inspect(service, *words, status=2))
        self.assertIn("not a whole number", self.inspect("service", status=2))
        service.kill()
        service.wait()
        self.assertIn("no running process", self.inspect(service, status=2))

    def test_a_stopped_process_is_said_to_be(self):
        service = self.start("rest")
        service.send_signal(signal.SIGSTOP)
        self.assertTrue(eventually(lambda: status_of(service.pid, "State").startswith("T")))
        self.assertIn("is stopped", self.inspect(service, status=1))

    def test_another_user_is_refused(self):
        if os.geteuid() != 0:
            self.skipTest("needs root, to be another user")
        service = self.start("rest")
        self.inspect(service, "--metrics")  # So that there is a socket.
        with open(TENURE, "rb") as command:  # That user may not be able to reach it by name.
            result = subprocess.run(
                [f"/proc/self/fd/{command.fileno()}", "inspect", str(service.pid)], user=65534,
                group=65534, pass_fds=[command.fileno()], capture_output=True, text=True,
                check=False)
        self.assertIn("only its own user and root", result.stderr)

    def test_clients_that_stall_die_or_babble_do_no_harm(self):
        service = self.start("list")
        self.connect(service).sendall(LOOK)  # It never reads the 23 MiB.
        self.assertEqual(self.tell(service), "alive")
        self.connect(service)  # It never asks.
        with self.connect(service) as client:
            client.sendall(LOOK)
            client.recv(1)
        self.connect(service).sendall(b"GET /metrics HTTP/1.1\r\nHost: here\r\n\r\n")
        self.assertEqual(self.tell(service), "alive")
        self.assertIn("1000000  Link", self.glance(service))

    def test_a_heap_is_destroyed_while_a_client_stalls(self):
        service = self.start("rest")
        self.connect(service).sendall(LOOK)
        self.assertEqual(self.tell(service), "")
        self.assertEqual(service.wait(), 0)


class Manners(WithServices):
    def test_there_is_no_thread_or_descriptor_before_or_after(self):
        service = self.start("rest", "--collector=serial")
        descriptors = descriptors_of(service.pid)
        self.assertEqual([path.name for path in descriptors], ["0", "1", "2"])
        self.assertEqual(status_of(service.pid, "Threads"), "1")
        for _ in range(2):
            self.assertIn("App", self.glance(service))
            self.assertTrue(eventually(lambda: status_of(service.pid, "Threads") == "1"))
            self.assertEqual(descriptors_of(service.pid), descriptors)

    def test_no_wait_ends_early(self):
        services = {}
        for call in ["usleep", "poll", "ppoll", "select", "epoll_wait", "sem_timedwait"]:
            services[call] = self.start(call, "--collector=serial")
            self.assertTrue(eventually(lambda: status_of(services[call].pid, "State")[0] == "S"))
            self.glance(services[call])
        for call, service in services.items():
            self.assertEqual(service.stdout.readline(), "whole\n", call)

    def test_a_program_that_only_computes_or_waits_or_blocks_all_signals_answers(self):
        for name in ["spin", "future", "masked"]:
            self.assertIn("reachable objects", self.glance(self.start(name, "--collector=serial")))

    def test_threads_can_still_be_cancelled(self):
        service = self.start("cancel")
        self.glance(service)
        self.assertEqual(self.tell(service), "cancelled")

    def test_recordings_start_and_stop_while_it_forks(self):
        service = self.start("forks")
        for number in range(40):
            self.inspect(service, "--record", f"{number}.jfr")
            self.assertIn("complete", self.inspect(service, "--stop-recording"))

    def test_a_fiber_whose_stack_cannot_be_unwound_is_left_whole(self):
        text = self.inspect(self.start("fiber"), "--interval", "0.5s")
        self.assertIn("EventBus.listeners", text)

    def test_a_watch_ends_with_its_command(self):
        service = self.start("rest", "--collector=serial --heap=128m")
        command = self.enterContext(
            subprocess.Popen([TENURE, "inspect", str(service.pid), "--interval", "1h"]))
        self.addCleanup(command.kill)
        self.assertTrue(eventually(lambda: "pauses: 1," in self.glance(service, "--summary")))
        time.sleep(0.1)
        command.kill()
        self.assertTrue(eventually(lambda: status_of(service.pid, "Threads") == "1"))

    def test_the_child_of_a_fork_answers_for_itself(self):
        service = self.start("fork", "--collector=serial")
        self.connect(service)
        child = int(self.tell(service))
        self.assertEqual(len(descriptors_of(child)), 3)
        self.assertRegex(self.glance(child), r" 7  Listener\n")
        self.assertNotIn("Listener", self.glance(service))
        self.tell(service)

    def test_it_reaches_into_namespaces_where_tmp_is_read_only(self):
        container = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--kill-child",
                     "--mount", "--net"]
        if subprocess.run([*container, "true"], check=False).returncode != 0:
            self.skipTest("needs user namespaces")
        script = 'exec 3<"$0" && mount -t tmpfs -o ro none /tmp && exec /dev/fd/3 rest'
        outer = self.launch(*container, "sh", "-c", script, SERVICE)
        service = int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())
        self.assertEqual(status_of(service, "NSpid").split()[-1], "1")
        self.assertIn(" 100  Listener", self.glance(service))
        self.inspect(service, "--record", "run.jfr")
        self.inspect(service, "--stop-recording")
        self.assertIn("Tenure", self.tenure("report", "run.jfr"))


class UnderRun(WithServices):
    def start_client(self, *words, options=""):
        return self.launch(TENURE, "run", os.environ["CLIENT"], *words, options=options)

    def test_objects_go_by_kind_and_size(self):
        client = self.start_client()
        text = self.inspect(client, "--interval", "1s")
        self.assertRegex(text, r"Collector +conservative")
        self.assertRegex(text, r"Grew the most: \+.* of atomic\(1024 bytes\)\n"
                         r" +Held by +global -> normal\(32 bytes\)\+0 -> normal\(32 bytes\)\+8\n"
                         rf" +Made at +remember \({line_with('GC_MALLOC_ATOMIC', 'client.c')}\)")
        self.assertGreater(size_in(self.inspect(client, "--collect"), "Live data is "), 500_000)

    def test_one_that_rests_is_looked_into_but_not_collected_behind_its_back(self):
        client = self.start_client("rest")
        self.assertRegex(self.glance(client), r" 500  atomic\(1024 bytes\)")
        self.assertIn("only while it allocates", self.inspect(client, "--collect", status=1))

    def test_a_failure_leaves_a_census_and_the_holders(self):
        client = self.start_client(options="--max-heap=4m --record=run.jfr")
        self.assertNotEqual(client.wait(), 0)
        self.assertRegex(self.tenure("report", "run.jfr"),
                         r"(?s)ran out of memory.*atomic\(1024 bytes\).*held by global")


if __name__ == "__main__":
    unittest.main()
