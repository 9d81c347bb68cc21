#include "libgc/process.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "base/report.hpp"
#include "config/parser.hpp"
#include "libgc/entry.hpp"
#include "libgc/environment.hpp"
#include "runtime/attachment.hpp"

namespace tenure::libgc {
namespace {

// As the `tenure` command does for a bad option.
constexpr int cannot_start = 2;

Wishes wishes_of_this_process() {
  // The variables can name files to write, so a set-user-ID program must not obey them.
  const char* own = secure_getenv("TENURE_OPTIONS");
  Wishes wishes = read_wishes(merge_with_variable({}, own != nullptr ? own : ""), &secure_getenv);
  for (const std::string& complaint : wishes.complaints) warn(complaint);
  wishes.options.collector = CollectorKind::conservative;
  if (const unsigned markers = settings.markers.load();
      markers != 0 && !wishes.options.parallel_workers) {
    wishes.options.parallel_workers = markers;
  }
  return wishes;
}

// The heap lives on, so nothing else would write the last second of a recording.
[[gnu::destructor]] void finish_recording() {
  Process* process = Process::if_started();
  if (process == nullptr || !process->runtime().recorder.is_recording()) return;
  const InLibrary inside;
  blocking([&] { process->runtime().recorder.stop(); });
}

}  // namespace

void print_warning(char* format, Word argument) { std::fprintf(stderr, format, argument); }

Process::Process(const Plan& plan)
    : runtime_{tenure_heap::create(plan, tenure_heap::topology_for(plan),
                                   [this](Runtime& runtime) {
                                     auto collector =
                                         std::make_unique<ConservativeCollector>(runtime, *this);
                                     collector_ = collector.get();
                                     return collector;
                                   })},
      static_roots_{runtime_->roots().globals()} {
  // Outside the heap, as these variables are roots themselves.
  GC_least_plausible_heap_addr = pointer_at(runtime_->heap().range().begin - word_bytes);
  GC_greatest_plausible_heap_addr = pointer_at(runtime_->heap().range().end);
  GC_parallel = static_cast<int>(plan.parallel_workers) - 1;
  Mutator& mutator = *Mutator::running();
  if (GC_stackbottom == nullptr)
    GC_stackbottom = pointer_at<char>(mutator.own_stack().memory().end);
  follow_maximum();
}

Process& Process::start() {
  static constinit std::mutex mutex;
  const InLibrary inside;
  const CancellationDeferred deferred;
  const std::scoped_lock lock{mutex};
  if (Process* process = if_started()) return *process;
  const int programs_error = errno;
  try {
    const Wishes wishes = wishes_of_this_process();
    auto* process = new Process{plan_for_this_process(wishes.options)};
    if (wishes.never_collects) ++GC_dont_gc;
    if (wishes.counts_inner_pointers) GC_all_interior_pointers = 1;
    Allowance& allowance = process->allowance();
    static_cast<void>(
        allowance.expand(saturating_subtract(wishes.initial_heap_bytes, allowance.capacity())));
    join(*process).is_registered = true;
    instance_.store(process, std::memory_order_release);
    process->runtime().open_to_inspection();
  } catch (const std::exception& error) {
    warn(error.what());
    _exit(cannot_start);
  }
  errno = programs_error;
  return *if_started();
}

void Process::follow_maximum() {
  const std::size_t bytes = settings.max_heap_bytes.load();
  allowance().limit_to(bytes == 0 ? SIZE_MAX : bytes);
}

void Process::note(Step step) {
  if (step == Step::start) {
    if (const Action on_start = settings.on_start.load()) on_start();
  } else if (step == Step::after_stop) {
    heap().layouts.set_counts_anywhere(GC_all_interior_pointers != 0);
  } else if (step == Step::mark_end) {
    store_relaxed(GC_gc_no, GC_gc_no + 1);
    taken_before_.store(runtime_->spaces().taken_bytes());
  }
  if (const auto on_step = settings.on_step.load()) on_step(step);
}

// Stacks come last, since the client's callback may say where they end.
void Process::push_roots(const WorldStopped& stopped, Scanner& scanner) {
  static_roots_.scan([&](Range words) { scanner.read_data(words); }, GC_no_dls == 0);
  thread_results_.push_roots(scanner);
  scanner_ = &scanner;
  unscanned_ = stopped.mutators();
  if (GC_push_other_roots != nullptr) GC_push_other_roots();
  push_stacks();
  scanner_ = nullptr;
}

Scanner& Process::scanner() const {
  TENURE_CHECK(scanner_ != nullptr,
               "roots can be pushed only from the GC_push_other_roots callback");
  return *scanner_;
}

void Process::push_stacks() {
  scan_stacks(std::exchange(unscanned_, {}), [&](Range frames) { scanner().read_stack(frames); });
}

void Process::for_each_root(const WorldStopped& stopped, RootVisitor visit) {
  heap().layouts.set_counts_anywhere(GC_all_interior_pointers != 0);
  static_roots_.scan([&](Range words) { visit("global", words); }, GC_no_dls == 0);
  scan_stacks(stopped.mutators(), [&](Range frames) { visit("stack", frames); });
}

void Process::scan_stacks(std::span<Mutator* const> mutators, RangeVisitor read) const {
  for (const Mutator* mutator : mutators) {
    ClientThread* thread = ClientThread::of(*mutator);
    if (thread != nullptr && is_first(*mutator))
      thread->stack_end.store(address_of(GC_stackbottom));
    ClientThread::scan_stack(*mutator, read);
  }
}

}  // namespace tenure::libgc
