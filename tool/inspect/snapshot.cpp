#include "inspect/snapshot.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace tenure::tool {
namespace {

using NodeId = HeapGraph::NodeId;

// Some readers go by the numbers that V8 has for these, and not by the lists in the file.
enum class NodeKind { string = 2, object = 3, synthetic = 9 };
enum class EdgeKind { element = 1, property = 2, internal = 3, weak = 6 };
constexpr std::size_t fields_in_node = 7;

constexpr std::string_view snapshot_layout = R"({
"node_fields":["type","name","id","self_size","edge_count","trace_node_id","detachedness"],
"node_types":[["hidden","array","string","object","code","closure","regexp","number","native","synthetic","concatenated string","sliced string","symbol","bigint"],"string","number","number","number","number","number"],
"edge_fields":["type","name_or_index","to_node"],
"edge_types":[["context","element","property","internal","hidden","shortcut","weak"],"string_or_number","node"],
"trace_function_info_fields":[],"trace_node_fields":[],"sample_fields":[],"location_fields":[]})";

// Text is shown as it is, and anything else by its first bytes.
std::string show_contents(std::string_view bytes) {
  constexpr std::size_t most_shown_bytes = 64;
  const std::string_view text = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
  const auto is_control = [](unsigned char byte) {
    return byte < '\t' || (byte > '\r' && byte < ' ');
  };
  if (text.size() > 1 && std::ranges::none_of(text, is_control)) return std::string{text};
  const std::vector<unsigned char> shown{bytes.begin(),
                                         bytes.begin() + std::min(bytes.size(), most_shown_bytes)};
  return fmt::format("{:02x}", fmt::join(shown, " "));
}

/// Contents become nodes of their own, with no size, after those of the graph.
class SnapshotWriter {
 public:
  SnapshotWriter(const HeapGraph& graph, std::ostream& out) : graph_{graph}, out_{out} {}

  // Chrome reads the parts in this order.
  void write() {
    out_ << fmt::format(
        R"({{"snapshot":{{"meta":{},"node_count":{},"edge_count":{},"trace_function_count":0}},)",
        snapshot_layout, graph_.nodes.size() + graph_.contents.size(),
        graph_.edges.size() + graph_.contents.size());
    write_array("nodes", &SnapshotWriter::write_nodes);
    write_array("edges", &SnapshotWriter::write_edges);
    out_ << R"("trace_function_infos":[],"trace_tree":[],"samples":[],"locations":[],"strings":)"
         << nlohmann::json(strings_).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace)
         << "}\n";
  }

 private:
  void write_array(std::string_view name, void (SnapshotWriter::*write_rows)()) {
    out_ << "\n\"" << name << "\":[";
    separator_ = "";
    (this->*write_rows)();
    out_ << "],";
  }

  // The root's id is 1, and all are odd.
  void write_node(NodeKind kind, const std::string& name, std::uint64_t bytes, std::size_t edges) {
    out_ << fmt::format("{}{},{},{},{},{},0,0", std::exchange(separator_, "\n,"),
                        static_cast<int>(kind), number_of(name), 2 * nodes_written_++ + 1, bytes,
                        edges);
  }
  void write_edge(EdgeKind kind, std::size_t name_or_index, std::size_t target) {
    out_ << fmt::format("{}{},{},{}", std::exchange(separator_, "\n,"), static_cast<int>(kind),
                        name_or_index, target * fields_in_node);
  }

  void write_nodes() {
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      const HeapGraph::Node& node = graph_.nodes[id];
      write_node(id < graph_.first_object ? NodeKind::synthetic : NodeKind::object,
                 graph_.types[node.type].name, node.bytes(),
                 graph_.edges_of(id).size() + graph_.contents.count(id));
    }
    for (const auto& [id, bytes] : graph_.contents)
      write_node(NodeKind::string, show_contents(bytes), 0, 0);
  }

  void write_edges() {
    std::size_t next_contents = graph_.nodes.size();
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      std::size_t position = 0;
      for (const HeapGraph::Edge& edge : graph_.edges_of(id)) {
        const auto [kind, name_or_index] = label(id, edge, position++);
        write_edge(kind, name_or_index, edge.target);
      }
      if (graph_.contents.contains(id))
        write_edge(EdgeKind::property, number_of("(contents)"), next_contents++);
    }
  }

  std::pair<EdgeKind, std::size_t> label(NodeId holder, const HeapGraph::Edge& edge,
                                         std::size_t position) {
    if (edge.is_in_passing) return {EdgeKind::weak, number_of("in use")};
    switch (edge.link) {
      case wire::Link::member:
        return {EdgeKind::property,
                number_of(graph_.types[graph_.nodes[holder].type].member_at(edge.place))};
      case wire::Link::element: return {EdgeKind::element, edge.place};
      case wire::Link::weak_value: return {EdgeKind::internal, number_of("value of this weak key")};
      case wire::Link::root: break;
    }
    return {EdgeKind::element, position};
  }

  std::size_t number_of(const std::string& text) {
    const auto [entry, is_new] = numbers_.try_emplace(text, strings_.size());
    if (is_new) strings_.push_back(text);
    return entry->second;
  }

  const HeapGraph& graph_;
  std::ostream& out_;
  const char* separator_ = "";
  std::size_t nodes_written_ = 0;
  std::vector<std::string> strings_;
  std::unordered_map<std::string, std::size_t> numbers_;
};

}  // namespace

void write_snapshot(const HeapGraph& graph, std::ostream& out) {
  SnapshotWriter{graph, out}.write();
}

}  // namespace tenure::tool
