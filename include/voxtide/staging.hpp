#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace voxtide {

/// Throws InvalidArgument if `output` is no folder's name, or if results of these names in it would replace
/// an input, or pass for its slices.
void require_safe_output(const std::vector<std::filesystem::path>& inputs,
                         const std::filesystem::path& output, const std::vector<std::string>& names);

/// A hidden folder from which results move together, so that a failed or cancelled run does not mix them with
/// an earlier run's.
class Staging {
 public:
  explicit Staging(const std::filesystem::path& output);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  std::filesystem::path operator/(const std::string& name) const { return folder_ / name; }

  /// Calls `writer`. A FileError about a file in the hidden folder then names the result instead.
  void write(const std::function<void()>& writer) const;

  void commit(const std::vector<std::string>& names) const;

 private:
  std::filesystem::path output_;
  std::filesystem::path folder_;
};

}  // namespace voxtide
