#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

namespace tenure::tool {

/// Allocated bytes by call path, with the allocated types as leaves.
class CallTree {
 public:
  struct Node {
    std::size_t parent = root;
    std::size_t name = 0;
    bool is_type = false;
    double bytes = 0;  ///< Its children's included.
  };

  static constexpr std::size_t root = 0;

  /// `frames` begins with the outermost, and may be empty.
  void add(std::span<const std::string> frames, const std::string& type, double bytes);

  /// Whether any bytes came with frames.
  [[nodiscard]] bool has_stacks() const { return has_stacks_; }
  /// A parent comes before its children.
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const std::string& name_of(const Node& node) const { return names_[node.name]; }

 private:
  std::size_t add_to_child(std::size_t parent, const std::string& name, bool is_type, double bytes);

  std::vector<Node> nodes_{Node{}};
  std::map<std::tuple<std::size_t, std::size_t, bool>, std::size_t> index_of_child_;
  std::vector<std::string> names_{"All allocation"};  ///< Each once, as many nodes share a name.
  std::unordered_map<std::string, std::size_t> index_of_name_;
  bool has_stacks_ = false;
};

}  // namespace tenure::tool
