#include "telemetry/flight/schema.hpp"

#include <initializer_list>

namespace tenure::flight {
namespace {

using Name = std::string_view;
using enum TypeId;

FieldSchema flag(Name name) { return {name, boolean}; }
FieldSchema number(Name name) { return {name, int64}; }
FieldSchema text(Name name) { return {name, string}; }
FieldSchema count(Name name) { return {name, int32, {{unsigned_number}}}; }
FieldSchema bytes(Name name) { return {name, int64, {{data_amount, "BYTES"}}}; }
FieldSchema span(Name name) { return {name, int64, {{timespan, "NANOSECONDS"}}}; }
FieldSchema pooled(Name name, TypeId type) { return {name, type, {}, Storage::pooled}; }

TypeSchema wrapper(TypeId id, Name name, Name field) {
  return {id, name, Role::wrapper, {text(field)}};
}

/// An annotation that tells readers how to show a field.
TypeSchema unit(TypeId id, Name name) {
  return {id, name, Role::annotation, {text("value")}, {{content_type}}};
}

/// The JDK's readers take `startTime` and `duration` by position: they must come first.
TypeSchema event(TypeId id, Name name, Name title, std::initializer_list<FieldSchema> fields) {
  TypeSchema type{id, name, Role::event, {{"startTime", int64, {{timestamp, "TICKS"}}}}};
  type.fields.insert(type.fields.end(), fields);
  type.annotations = {{label, title}, {category, "Tenure"}};
  return type;
}

}  // namespace

std::vector<TypeSchema> make_schema() {
  const FieldSchema duration{"duration", int64, {{timespan, "TICKS"}}};
  const FieldSchema event_thread = pooled("eventThread", thread);
  const FieldSchema type = pooled("objectClass", object_class);
  const FieldSchema stack = pooled("stackTrace", stack_trace);
  const FieldSchema gc_id = count("gcId");
  return {
      {boolean, "boolean"},
      {int32, "int"},
      {int64, "long"},
      {string, "java.lang.String"},

      {content_type, "jdk.jfr.ContentType", Role::annotation},
      {label, "jdk.jfr.Label", Role::annotation, {text("value")}},
      {category, "jdk.jfr.Category", Role::annotation, {{"value", string, {}, Storage::array}}},
      unit(timestamp, "jdk.jfr.Timestamp"),
      unit(timespan, "jdk.jfr.Timespan"),
      unit(data_amount, "jdk.jfr.DataAmount"),
      {unsigned_number, "jdk.jfr.Unsigned", Role::annotation, {}, {{content_type}}},

      {thread,
       "java.lang.Thread",
       Role::value,
       {text("osName"), number("osThreadId"), text("javaName"), number("javaThreadId")}},
      {object_class,
       "java.lang.Class",
       Role::value,
       {pooled("name", symbol), pooled("classLoader", class_loader)}},
      {class_loader, "jdk.types.ClassLoader", Role::value, {pooled("name", symbol)}},
      wrapper(symbol, "jdk.types.Symbol", "string"),
      wrapper(gc_name, "jdk.types.GCName", "name"),
      wrapper(gc_cause, "jdk.types.GCCause", "cause"),
      wrapper(gc_when, "jdk.types.GCWhen", "when"),
      wrapper(page_kind, "jdk.types.ZPageTypeType", "type"),
      wrapper(frame_type, "jdk.types.FrameType", "description"),
      {stack_trace,
       "jdk.types.StackTrace",
       Role::value,
       {flag("truncated"), {"frames", stack_frame, {}, Storage::array}}},
      {stack_frame,
       "jdk.types.StackFrame",
       Role::value,
       {pooled("method", method),
        {"lineNumber", int32},
        {"bytecodeIndex", int32},
        pooled("type", frame_type)}},
      {method,
       "jdk.types.Method",
       Role::value,
       {pooled("type", object_class),
        pooled("name", symbol),
        pooled("descriptor", symbol),
        {"modifiers", int32},
        flag("hidden")}},
      {old_object,
       "jdk.types.OldObject",
       Role::value,
       {pooled("type", object_class), text("description"), pooled("referrer", referrer)}},
      // There are none of these two, but the JDK's readers ask for them.
      {referrer, "jdk.types.Reference", Role::value, {pooled("object", old_object)}},
      {gc_root, "jdk.types.OldObjectGcRoot", Role::value, {text("description")}},
      {virtual_space,
       "jdk.types.VirtualSpace",
       Role::value,
       {bytes("committedSize"), bytes("reservedSize")}},

      event(collection, "jdk.GarbageCollection", "Garbage Collection",
            {duration, event_thread, gc_id, pooled("name", gc_name), pooled("cause", gc_cause),
             span("sumOfPauses"), span("longestPause")}),
      event(young_collection, "jdk.YoungGarbageCollection", "Young Garbage Collection",
            {duration, gc_id, count("tenuringThreshold")}),
      event(old_collection, "jdk.OldGarbageCollection", "Old Garbage Collection",
            {duration, gc_id}),
      event(pause_phase, "jdk.GCPhasePause", "GC Phase Pause",
            {duration, event_thread, gc_id, text("name")}),
      event(concurrent_phase, "jdk.GCPhaseConcurrent", "GC Phase Concurrent",
            {duration, event_thread, gc_id, text("name")}),
      event(heap_summary, "jdk.GCHeapSummary", "Heap Summary",
            {gc_id, pooled("when", gc_when), {"heapSpace", virtual_space}, bytes("heapUsed")}),
      event(cpu_time, "jdk.GCCPUTime", "GC CPU Time",
            {gc_id, span("userTime"), span("systemTime"), span("realTime")}),
      event(area_statistics, "tenure.AreaStatistics", "Thread-Local Area Statistics",
            {gc_id, number("refills"), bytes("wasted"), number("outsideAllocations"),
             bytes("outsideSize")}),
      event(numa_relocation, "tenure.NumaRelocation", "NUMA Relocation",
            {gc_id,
             {"sourceNode", int32},
             {"targetNode", int32},
             {"workerNode", int32},
             bytes("size")}),

      event(stall, "jdk.ZAllocationStall", "Allocation Stall",
            {duration, event_thread, pooled("type", page_kind), bytes("size")}),
      event(allocation_sample, "jdk.ObjectAllocationSample", "Object Allocation Sample",
            {event_thread, stack, type, bytes("weight")}),
      event(
          allocation_in_new_area, "jdk.ObjectAllocationInNewTLAB", "Allocation in New Area",
          {event_thread, stack, type, bytes("allocationSize"), bytes("tlabSize"), bytes("weight")}),
      event(allocation_outside_area, "jdk.ObjectAllocationOutsideTLAB", "Allocation Outside Area",
            {event_thread, stack, type, bytes("allocationSize"), bytes("weight")}),

      event(runtime_information, "jdk.JVMInformation", "Runtime Information",
            {text("jvmName"),
             text("jvmVersion"),
             text("jvmArguments"),
             text("javaArguments"),
             {"jvmStartTime", int64, {{timestamp, "MILLISECONDS_SINCE_EPOCH"}}},
             number("pid")}),
      event(gc_configuration, "jdk.GCConfiguration", "GC Configuration",
            {pooled("youngCollector", gc_name), pooled("oldCollector", gc_name),
             count("parallelGCThreads"), count("concurrentGCThreads"), flag("usesDynamicGCThreads"),
             flag("isExplicitGCConcurrent"), flag("isExplicitGCDisabled"), span("pauseTarget"),
             count("gcTimeRatio")}),
      event(heap_configuration, "jdk.GCHeapConfiguration", "GC Heap Configuration",
            {bytes("minSize"), bytes("maxSize"), bytes("initialSize"), flag("usesCompressedOops"),
             text("compressedOopsMode"), bytes("objectAlignment")}),
      event(
          container_configuration, "jdk.ContainerConfiguration", "Container Configuration",
          {text("containerType"), number("effectiveCpuCount"), bytes("memoryLimit"),
           bytes("hostTotalMemory"), span("cpuSlicePeriod"), span("cpuQuota"), number("cpuShares"),
           bytes("memorySoftLimit"), bytes("swapMemoryLimit"), bytes("hostTotalSwapMemory")}),
      event(tenure_configuration, "tenure.Configuration", "Tenure Configuration",
            {text("collector"), flag("automatic"), count("cpus"), bytes("areaMinSize"),
             bytes("areaPreferredSize"), bytes("areaWasteLimit"), flag("areaAdaptive")}),
      event(data_loss, "tenure.DataLoss", "Data Loss", {number("events")}),
      event(delay, "tenure.Delay", "Delay",
            {duration, event_thread, text("cause"), span("stalled")}),
      event(out_of_memory, "tenure.OutOfMemory", "Out of Memory",
            {event_thread, bytes("size"), bytes("heapUsed"), bytes("heapSize")}),
      event(object_count, "jdk.ObjectCount", "Object Count",
            {gc_id, type, number("count"), bytes("totalSize")}),
      event(object_count_after_collection, "jdk.ObjectCountAfterGC", "Object Count after GC",
            {gc_id, type, number("count"), bytes("totalSize")}),
      event(old_object_sample, "jdk.OldObjectSample", "Old Object Sample",
            {duration,
             event_thread,
             stack,
             {"allocationTime", int64, {{timestamp, "TICKS"}}},
             bytes("objectSize"),
             {"objectAge", int64, {{timespan, "TICKS"}}},
             bytes("lastKnownHeapUsage"),
             pooled("object", old_object),
             {"arrayElements", int32},
             pooled("root", gc_root)}),
      event(holding_path, "tenure.HoldingPath", "Holding Path",
            {duration, gc_id, type, number("count"), bytes("totalSize"), text("path")}),
  };
}

}  // namespace tenure::flight
