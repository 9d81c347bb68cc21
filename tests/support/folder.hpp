#pragma once

#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "support/process.hpp"

namespace tenure::test {

struct Outcome {
  int status;  ///< -1 after a signal.
  std::string out;
  std::string err;
};

/// A temporary folder, removed with all that it holds.
class Folder {
 public:
  Folder() {
    if (mkdtemp(root_.data()) == nullptr) throw std::system_error{errno, std::generic_category()};
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(root_); }

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] std::filesystem::path path(std::string_view name) const {
    return std::filesystem::path{root_} / name;
  }

  /// Also makes the folders on the way.
  std::filesystem::path write(std::string_view name, std::string_view bytes) const {
    std::filesystem::create_directories(path(name).parent_path());
    std::ofstream{path(name)} << bytes;
    return path(name);
  }

  /// Runs a program in the folder.
  [[nodiscard]] Outcome run(const std::vector<std::string>& words) const {
    std::string line = "cd " + for_shell(root_) + "&& ";
    for (const std::string& word : words) line += for_shell(word);
    const int status = std::system((line + "</dev/null >.out 2>.err").c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(path(".out")),
            read_file(path(".err"))};
  }

 private:
  static std::string for_shell(std::string_view word) {
    std::string quoted = "'";
    for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string{letter};
    return quoted + "' ";
  }

  std::string root_ = std::filesystem::temp_directory_path() / "tenure-XXXXXX";
};

}  // namespace tenure::test
