#pragma once

#include <set>

#include "jobs/batch/journal.hpp"

namespace voxtide::batch {

/// Whether a run has written to the folder, finished or not.
bool holds_results(const std::filesystem::path& folder);

/// Within the output folder.
std::filesystem::path labels_of(const std::string& result_name);
std::filesystem::path overlay_of(const std::string& result_name);

/// The size and time of a file, which change when it does. Empty if there is none.
std::string stamp_of(const std::filesystem::path& file);

/// Where a run writes. Everything starts in a hidden folder, which stays if the run is stopped. Label images
/// and overlays move out as they are finished, unless they would mix with those of a finished run; the rest
/// moves at the end.
class OutputFolder {
 public:
  /// Throws InvalidArgument if a result would overwrite one of the fields.
  OutputFolder(std::filesystem::path folder, const Plan& plan);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  /// Where to write the result of this name.
  std::filesystem::path operator/(const std::filesystem::path& name) const { return hidden_ / name; }
  const Journal& journal() const { return journal_; }
  bool held_results() const { return held_finished_run_ || !journal_.earlier().empty(); }

  /// The place of a stopped run's entry with this key, if its files are as that run left them. Entries that
  /// are not claimed before the first `add` lose their files.
  std::optional<Index> claim(const std::string& key, const std::string& result_name);

  /// Takes a field whose label image and overlay have been written. Returns its place in the journal.
  Index add(Entry entry);

  /// Moves the files of these fields and the tables into place, and removes the rest of an earlier run.
  void commit(const std::set<std::string>& result_names);

 private:
  std::string stamps(const std::string& result_name) const;
  void show(const std::filesystem::path& name) const;
  void drop_unclaimed();

  std::filesystem::path folder_;
  std::filesystem::path hidden_;
  bool held_finished_run_;
  Journal journal_;
  std::set<std::string> claimed_;
  bool has_dropped_ = false;
  bool is_committed_ = false;
};

}  // namespace voxtide::batch
