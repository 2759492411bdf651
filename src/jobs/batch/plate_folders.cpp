#include "jobs/batch/plate_folders.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "jobs/common/paths.hpp"

namespace voxtide::batch {
namespace fs = std::filesystem;
namespace {

// MetaXpress names the files of every time and plane alike. Its ZStep_0 holds projections.
fs::path without_times_and_planes(const fs::path& folder, NameParts& parts) {
  static const std::regex time_point(R"(TimePoint_0*(\d+))", std::regex::icase);
  static const std::regex z_step(R"(ZStep_0*([1-9]\d*))", std::regex::icase);
  fs::path rest;
  for (const fs::path& step : folder) {
    std::smatch match;
    if (std::regex_match(step.native(), match, time_point)) {
      parts.time = match.str(1);
    } else if (std::regex_match(step.native(), match, z_step)) {
      parts.z = match.str(1);
    } else {
      rest /= step;
    }
  }
  return rest;
}

// The well, the field and the channel of all the files below a folder. Each is empty where they differ.
using Shared = std::array<std::string, 3>;

// The folders within one folder, for the files of one scheme and prefix.
class Siblings {
 public:
  void add(const std::string& name, const NameParts& parts) {
    const Shared own{parts.well, parts.site.empty() ? "" : parts.well + " " + parts.site, parts.channel};
    Shared& shared = folders_.try_emplace(name, own).first->second;
    for (std::size_t k = 0; k < own.size(); ++k) {
      if (shared[k] != own[k]) shared[k].clear();
    }
  }

  // Whether this one holds just a part of a plate. Called after the last `add`.
  bool is_part(const std::string& name) {
    if (!are_all_parts_) are_all_parts_ = each_has_its_own();
    return *are_all_parts_ || std::ranges::count(folders_.at(name), name) > 0;
  }

 private:
  bool each_has_its_own() const {
    std::array<std::set<std::string>, std::tuple_size_v<Shared>> values;
    for (const auto& [name, shared] : folders_) {
      for (std::size_t k = 0; k < shared.size(); ++k) {
        if (!shared[k].empty()) values[k].insert(shared[k]);
      }
    }
    return folders_.size() > 1 &&
           std::ranges::any_of(values, [&](const auto& found) { return found.size() == folders_.size(); });
  }

  std::map<std::string, Shared> folders_;
  std::optional<bool> are_all_parts_;
};

}  // namespace

std::vector<fs::path> plate_folders(std::vector<Listed>& files, const fs::path& shared) {
  std::map<std::tuple<const Scheme*, std::string, std::string>, Siblings> within;
  const auto for_each_step = [&](const Listed& file, const fs::path& folder, const auto& visit) {
    fs::path parent;
    for (const fs::path& step : folder) {
      visit(within[{file.scheme, file.parts.plate, parent}], step);
      parent /= step;
    }
  };
  std::vector<fs::path> folders(files.size());
  for (std::size_t k = 0; k < files.size(); ++k) {
    Listed& file = files[k];
    if (file.scheme == nullptr || file.scheme->reads_folders()) continue;
    folders[k] =
        without_times_and_planes(whole_path(file.path).lexically_relative(shared).parent_path(), file.parts);
    for_each_step(file, folders[k],
                  [&](Siblings& siblings, const std::string& name) { siblings.add(name, file.parts); });
  }
  for (std::size_t k = 0; k < files.size(); ++k) {
    for_each_step(files[k], std::exchange(folders[k], {}), [&](Siblings& siblings, const std::string& name) {
      if (!siblings.is_part(name)) folders[k] /= name;
    });
  }
  return folders;
}

}  // namespace voxtide::batch
