#include "jobs/batch/fields.hpp"

#include <fmt/core.h>

#include <regex>
#include <set>

#include "jobs/batch/paths.hpp"
#include "voxtide/batch.hpp"
#include "voxtide/error.hpp"
#include "voxtide/io.hpp"

namespace voxtide {
namespace fs = std::filesystem;
namespace {

void read_well(FieldFile& field) {
  // ImageXpress _A01_s1, Cellomics _D03f00, Yokogawa _A01_T0001F001; then Harmony r05c14f02.
  static const std::regex lettered(R"((?:^|_)([A-P])(\d\d)(?:(?:_s|f|_T\d{4}F)(\d{1,6})|_w\d|\.|$))");
  static const std::regex numbered(R"(^r(0[1-9]|1[0-6])c(\d\d)f(\d{1,6}))");
  const std::string name = field.path.stem();
  std::smatch match;
  if (std::regex_search(name, match, lettered)) {
    field.well = match.str(1) + match.str(2);
  } else if (std::regex_search(name, match, numbered)) {
    field.well = static_cast<char>('A' + std::stoi(match.str(1)) - 1) + match.str(2);
  }
  if (match[3].matched) field.site = std::to_string(std::stoi(match.str(3)));
}

}  // namespace

std::vector<FieldFile> list_fields(const std::vector<fs::path>& inputs) {
  std::vector<FieldFile> fields;
  std::set<fs::path> seen;
  const auto add = [&](const fs::path& path, const std::string& error) {
    if (seen.insert(whole_path(path)).second) fields.push_back({.path = path, .error = error});
  };
  for (const fs::path& input : inputs) {
    std::error_code ignored;
    try {
      const std::vector<fs::path> files =
          fs::is_directory(input, ignored) ? list_images(input) : std::vector{input};
      if (files.empty()) add(input, "holds no TIFF, PNG or JPEG file");
      for (const fs::path& file : files) add(file, "");
    } catch (const FileError& error) {
      add(input, error.cause());
    }
  }

  // The set is sorted, so its first and last paths share what all share.
  fs::path shared;
  const fs::path first = seen.begin()->parent_path();
  const fs::path last = seen.rbegin()->parent_path();
  for (auto a = first.begin(), b = last.begin(); a != first.end() && b != last.end() && *a == *b; ++a, ++b)
    shared /= *a;

  std::vector<fs::path> paths;
  paths.reserve(fields.size());
  for (const FieldFile& field : fields) paths.push_back(field.path);
  const std::vector<std::string> names = result_names(paths);
  for (std::size_t k = 0; k < fields.size(); ++k) {
    fields[k].shown = whole_path(fields[k].path).lexically_relative(shared);
    fields[k].result_name = names[k];
    read_well(fields[k]);
  }
  return fields;
}

}  // namespace voxtide
