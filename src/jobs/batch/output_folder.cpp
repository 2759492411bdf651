#include "jobs/batch/output_folder.hpp"

#include <sys/stat.h>

#include <fstream>

#include "core/checks.hpp"
#include "io/delimited.hpp"
#include "jobs/batch/recipe.hpp"
#include "voxtide/staging.hpp"

namespace voxtide::batch {
namespace fs = std::filesystem;
namespace {

constexpr const char* kHidden = ".unfinished";
constexpr const char* kJournal = "journal";
const std::vector<std::string> kFolders{"labels", "overlays"};
// In the order in which they appear. The first marks the others as a run's, and the last a run as finished.
const std::vector<std::string> kTables{"recipe.toml", "objects.csv", "wells.csv", "report.html",
                                       "images.csv"};

std::array<fs::path, 2> files_of(const std::string& result_name) {
  return {labels_of(result_name), overlay_of(result_name)};
}

std::string first_line(const fs::path& file) {
  std::error_code absent;
  std::string line;
  if (std::ifstream stream; fs::is_regular_file(file, absent)) {
    stream.open(file);
    std::getline(stream, line);
  }
  return line;
}

bool is_images_table(const fs::path& file) {
  return first_line(file).find(",edge_width,labels,overlay,") != std::string::npos;
}

// The result names in a finished run's images.csv.
std::set<std::string> listed_in(const fs::path& table) {
  std::set<std::string> names;
  if (!is_images_table(table)) return names;
  const auto rows = io::DelimitedText(table).first_rows(',', SIZE_MAX);
  const std::size_t column = std::ranges::find(rows[0].cells, "labels") - rows[0].cells.begin();
  for (const io::Record& row : rows) {
    if (column >= row.cells.size()) continue;
    const std::string name = fs::path(row.cells[column]).stem();
    if (labels_of(name) == row.cells[column]) names.insert(name);
  }
  return names;
}

bool is_recipe_of(const fs::path& file, const BatchOptions& options) {
  try {
    return read_recipe(file) == options;
  } catch (const FileError&) {
    return false;
  }
}

// Data sets keep their true labels, and plates their maps, under the very names of our results.
void require_others_kept(const fs::path& folder, const Plan& plan, const BatchOptions& options,
                         std::set<std::string> own_names) {
  std::error_code absent;
  const auto is_there = [&](const fs::path& name) { return fs::exists(folder / name, absent); };
  const auto refuse_any = [&](const fs::path& name) {
    if (is_there(name))
      reject("output would overwrite {}, which is no result of an earlier run; choose another folder",
             (folder / name).string());
  };
  // A spreadsheet may have saved the table anew, and a recipe may have been copied.
  const bool has_own_tables =
      is_images_table(folder / kTables.back()) ||
      (first_line(folder / kTables[0]).starts_with(kRecipeStart) && is_there("overlays"));
  if (!has_own_tables) {
    if (!is_recipe_of(folder / kTables[0], options)) refuse_any(kTables[0]);
    std::for_each(kTables.begin() + 1, kTables.end(), refuse_any);
  }
  if (is_there(fs::path(kHidden) / kJournal)) {
    const Journal stopped(folder / kHidden / kJournal);
    own_names.insert(stopped.earlier_names().begin(), stopped.earlier_names().end());
  }
  for (const FieldFiles& field : plan.fields) {
    const std::array<fs::path, 2> files = files_of(field.result_name);
    if (!own_names.contains(field.result_name) && !(has_own_tables && std::ranges::all_of(files, is_there)))
      std::ranges::for_each(files, refuse_any);
  }
}

fs::path checked_folder(fs::path folder, const Plan& plan, const BatchOptions& options) {
  std::vector<fs::path> inputs;
  std::vector<fs::path> outputs;
  const std::set<std::string> listed = listed_in(folder / kTables.back());
  std::set<std::string> names = listed;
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
  require_others_kept(folder, plan, options, listed);
  for (const std::string& kind : kFolders) {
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

bool is_result(const std::string& name) {
  return std::ranges::count(kFolders, name) + std::ranges::count(kTables, name) > 0;
}

fs::path labels_of(const std::string& result_name) { return fs::path("labels") / (result_name + ".tif"); }
fs::path overlay_of(const std::string& result_name) { return fs::path("overlays") / (result_name + ".png"); }

std::string stamp_of(const fs::path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return "";
  return fmt::format("{} {}.{};", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

OutputFolder::OutputFolder(fs::path folder, const Plan& plan, const BatchOptions& options)
    : folder_(checked_folder(std::move(folder), plan, options)),
      hidden_(folder_ / kHidden),
      held_finished_run_(fs::exists(folder_ / kTables.back())),
      journal_(hidden_ / kJournal) {}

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
  if (!fs::exists(hidden_ / name, error) && !error) return;
  // A rename over another file makes ext4 write the new one out, for thousands of files in turn.
  remove_file(folder_ / name);
  fs::rename(hidden_ / name, folder_ / name, error);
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
