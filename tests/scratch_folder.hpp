#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace shoal {

/// A temporary folder, which is removed with all that it holds. It is named after the process, so that tests can run
/// side by side, and a process has one at a time.
class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directories(path_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }
  std::string nameOf(const std::string& name) const { return path_ / name; }

  void write(const std::string& name, std::string_view bytes) const {
    const std::filesystem::path file = nameOf(name);
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << bytes;
  }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() / ("shoal-test-" + std::to_string(::getpid()));
};

}  // namespace shoal
