#include "report/call_tree.hpp"

namespace tenure::tool {

void CallTree::add(std::span<const std::string> frames, const std::string& type, double bytes) {
  if (bytes == 0) return;
  has_stacks_ |= !frames.empty();
  nodes_[root].bytes += bytes;
  std::size_t caller = frames.empty() ? add_to_child(root, "[no stack]", false, bytes) : root;
  for (const std::string& frame : frames) caller = add_to_child(caller, frame, false, bytes);
  add_to_child(caller, type, true, bytes);
}

std::size_t CallTree::add_to_child(std::size_t parent, const std::string& name, bool is_type,
                                   double bytes) {
  const auto [named, is_new_name] = index_of_name_.try_emplace(name, names_.size());
  if (is_new_name) names_.push_back(name);
  const auto [child, is_new_child] =
      index_of_child_.try_emplace({parent, named->second, is_type}, nodes_.size());
  if (is_new_child) nodes_.push_back({parent, named->second, is_type});
  nodes_[child->second].bytes += bytes;
  return child->second;
}

}  // namespace tenure::tool
