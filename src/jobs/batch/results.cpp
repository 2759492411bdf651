#include "jobs/batch/results.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>

#include "voxtide/error.hpp"
#include "voxtide/measure.hpp"

namespace voxtide {
namespace fs = std::filesystem;
namespace {

constexpr std::array<const char*, 5> kTables{"objects.csv", "objects_2d.csv", "objects_3d.csv", "recipe.toml",
                                             "images.csv"};

fs::path labels_of(const FieldFile& field) { return fs::path("labels") / (field.result_name + ".tif"); }
fs::path overlay_of(const FieldFile& field) { return fs::path("overlays") / (field.result_name + ".png"); }

fs::path checked_folder(fs::path folder, const std::vector<FieldFile>& fields) {
  std::vector<fs::path> inputs;
  std::vector<fs::path> outputs;
  for (const FieldFile& field : fields) {
    inputs.push_back(field.path);
    outputs.insert(outputs.end(), {folder / labels_of(field), folder / overlay_of(field)});
  }
  for (const char* name : kTables) outputs.push_back(folder / name);
  require_inputs_kept(inputs, outputs);
  make_folder(folder / "labels");
  make_folder(folder / "overlays");
  return folder;
}

Column text_column(std::string name, const std::string& value, Index rows = 1) {
  return {std::move(name), std::vector<std::string>(rows, value)};
}

Table image_row(const FieldResult& result) {
  const bool ok = result.report.error.empty();
  const auto if_ok = [&](const std::string& text) { return ok ? text : ""; };
  const FieldFile& field = *result.field;
  Table row{{text_column("file", field.shown), text_column("well", field.well),
             text_column("site", field.site),
             text_column("count", if_ok(std::to_string(result.report.count))),
             text_column("status", ok ? "ok" : "failed"), text_column("error", result.report.error),
             text_column("labels", if_ok(labels_of(field))), text_column("overlay", if_ok(overlay_of(field))),
             text_column("unit", if_ok(result.unit))}};
  const auto add_number = [&](std::string_view name, std::optional<double> value) {
    row.columns.push_back({std::string(name), std::vector<double>{ok && value ? *value : NAN}});
  };
  const Spacing& spacing = result.parameters.spacing;
  for (const auto& [name, from_end] :
       {std::pair("spacing_z", 3U), std::pair("spacing_y", 2U), std::pair("spacing_x", 1U)}) {
    add_number(name,
               spacing.size() >= from_end ? std::optional(spacing[spacing.size() - from_end]) : std::nullopt);
  }
  for (const NucleiParameter& parameter : nuclei_parameters())
    add_number(parameter.name, result.parameters.*parameter.member);
  return row;
}

std::string header_without_objects() {
  const FieldFile none;
  const Image nothing(PixelType::uint8, {0, 0});
  FieldResult result{&none};
  result.set_objects(measure(nothing, {{nothing, ""}}));
  return result.object_header;
}

}  // namespace

void FieldResult::set_objects(Table table) {
  report.count = table.rows();
  table.columns.insert(table.columns.begin(), text_column("file", field->shown, table.rows()));
  object_header = csv_header(table);
  object_rows = csv_rows(table);
}

Results::Staging::Staging(const fs::path& folder) : path(folder), hidden(fs::exists(folder / "images.csv")) {
  if (!hidden) return;
  path /= fmt::format(".partial-{}", getpid());
  make_folder(path / "labels");
  make_folder(path / "overlays");
}

Results::Staging::~Staging() {
  std::error_code ignored;
  if (hidden) fs::remove_all(path, ignored);
}

Results::Results(fs::path folder, const std::vector<FieldFile>& fields)
    : folder_(checked_folder(std::move(folder), fields)),
      staging_(folder_),
      images_(staging_.path / "images.csv") {}

fs::path Results::labels_path(const FieldFile& field) const { return staging_.path / labels_of(field); }
fs::path Results::overlay_path(const FieldFile& field) const { return staging_.path / overlay_of(field); }

void Results::record(FieldResult& result) {
  if (result.report.error.empty()) {
    add_objects(result);
    note_choices(result.parameters);
  } else {
    ++summary_.failed;
  }
  const Table row = image_row(result);
  if (summary_.fields++ == 0) images_.append(csv_header(row));
  images_.append(csv_rows(row));
}

void Results::add_objects(FieldResult& result) {
  std::vector<std::string>& warnings = result.report.warnings;
  if (objects_.empty()) first_unit_ = result.unit;
  if (!objects_.contains(result.rank)) {
    const std::string name = objects_.empty() ? "objects.csv" : fmt::format("objects_{}d.csv", result.rank);
    if (!objects_.empty())
      warnings.push_back(fmt::format("{}-D objects have other columns, and go to {}", result.rank, name));
    objects_.try_emplace(result.rank, staging_.path / name).first->second.append(result.object_header);
  }
  if (result.unit != first_unit_)
    warnings.push_back(
        fmt::format("its lengths are in {}, but the first image's are in {}", result.unit, first_unit_));
  objects_.at(result.rank).append(result.object_rows);
  summary_.objects += result.report.count;
}

void Results::note_choices(const NucleiOptions& chosen) {
  for (const NucleiParameter& parameter : nuclei_parameters()) {
    const auto [value, least, most] =
        std::tie(chosen.*parameter.member, summary_.least.*parameter.member, summary_.most.*parameter.member);
    if (!value) continue;
    least = std::min(least.value_or(*value), *value);
    most = std::max(most.value_or(*value), *value);
  }
}

BatchSummary Results::commit(const NucleiOptions& options) {
  summary_.kept_earlier_run = staging_.hidden && objects_.empty();
  if (summary_.kept_earlier_run) return summary_;
  if (objects_.empty()) write_text(staging_.path / "objects.csv", header_without_objects());
  for (auto& [rank, table] : objects_) table.commit();
  write_text(staging_.path / "recipe.toml", format_recipe(options, summary_.least, summary_.most));
  images_.commit();
  if (staging_.hidden) move_into_place();
  return summary_;
}

void Results::move_into_place() const {
  const auto move = [&](const fs::path& name) {
    std::error_code error;
    if (fs::exists(staging_.path / name)) {
      fs::rename(staging_.path / name, folder_ / name, error);
    } else {
      fs::remove(folder_ / name, error);
    }
    if (error) throw FileError(folder_ / name, "cannot be replaced: " + error.message());
  };
  for (const char* kind : {"labels", "overlays"}) {
    const std::vector<fs::path> files(fs::directory_iterator(staging_.path / kind), {});
    for (const fs::path& file : files) move(kind / file.filename());
  }
  for (const char* name : kTables) move(name);
}

}  // namespace voxtide
