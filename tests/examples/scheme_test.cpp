// Runs tenure-scheme as its users do.
#include <fmt/format.h>

#include "support/collectors.hpp"
#include "support/errors.hpp"
#include "support/folder.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

const std::string small_heap = "--heap=16m";

/// A program that succeeds, and writes no error, gives its output. Any other says how it ended.
std::string output_of(const Outcome& outcome) {
  if (outcome.status == 0 && outcome.err.empty()) return outcome.out;
  return fmt::format("{}[{}] {}", outcome.out, outcome.status, outcome.err);
}

std::string run_source(std::string_view source, const std::string& options = small_heap,
                       const std::string& argument = "") {
  const Folder folder;
  folder.write("program.scm", source);
  return output_of(
      folder.run({"env", "TENURE_OPTIONS=" + options, TENURE_SCHEME, "program.scm", argument}));
}

std::string repeated(std::string_view text, int count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

class Scheme : public EveryCollector {
 protected:
  static std::string restless(int period) {
    return options(fmt::format("--heap=16m --verify --poison --collect-every={}",
                               is_instrumented ? 10 * period + 1 : period));
  }

  static void check_case(const std::string& name, int checks) {
    const std::string folder = TENURE_SOURCE_DIR "/tests/examples/scheme/";
    const std::string source =
        read_file(folder + "check.scm") + read_file(folder + "cases/" + name + ".scm") + "(report)";
    const std::string expected = fmt::format("{} checks passed\n", checks);
    EXPECT_EQ(run_source(source, options()), expected);
    EXPECT_EQ(run_source(source, restless(53)), expected);
  }

  static std::string run_program(const std::string& name, const std::string& options, int size) {
    return run_source(read_file(TENURE_SOURCE_DIR "/examples/scheme/programs/" + name + ".scm"),
                      options, std::to_string(size));
  }
};
TENURE_INSTANTIATE_FOR_COLLECTORS(Scheme);

TEST_P(Scheme, Syntax) { check_case("syntax", 27); }
TEST_P(Scheme, Control) { check_case("control", 24); }
TEST_P(Scheme, Data) { check_case("data", 31); }
TEST_P(Scheme, WeakStructures) { check_case("weak", 14); }

TEST_P(Scheme, TreesProgram) {
  EXPECT_EQ(run_program("trees", options(), 16),
            "(depth 4 trees 8192 nodes 122880)\n(depth 8 trees 512 nodes 130560)\n"
            "(depth 12 trees 32 nodes 131040)\n(old nodes 65535)\n");
  EXPECT_EQ(run_program("trees", restless(19), 8),
            "(depth 4 trees 32 nodes 480)\n(old nodes 255)\n");
}

// The k-th derivative of (x + 1)^n at 1 is 2^(n - k) n! / (n - k)!.
TEST_P(Scheme, RewriteProgram) {
  EXPECT_CONTAINS(run_program("rewrite", options("--heap=32m"), 7), "value 10080.0)\n");
  EXPECT_EQ(run_program("rewrite", restless(7), 3),
            "(order 0 leaves 6 value 8.0)\n(order 1 leaves 16 value 12.0)\n"
            "(order 2 leaves 44 value 12.0)\n");
}

// The larger run makes about twice as many bytes of symbols and notes as the heap holds.
TEST_P(Scheme, VisitorsProgram) {
  EXPECT_EQ(run_program("visitors", options(), 100'000), "(present 1001 total 2476618622)\n");
  EXPECT_EQ(run_program("visitors", restless(29), 300), "(present 4 total 22052)\n");
}

TEST_P(Scheme, TailCallsTakeNoRoom) {
  EXPECT_EQ(run_source(R"(
    (define (ping n) (cond ((= n 0) 'done) (else (and n (or #f (pong (- n 1)))))))
    (define (pong n) (case n ((-1) 'never) (else (when n (let () (ping n))))))
    (define (spin n) (if (= n 0) (ping 3000000) (apply call/cc (list (lambda (k) (spin (- n 1)))))))
    (display (spin 200000)))",
                       options()),
            "done");
}

// These frames fill the machine's stack, so the older ones move to the heap.
TEST_P(Scheme, RecursionIsLimitedOnlyByTheHeap) {
  constexpr long depth = scaled(2'200'000L);
  const std::string source =
      "(define (sum n) (if (= n 0) 0 (let ((held (list n))) (+ (sum (- n 1)) (car held)))))"
      "(display (sum " +
      std::to_string(depth) + "))";
  EXPECT_EQ(run_source(source, options("--heap=320m")), std::to_string(depth * (depth + 1) / 2));
}

TEST_P(Scheme, AnExhaustedHeapIsAnError) {
  for (const char* source :
       {"(let grow ((all '())) (grow (cons all all)))", "(define (dive) (+ 1 (dive))) (dive)"}) {
    EXPECT_CONTAINS(run_source(source, options("--heap=2m")),
                    "[1] tenure-scheme: error: out of memory");
  }
}

TEST(SchemeErrors, BadSourceIsNamedAndNothingRuns) {
  const std::pair<std::string, const char*> cases[] = {
      {"\n(car '(1)", "line 2: the text ends before the datum that starts here is closed"},
      {"\r\n\r\n)", "line 3: unexpected closing parenthesis"},
      {"\"open", "line 1: this string or |symbol| is never closed"},
      {"#\\bogus", "line 1: unknown character name \"bogus\""},
      {"\xff\xfe", "line 1: this is not UTF-8 text"},
      {"(if)", "bad syntax: (if)"},
      {"(let ((x)) x)", "bad syntax: (let ((x)) x)"},
      {"(lambda (x x) x)", "bad syntax: (lambda (x x) x)"},
      {"(car . 1)", "bad syntax: (car . 1)"},
      {"(list if)", "a keyword is used as a variable: if"},
      {"(list (define x 1))", "a definition cannot stand where an expression must: (define x 1)"},
      {"(lambda () (define x 1) (define x 2) x)", "defined twice in one body: x"},
      {"(set! car 1)", "a built-in procedure cannot be assigned: (set! car 1)"},
      {"(define-syntax m (syntax-rules () ((_) (m)))) (m)", "code is nested too deeply"},
      {repeated("(list ", 100'000) + repeated(")", 100'000), "code is nested too deeply"},
      {"#0=(list . #0#)", "bad syntax: (list list list"}};
  for (const auto& [source, message] : cases) {
    const std::string expected = std::string{"[2] tenure-scheme: error: "} + message;
    EXPECT_EQ(run_source("(display 1) " + source).substr(0, expected.size()), expected);
  }
}

TEST(SchemeErrors, AFailureComesAfterTheOutputSoFar) {
  EXPECT_EQ(run_source("(display 1) (missing)"),
            "1[1] tenure-scheme: error: unbound variable: missing\n");
  EXPECT_EQ(run_source("(error \"no luck:\" 'a \"b\")"),
            "[1] tenure-scheme: error: no luck: a \"b\"\n");
  EXPECT_CONTAINS(run_source("(make-vector 100000000000)"), "it would never fit in a heap of");
  EXPECT_EQ(run_source("(raise 42)"),
            "[1] tenure-scheme: error: nothing handled the exception 42\n");
  EXPECT_EQ(run_source("(dynamic-wind list (lambda () (exit 7)) (lambda () (display 1)))"),
            "1[7] ");
}

TEST(SchemeErrors, BadUsageIsExplained) {
  const Folder folder;
  EXPECT_CONTAINS(output_of(folder.run({TENURE_SCHEME})), "[2] usage: tenure-scheme FILE");
  EXPECT_EQ(output_of(folder.run({TENURE_SCHEME, "--help"})).find("usage: "), 0);
  EXPECT_EQ(output_of(folder.run({TENURE_SCHEME, "absent.scm"})),
            "[2] tenure-scheme: error: cannot open absent.scm: No such file or directory\n");
  EXPECT_CONTAINS(run_source("", "--collector=none"), "[2] tenure-scheme: error: ");
}

TEST(SchemeFiles, LineEndsAndAByteOrderMarkChangeNothing) {
  for (const char* start : {"", "\xef\xbb\xbf"}) {
    for (const char* end : {"\n", "\r\n", "\r"}) {
      EXPECT_EQ(run_source(fmt::format("{0}(write{1}\"a{1}b\") ; note{1}(write 'c)", start, end)),
                "\"a\\nb\"c");
    }
  }
  EXPECT_EQ(run_source(""), "");
}

TEST(SchemeFiles, ReadTakesDataOfAnyDepthFromTheStandardInput) {
  const Folder folder;
  const std::string datum = repeated("(", 100'000) + repeated(")", 100'000);
  folder.write("input", datum + " 2");
  folder.write("echo.scm", "(write (read)) (write (read)) (write (read))");
  EXPECT_EQ(output_of(folder.run({"sh", "-c", "\"$0\" echo.scm <input", TENURE_SCHEME})),
            datum + "2#<eof>");
}

TEST(SchemeFiles, FinalizersFlushAndCloseDroppedPorts) {
  if (under_asan) GTEST_SKIP() << "UBSan needs a free file descriptor to check an object's type";
  const Folder folder;
  folder.write("drop.scm", R"(
    (do ((n 0 (+ n 1))) ((= n 200)) (write n (open-output-file (number->string n)))))");
  EXPECT_EQ(output_of(folder.run({"sh", "-c", "ulimit -n 40 && \"$0\" drop.scm", TENURE_SCHEME})),
            "");
  EXPECT_EQ(read_file(folder.path("0")) + " " + read_file(folder.path("199")), "0 199");
}

}  // namespace
}  // namespace tenure::test
