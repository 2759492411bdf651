#pragma once

#include "jobs/batch/output_folder.hpp"

namespace voxtide::batch {

/// The fields of a run as they are finished, from which its tables and its report are made.
struct Run {
  const Plan& plan;
  const BatchOptions& options;
  const Journal& journal;

  /// One of each for every field. A failed one has no place in the journal.
  std::vector<FieldResult> results;
  std::vector<std::optional<Index>> places;
  /// Any of "empty", "saturated" and "blurred", with blanks between.
  std::vector<std::string> flags;

  /// The columns that any field's objects have, without rows.
  Table columns;
  BatchSummary summary;
  std::optional<std::size_t> first_done;

  /// Notes a field's result, and may add to its warnings. Called for each field in order.
  void record(std::size_t field, const Table& objects);

  /// Sets the flags, once every field is recorded.
  void flag_fields();

  /// With all of `columns`: NaN for those that the field lacks.
  Table objects_of(std::size_t field) const;
};

/// Writes objects.csv.
void write_objects(const std::filesystem::path& path, const Run& run, const Context& context);

/// A row for each field.
Table images_table(const Run& run);

/// A row for each well at each time.
Table wells_table(const Run& run, const Context& context);

/// Any of those tables, with CellProfiler's names for the columns that it has too, if the options ask for
/// them.
Table with_chosen_names(Table table, const BatchOptions& options);

/// report.html
std::string format_report(const Run& run, const Table& wells, const Context& context);

}  // namespace voxtide::batch
