#pragma once

#include <map>

#include "jobs/batch/fields.hpp"
#include "voxtide/batch.hpp"
#include "voxtide/io.hpp"

namespace voxtide {

/// What the tables need of one field.
struct FieldResult {
  const FieldFile* field = nullptr;
  FieldReport report;
  int rank = 0;
  std::string unit;
  NucleiOptions parameters;
  std::string object_header;
  std::string object_rows;

  void set_objects(Table table);
};

/// The output folder of a batch. Where it holds an earlier run, the new files wait in a hidden folder and
/// replace the old ones at the end, so that a run that is stopped, or that fails altogether, loses nothing.
class Results {
 public:
  /// Throws InvalidArgument if a result would overwrite one of the fields.
  Results(std::filesystem::path folder, const std::vector<FieldFile>& fields);

  std::filesystem::path labels_path(const FieldFile& field) const;
  std::filesystem::path overlay_path(const FieldFile& field) const;

  /// Called for each field in order. May add warnings to its report.
  void record(FieldResult& result);

  BatchSummary commit(const NucleiOptions& options);

 private:
  // The folder that is written to, which is removed at the end if it is the hidden one.
  struct Staging {
    explicit Staging(const std::filesystem::path& folder);
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;
    ~Staging();

    std::filesystem::path path;
    bool hidden;
  };

  void add_objects(FieldResult& result);
  void note_choices(const NucleiOptions& chosen);
  void move_into_place() const;

  std::filesystem::path folder_;
  Staging staging_;
  TextWriter images_;
  std::map<int, TextWriter> objects_;  // by rank, because 2-D and 3-D have different columns
  std::string first_unit_;
  BatchSummary summary_;
};

}  // namespace voxtide
