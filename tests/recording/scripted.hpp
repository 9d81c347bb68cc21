// Recordings of allocation and of live data, whose every event and time a test chooses.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "crafted.hpp"
#include "recording/recording.hpp"
#include "report/profile.hpp"

namespace tenure::test {

struct Frame {
  std::string function;
  std::string owner;  ///< A class, a source file or a module.
  int line = 0;
};

struct Stack {
  std::vector<Frame> frames;  ///< The innermost first.
  bool is_truncated = false;
};

enum class Writer { tenure, jvm };

class ScriptedRecording {
 public:
  explicit ScriptedRecording(Writer writer) {
    if (writer == Writer::tenure) add(configuration_id, Duration{}, "serial");
  }

  void allocate(std::string_view type, std::size_t bytes, const Stack& stack) {
    put_stack(add(sample_id, Duration{}, type, bytes), stack);
  }
  void open_tlab(std::string_view type, std::size_t bytes, const Stack& stack) {
    put_stack(add(tlab_id, Duration{}, type, bytes), stack);
  }
  void collect_old(Duration time, int gc_id, std::size_t bytes_left) {
    add(collection_id, time, gc_id, "SerialOld");
    add(heap_id, time, gc_id, "After GC", bytes_left);
  }
  void count_after_gc(Duration time, int gc_id, std::string_view type, std::size_t bytes) {
    add(count_after_gc_id, time, gc_id, type, bytes);
  }
  void count_at_failure(Duration time, int gc_id, std::string_view type, std::size_t bytes) {
    add(count_id, time, gc_id, type, bytes);
  }
  void hold(Duration time, int gc_id, std::string_view type, std::size_t bytes,
            std::string_view path) {
    add(path_id, time, gc_id, type, bytes, path);
  }
  void survive(Duration time, Duration born, std::string_view type, const Stack& stack) {
    put_stack(add(survivor_id, time, born, type), stack);
  }

  [[nodiscard]] std::string bytes() const {
    std::string chunk = craft(types(), bodies_);
    overwrite(chunk, HeaderField::start_ticks, 0);
    return chunk;
  }
  [[nodiscard]] tool::Profile profile() const {
    return read_profile(tool::Recording::of("run.jfr", bytes()), "run.jfr");
  }

 private:
  static constexpr TypeId class_id{200}, method_id{201}, frame_id{202}, stack_id{203},
      object_id{204};
  static constexpr TypeId configuration_id{210}, sample_id{211}, tlab_id{212}, collection_id{213},
      heap_id{214}, count_after_gc_id{215}, count_id{216}, path_id{217}, survivor_id{218};

  /// The JDK's names, with only the fields that a report reads, and nothing in pools.
  static std::vector<TypeSchema> types() {
    const auto instant = [](std::string_view name) {
      return FieldSchema{name, TypeId::int64, {{TypeId::timestamp, "TICKS"}}};
    };
    const auto number = [](std::string_view name) { return FieldSchema{name, TypeId::int64}; };
    const auto text = [](std::string_view name) { return FieldSchema{name, TypeId::string}; };
    const FieldSchema time = instant("startTime");
    const FieldSchema gc_id = number("gcId");
    const FieldSchema size = number("totalSize");
    const FieldSchema type{"objectClass", class_id};
    const FieldSchema stack{"stackTrace", stack_id};
    using enum Role;
    return {
        {class_id, "java.lang.Class", value, {text("name")}},
        {method_id, "jdk.types.Method", value, {text("name"), {"type", class_id}}},
        {frame_id, "jdk.types.StackFrame", value, {{"method", method_id}, number("lineNumber")}},
        {stack_id,
         "jdk.types.StackTrace",
         value,
         {{"truncated", TypeId::boolean}, {"frames", frame_id, {}, Storage::array}}},
        {object_id, "jdk.types.OldObject", value, {{"type", class_id}}},
        {configuration_id, "tenure.Configuration", event, {time, text("collector")}},
        {sample_id, "jdk.ObjectAllocationSample", event, {time, type, number("weight"), stack}},
        {tlab_id, "jdk.ObjectAllocationInNewTLAB", event, {time, type, number("tlabSize"), stack}},
        {collection_id, "jdk.GarbageCollection", event, {time, gc_id, text("name")}},
        {heap_id, "jdk.GCHeapSummary", event, {time, gc_id, text("when"), number("heapUsed")}},
        {count_after_gc_id, "jdk.ObjectCountAfterGC", event, {time, gc_id, type, size}},
        {count_id, "jdk.ObjectCount", event, {time, gc_id, type, size}},
        {path_id, "tenure.HoldingPath", event, {time, gc_id, type, size, text("path")}},
        {survivor_id,
         "jdk.OldObjectSample",
         event,
         {time, instant("allocationTime"), {"object", object_id}, stack}}};
  }

  template <class... Values>
  Bytes& add(TypeId id, const Values&... values) {
    return bodies_.emplace_back().put(id, values...);
  }

  static void put_stack(Bytes& body, const Stack& stack) {
    body.put(stack.is_truncated, stack.frames.size());
    for (const Frame& frame : stack.frames) body.put(frame.function, frame.owner, frame.line);
  }

  std::vector<Bytes> bodies_;
};

}  // namespace tenure::test
