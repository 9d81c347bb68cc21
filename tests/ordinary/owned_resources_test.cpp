// What dead objects own outside the heap stays bounded, though the program reports none of it.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <array>
#include <bit>

#include <tenure/tenure.h>

#include "platform/holdings.hpp"
#include "runtime/admission/owner_kinds.hpp"
#include "support/collectors.hpp"
#include "support/heaps.hpp"
#include "support/process.hpp"

namespace tenure::test {
namespace {

/// Counts its instances.
class Counted {
 public:
  static inline std::size_t alive = 0;
  static inline std::size_t most_alive = 0;

  Counted() { most_alive = std::max(most_alive, ++alive); }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --alive; }
};

struct CountedText {
  Counted counted;
  std::string text;
};

class CountedMapping {
 public:
  static constexpr std::size_t bytes = mib;
  ~CountedMapping() { munmap(memory_, bytes); }

 private:
  Counted counted_;
  void* memory_ = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

class OwnedMemory : public EveryCollector {
 protected:
  OwnedMemory() { Counted::most_alive = 0; }

  void SetUp() override {
    if (is_instrumented) GTEST_SKIP() << "the process's memory is not all the program's";
  }
  static CountedText* make_text(std::size_t bytes) {
    auto* made = make<CountedText>();
    made->text.assign(bytes, 'x');
    return made;
  }

  Heap heap_{options("")};
  ResidentGrowth growth_;
};
TENURE_INSTANTIATE_FOR_COLLECTORS(OwnedMemory);

// How memory is measured does not depend on the collector.
using MeasuredMemory = OwnedMemory;
INSTANTIATE_TEST_SUITE_P(, MeasuredMemory, testing::Values(collector_variants.front()),
                         testing::PrintToStringParamName{});

TEST_P(MeasuredMemory, InTinyStrings) {
  for (int count = 0; count < 3'000'000; ++count) make_text(40);
  EXPECT_LT(growth_.peak_bytes(), 256 * mib);
}

TEST_P(OwnedMemory, InStringsThatMallocKeepsOnceFreed) {
  for (int count = 0; count < 100'000; ++count) make_text(20'000);
  EXPECT_LT(growth_.peak_bytes(), 256 * mib);
}

TEST_P(MeasuredMemory, InHugeStrings) {
  for (int count = 0; count < 10; ++count) make_text(100 * mib);
  EXPECT_LE(Counted::most_alive, 6);
}

TEST_P(MeasuredMemory, InMappingsThatAreNeverTouched) {
  for (int count = 0; count < 100'000; ++count) make<CountedMapping>();
  EXPECT_LT(Counted::most_alive, 50'000);  // The kernel allows 65,530 that it cannot merge.
}

TEST_P(OwnedMemory, OfObjectsThatDieOld) {
  for (int round = 0; round < 20; ++round) {
    std::vector<Root<CountedText>> kept(30);
    for (Root<CountedText>& root : kept) root = make_text(mib);
    for (int age = 0; age < 16; ++age) heap_.collect_young();
  }
  EXPECT_LT(growth_.peak_bytes(), 384 * mib);
}

TEST_P(MeasuredMemory, ThatIsAllInUseCausesFewCollections) {
  std::vector<Root<CountedText>> kept(512);
  for (Root<CountedText>& root : kept) root = make_text(mib);
  EXPECT_LE(heap_.statistics().collections, 30);
}

TEST_P(MeasuredMemory, CausesNoCollectionWhereNothingHasAFinalizer) {
  std::vector<std::string> texts(200);
  for (std::string& text : texts) text.assign(mib, 'x'), make_garbage(8 * kib);
  EXPECT_EQ(heap_.statistics().collections, 0);
}

int failed_opens = 0;

int open_null_device() {
  const int descriptor = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) ++failed_opens;
  return descriptor;
}

struct OpenFile {
  int descriptor = open_null_device();
  ~OpenFile() { close(descriptor); }
};

class OwnedFiles : public EveryCollector {
 protected:
  OwnedFiles() {
    failed_opens = 0;
    getrlimit(RLIMIT_NOFILE, &before_);
    limit_to(256);
  }
  ~OwnedFiles() override { setrlimit(RLIMIT_NOFILE, &before_); }

  void limit_to(rlim_t descriptors) const {
    const rlimit lower{descriptors, before_.rlim_max};
    ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &lower), 0);
  }

  Heap heap_{options("")};

 private:
  rlimit before_{};
};
TENURE_INSTANTIATE_FOR_COLLECTORS(OwnedFiles);

TEST_P(OwnedFiles, NeverRunOut) {
  for (const rlim_t limit : {1024U, 256U}) {
    heap_.collect();
    limit_to(limit);
    for (int count = 0; count < scaled(5'000); ++count) make<OpenFile>();
  }
  EXPECT_EQ(failed_opens, 0);
}

TEST_P(OwnedFiles, NeverRunOutInC) {
  tenure_type_spec spec{};
  spec.name = "descriptor";
  spec.size = sizeof(int);
  const tenure_type* type = tenure_define_type(&spec);
  const tenure_finalizer release = [](void* dead, void*) { close(*static_cast<int*>(dead)); };
  for (int count = 0; count < scaled(5'000); ++count) {
    auto* file = static_cast<int*>(tenure_make(type));
    *file = open_null_device();
    ASSERT_EQ(tenure_add_finalizer(file, release, nullptr), TENURE_OK);
  }
  EXPECT_EQ(failed_opens, 0);
}

TEST_P(OwnedFiles, NeverRunOutWhenEachObjectHasSeveral) {
  for (int count = 0; count < scaled(5'000); ++count) make<std::string>();
  for (int count = 0; count < scaled(2'000); ++count) make<std::array<OpenFile, 8>>();
  EXPECT_EQ(failed_opens, 0);
}

// The rounds differ in length, so that the change of kind falls anywhere between two counts.
TEST_P(OwnedFiles, NeverRunOutWhenKindsTakeTurns) {
  for (int round = 0; round < scaled(20, 4); ++round) {
    for (int count = 0; count < 500 + 7 * round; ++count) make<std::string>();
    for (int count = 0; count < 50; ++count) make<std::array<OpenFile, 16>>();
  }
  EXPECT_EQ(failed_opens, 0);
}

TEST_P(OwnedFiles, NeverRunOutWhenTheirOwnersDieOld) {
  for (int round = 0; round < scaled(100, 4); ++round) {
    std::vector<Root<OpenFile>> kept(40);
    for (Root<OpenFile>& root : kept) root = make<OpenFile>();
    for (int age = 0; age < 16; ++age) heap_.collect_young();
  }
  EXPECT_EQ(failed_opens, 0);
}

TEST_P(OwnedFiles, NeverRunOutOnSeveralThreads) {
  run_on_threads(heap_, 4, [](std::size_t) {
    for (int count = 0; count < scaled(3'000); ++count) make<OpenFile>();
  });
  EXPECT_EQ(failed_opens, 0);
}

TEST_P(OwnedFiles, NeverRunOutWhoeverIsInCharge) {
  heap_.run_finalizers();
  for (int count = 0; count < scaled(3'000); ++count) make<OpenFile>();
  heap_.start_finalizer_thread();
  for (int count = 0; count < scaled(3'000); ++count) make<OpenFile>();
  EXPECT_EQ(failed_opens, 0);
}

TEST_P(OwnedFiles, ThatAreAllInUseCauseFewCollections) {
  std::vector<Root<OpenFile>> kept(220);
  for (Root<OpenFile>& root : kept) root = make<OpenFile>();
  for (int count = 0; count < 20'000; ++count) make<std::string>();
  EXPECT_EQ(failed_opens, 0);
  EXPECT_LE(heap_.statistics().collections, 20);
}

TEST(OwnerKinds, TellsHundredsOfFinalizersApart) {
  const auto finalizer = [](std::uintptr_t index) {
    return std::bit_cast<tenure_finalizer>(0x40'0000 + 16 * index);
  };
  gc::OwnerKinds kinds;
  for (std::uint32_t index = 1; index <= 500; ++index) {
    ASSERT_EQ(kinds.of(finalizer(index)).descriptors.exchange(index), 0);
  }
  for (std::uint32_t index = 1; index <= 500; ++index) {
    ASSERT_EQ(kinds.of(finalizer(index)).descriptors, index);
  }
}

TEST(Holdings, BothWaysOfCountingSeeNewDescriptors) {
  const DescriptorsHeld before = descriptors_held();
  const std::size_t polled_before = count_descriptors_by_polling(before.limit);
  const std::array<OpenFile, 100> files;
  EXPECT_EQ(descriptors_held().open, before.open + files.size());
  EXPECT_EQ(count_descriptors_by_polling(before.limit), polled_before + files.size());
}

}  // namespace
}  // namespace tenure::test
