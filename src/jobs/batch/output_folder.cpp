#include "jobs/batch/output_folder.hpp"

#include <sys/stat.h>

#include "io/delimited.hpp"
#include "voxtide/staging.hpp"

namespace voxtide::batch {
namespace fs = std::filesystem;
namespace {

constexpr const char* kHidden = ".unfinished";
// The last one marks a run as finished.
const std::vector<std::string> kTables{"objects.csv", "wells.csv", "report.html", "recipe.toml",
                                       "images.csv"};

std::array<fs::path, 2> files_of(const std::string& result_name) {
  return {labels_of(result_name), overlay_of(result_name)};
}

// The result names in a finished run's images.csv.
std::set<std::string> listed_in(const fs::path& table) {
  std::set<std::string> names;
  std::error_code absent;
  if (!fs::is_regular_file(table, absent) || fs::is_empty(table, absent)) return names;
  const auto rows = io::DelimitedText(table).first_rows(',', SIZE_MAX);
  if (rows.empty()) return names;
  const std::size_t column = std::ranges::find(rows[0].cells, "labels") - rows[0].cells.begin();
  for (const io::Record& row : rows) {
    if (column >= row.cells.size()) continue;
    const std::string name = fs::path(row.cells[column]).stem();
    if (labels_of(name) == row.cells[column]) names.insert(name);
  }
  return names;
}

fs::path checked_folder(fs::path folder, const Plan& plan) {
  std::vector<fs::path> inputs;
  std::vector<fs::path> outputs;
  std::set<std::string> names = listed_in(folder / kTables.back());
  for (const FieldFiles& field : plan.fields) {
    for (const ChannelFiles& channel : field.channels)
      inputs.insert(inputs.end(), channel.planes.begin(), channel.planes.end());
    names.insert(field.result_name);
  }
  for (const std::string& name : names) {
    for (const fs::path& file : files_of(name)) outputs.push_back(folder / file);
  }
  for (const std::string& name : kTables) outputs.push_back(folder / name);
  require_safe_output({}, folder, {});
  require_inputs_kept(inputs, outputs);
  for (const char* kind : {"labels", "overlays"}) {
    make_folder(folder / kind);
    make_folder(folder / kHidden / kind);
  }
  return folder;
}

void remove_file(const fs::path& file) {
  std::error_code error;
  fs::remove(file, error);
  if (error) throw FileError(file, "cannot be removed: " + error.message());
}

}  // namespace

bool holds_results(const fs::path& folder) {
  std::error_code absent;
  return fs::exists(folder / kHidden, absent) ||
         (fs::exists(folder / "recipe.toml", absent) && fs::exists(folder / "labels", absent));
}

fs::path labels_of(const std::string& result_name) { return fs::path("labels") / (result_name + ".tif"); }
fs::path overlay_of(const std::string& result_name) { return fs::path("overlays") / (result_name + ".png"); }

std::string stamp_of(const fs::path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return "";
  return fmt::format("{} {}.{};", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

OutputFolder::OutputFolder(fs::path folder, const Plan& plan)
    : folder_(checked_folder(std::move(folder), plan)),
      hidden_(folder_ / kHidden),
      held_finished_run_(fs::exists(folder_ / kTables.back())),
      journal_(hidden_ / "journal") {}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  if (is_committed_ || journal_.is_empty()) fs::remove_all(hidden_, ignored);
}

std::string OutputFolder::stamps(const std::string& result_name) const {
  std::string all;
  for (const fs::path& file : files_of(result_name)) {
    const std::string waiting = stamp_of(hidden_ / file);
    all += waiting.empty() ? stamp_of(folder_ / file) : waiting;
  }
  return all;
}

std::optional<Index> OutputFolder::claim(const std::string& key, const std::string& result_name) {
  const auto found = journal_.earlier().find(key);
  if (found == journal_.earlier().end() || journal_.read(found->second).written != stamps(result_name))
    return std::nullopt;
  claimed_.insert(result_name);
  return found->second;
}

void OutputFolder::drop_unclaimed() {
  if (std::exchange(has_dropped_, true)) return;
  for (const auto& [key, place] : journal_.earlier()) {
    const Entry entry = journal_.read(place);
    if (claimed_.contains(entry.result_name)) continue;
    for (const fs::path& file : files_of(entry.result_name)) {
      const std::string stamp = stamp_of(folder_ / file);
      if (!stamp.empty() && entry.written.find(stamp) != std::string::npos) remove_file(folder_ / file);
    }
  }
}

void OutputFolder::show(const fs::path& name) const {
  std::error_code error;
  if (fs::exists(hidden_ / name, error)) fs::rename(hidden_ / name, folder_ / name, error);
  if (error) throw FileError(folder_ / name, "cannot be replaced: " + error.message());
}

Index OutputFolder::add(Entry entry) {
  drop_unclaimed();
  entry.written = stamps(entry.result_name);
  const Index place = journal_.append(entry);
  if (!held_finished_run_) {
    for (const fs::path& file : files_of(entry.result_name)) show(file);
  }
  return place;
}

void OutputFolder::commit(const std::set<std::string>& result_names) {
  drop_unclaimed();
  for (const std::string& name : listed_in(folder_ / kTables.back())) {
    if (result_names.contains(name)) continue;
    for (const fs::path& file : files_of(name)) remove_file(folder_ / file);
  }
  for (const std::string& name : kTables) remove_file(folder_ / name);
  for (const std::string& name : result_names) {
    for (const fs::path& file : files_of(name)) show(file);
  }
  for (const std::string& name : kTables) show(name);
  is_committed_ = true;
}

}  // namespace voxtide::batch
