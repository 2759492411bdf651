#include <numeric>

#include "cpu/parallel.hpp"
#include "jobs/batch/run.hpp"

namespace voxtide::batch {
namespace {

using Texts = std::vector<std::string>;

// Builds a table row by row. Each row names the same columns.
class Rows {
 public:
  template <class T>
  void add(std::string_view name, T value) {
    if (next_ == table.columns.size()) table.columns.push_back({std::string(name), std::vector<T>()});
    std::get<std::vector<T>>(table.columns[next_++].values).push_back(std::move(value));
  }
  void end_row() { next_ = 0; }

  Table table;

 private:
  std::size_t next_ = 0;
};

// The columns that say which field a row is of.
Table field_columns(const Run& run, std::size_t k, Index rows) {
  const FieldFiles& field = run.plan.fields[k];
  Table table{{{"file", Texts(rows, field.shown)},
               {"plate", Texts(rows, run.plan.plates[field.plate].name)},
               {"well", Texts(rows, field.well)},
               {"site", Texts(rows, field.site)}}};
  if (run.plan.has_times) table.columns.push_back({"time", Texts(rows, field.time)});
  if (run.options.names == ColumnNames::cellprofiler)
    table.columns.insert(table.columns.begin(),
                         {"ImageNumber", std::vector(rows, static_cast<std::int64_t>(k + 1))});
  return table;
}

// Sizes, shapes and intensities, but not places or angles.
bool is_averaged(const Column& column) {
  return std::holds_alternative<std::vector<double>>(column.values) &&
         !column.name.starts_with("centroid_") && column.name != "orientation";
}

double median(std::vector<double>& values) {
  const auto upper = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, upper);
  return values.size() % 2 == 1 ? *upper : (*std::max_element(values.begin(), upper) + *upper) / 2;
}

void add_well(Rows& rows, const Run& run, std::size_t begin, std::size_t end) {
  const std::vector<Column>& columns = run.columns.columns;
  std::vector<std::vector<double>> values(columns.size());
  std::int64_t failed = 0;
  std::int64_t flagged = 0;
  std::int64_t count = 0;
  for (std::size_t k = begin; k < end; ++k) {
    failed += run.places[k] ? 0 : 1;
    flagged += run.flags[k].empty() ? 0 : 1;
    count += run.results[k].count;
    const Table objects = run.objects_of(k);
    for (std::size_t c = 0; c < columns.size(); ++c) {
      if (!is_averaged(columns[c])) continue;
      std::ranges::copy_if(std::get<std::vector<double>>(objects.columns[c].values),
                           std::back_inserter(values[c]), [](double value) { return !std::isnan(value); });
    }
  }
  const FieldFiles& first = run.plan.fields[begin];
  const auto fields = static_cast<std::int64_t>(end - begin);
  rows.add("plate", run.plan.plates[first.plate].name);
  rows.add("well", first.well);
  if (run.plan.has_times) rows.add("time", first.time);
  rows.add("fields", fields);
  rows.add("failed", failed);
  rows.add("flagged", flagged);
  // A well that could not be read is not a well without cells.
  rows.add("count", failed == fields ? "" : std::to_string(count));
  rows.add("count_per_field", static_cast<double>(count) / static_cast<double>(fields - failed));
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (!is_averaged(columns[c])) continue;
    rows.add("mean_" + columns[c].name, std::accumulate(values[c].begin(), values[c].end(), 0.0) /
                                            static_cast<double>(values[c].size()));
    rows.add<double>("median_" + columns[c].name, values[c].empty() ? NAN : median(values[c]));
  }
  rows.end_row();
}

}  // namespace

void write_objects(const std::filesystem::path& path, const Run& run, const Context& context) {
  const auto table_of = [&](std::size_t k, Table objects) {
    Table table = field_columns(run, k, objects.rows());
    std::ranges::move(objects.columns, std::back_inserter(table.columns));
    return with_chosen_names(std::move(table), run.options);
  };
  TextWriter writer(path);
  writer.append(csv_header(table_of(0, run.columns)));
  std::vector<std::string> slots(thread_count(context) + 1);
  run_pipeline(
      context, std::ssize(run.results), std::ssize(slots),
      [&](Index k) { slots[k % slots.size()] = csv_rows(table_of(k, run.objects_of(k))); },
      [&](Index k) {
        writer.append(slots[k % slots.size()]);
        context.progress(1);
      });
  writer.commit();
}

Table images_table(const Run& run) {
  Rows rows;
  for (std::size_t k = 0; k < run.results.size(); ++k) {
    const FieldResult& result = run.results[k];
    const std::string& name = run.plan.fields[k].result_name;
    const bool ok = result.error.empty();
    const auto if_ok = [&](const std::string& text) { return ok ? text : ""; };
    for (const Column& column : field_columns(run, k, 1).columns)
      std::visit([&](const auto& values) { rows.add(column.name, values[0]); }, column.values);
    rows.add("count", if_ok(std::to_string(result.count)));
    rows.add<std::string>("status", ok ? "ok" : "failed");
    rows.add("flags", run.flags[k]);
    rows.add("error", result.error);
    rows.add("saturation", result.saturation);
    rows.add("edge_width", result.edge_width);
    rows.add("labels", if_ok(labels_of(name)));
    rows.add("overlay", if_ok(overlay_of(name)));
    rows.add("channel", result.channel);
    rows.add("unit", result.unit);
    const Spacing& spacing = result.parameters.spacing;
    for (const auto& [axis, from_end] :
         {std::pair("spacing_z", 3U), std::pair("spacing_y", 2U), std::pair("spacing_x", 1U)})
      rows.add<double>(axis, spacing.size() >= from_end ? spacing[spacing.size() - from_end] : NAN);
    for (const NucleiParameter& parameter : nuclei_parameters())
      rows.add(parameter.name, (result.parameters.*parameter.member).value_or(NAN));
    rows.end_row();
  }
  return std::move(rows.table);
}

Table wells_table(const Run& run, const Context& context) {
  Rows rows;
  for (const auto& [begin, end] : wells_of(run.plan)) {
    add_well(rows, run, begin, end);
    context.progress(1);
  }
  if (rows.table.columns.empty()) {
    add_well(rows, run, 0, 0);
    for (Column& column : rows.table.columns) std::visit([](auto& values) { values.clear(); }, column.values);
  }
  return std::move(rows.table);
}

}  // namespace voxtide::batch
