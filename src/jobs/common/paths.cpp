#include "jobs/common/paths.hpp"

#include <sys/stat.h>

#include <map>
#include <set>

#include "core/checks.hpp"
#include "io/delimited.hpp"
#include "voxtide/job_files.hpp"

namespace voxtide {
namespace fs = std::filesystem;
namespace {

std::optional<std::pair<dev_t, ino_t>> identity(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

std::string stem_of(const fs::path& file) {
  const fs::path whole = whole_path(file);
  const fs::path name = (io::lower_case(whole.extension()) == ".gz" ? whole.stem() : whole).stem();
  return io::lower_case(name.extension()) == ".ome" ? name.stem() : name;
}

}  // namespace

fs::path whole_path(const fs::path& path) {
  const fs::path normal = fs::absolute(path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

void write_hidden(const fs::path& hidden, const fs::path& output, const std::function<void()>& writer) {
  try {
    writer();
  } catch (const FileError& error) {
    const std::string start = hidden / "";
    const std::string message = error.what();
    const std::string file = message.substr(0, message.rfind(": " + error.cause()));
    if (!file.starts_with(start)) throw;
    throw FileError(output / file.substr(start.size()), error.cause());
  }
}

std::vector<std::string> result_names(const std::vector<fs::path>& files) {
  std::vector<std::string> names;
  // Results are often copied to file systems that ignore letter case.
  std::multiset<std::string> stems;
  for (const fs::path& file : files) stems.insert(io::lower_case(names.emplace_back(stem_of(file))));
  std::map<std::string, Index> uses;
  for (std::string& name : names) {
    Index& number = uses[io::lower_case(name)];
    if (number++ == 0) continue;
    while (stems.contains(io::lower_case(fmt::format("{}_{}", name, number)))) ++number;
    name = fmt::format("{}_{}", name, number);
  }
  return names;
}

void require_inputs_kept(const std::vector<fs::path>& inputs, const std::vector<fs::path>& outputs) {
  std::set<std::pair<dev_t, ino_t>> kept;
  for (const fs::path& input : inputs) {
    if (const auto id = identity(input)) kept.insert(*id);
  }
  for (const fs::path& output : outputs) {
    const auto id = identity(output);
    if (id && kept.contains(*id)) reject("output would overwrite the input {}", output.string());
  }
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) throw FileError(folder, "cannot create the folder: " + error.message());
}

}  // namespace voxtide
