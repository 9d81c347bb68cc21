#pragma once

namespace tenure::test {

enum class Resource { memory, mapping, commit, advice, thread };

/// While it lives, the system refuses `count` requests for a resource, after granting `granted`.
class Refusal {
 public:
  Refusal(Resource resource, long granted, long count);
  Refusal(const Refusal&) = delete;
  Refusal& operator=(const Refusal&) = delete;
  ~Refusal();

  [[nodiscard]] bool has_happened() const;

 private:
  Resource resource_;
};

}  // namespace tenure::test
