#include <map>
#include <numbers>

#include "jobs/batch/run.hpp"

namespace voxtide::batch {
namespace {

using Words = std::map<std::string_view, std::string_view>;

const Words kColumns{{"plate", "Metadata_Plate"},
                     {"well", "Metadata_Well"},
                     {"site", "Metadata_Site"},
                     {"time", "Metadata_Time"},
                     {"count", "Count_Nuclei"},
                     {"label", "ObjectNumber"},
                     {"area", "AreaShape_Area"},
                     {"volume", "AreaShape_Volume"},
                     {"perimeter", "AreaShape_Perimeter"},
                     {"surface", "AreaShape_SurfaceArea"},
                     {"circularity", "AreaShape_FormFactor"},
                     {"centroid_z", "AreaShape_Center_Z"},
                     {"centroid_y", "AreaShape_Center_Y"},
                     {"centroid_x", "AreaShape_Center_X"},
                     {"bbox_min_z", "AreaShape_BoundingBoxMinimum_Z"},
                     {"bbox_min_y", "AreaShape_BoundingBoxMinimum_Y"},
                     {"bbox_min_x", "AreaShape_BoundingBoxMinimum_X"},
                     {"bbox_max_z", "AreaShape_BoundingBoxMaximum_Z"},
                     {"bbox_max_y", "AreaShape_BoundingBoxMaximum_Y"},
                     {"bbox_max_x", "AreaShape_BoundingBoxMaximum_X"},
                     {"major_axis", "AreaShape_MajorAxisLength"},
                     {"minor_axis", "AreaShape_MinorAxisLength"},
                     {"eccentricity", "AreaShape_Eccentricity"},
                     {"orientation", "AreaShape_Orientation"},
                     {"solidity", "AreaShape_Solidity"},
                     {"feret_max", "AreaShape_MaxFeretDiameter"}};

// These are followed by a channel.
const Words kIntensities{{"intensity_mean", "Intensity_MeanIntensity"},
                         {"intensity_std", "Intensity_StdIntensity"},
                         {"intensity_min", "Intensity_MinIntensity"},
                         {"intensity_max", "Intensity_MaxIntensity"},
                         {"intensity_sum", "Intensity_IntegratedIntensity"}};

// These are followed by a measurement.
const Words kPrefixes{{"mean_ring_", "Mean_Ring_"},
                      {"mean_", "Mean_Nuclei_"},
                      {"median_ring_", "Median_Ring_"},
                      {"median_", "Median_Nuclei_"},
                      {"ring_", "Ring_"}};

std::optional<std::string> name_there(std::string_view name) {
  if (const auto found = kColumns.find(name); found != kColumns.end()) return std::string(found->second);
  for (const auto& [ours, theirs] : kIntensities) {
    if (name.starts_with(ours))
      return fmt::format("{}{}", theirs, name == ours ? "_DNA" : name.substr(ours.size()));
  }
  // Backwards, so that the longer of two prefixes comes first.
  for (auto prefix = kPrefixes.rbegin(); prefix != kPrefixes.rend(); ++prefix) {
    if (!name.starts_with(prefix->first)) continue;
    if (const auto rest = name_there(name.substr(prefix->first.size())))
      return fmt::format("{}{}", prefix->second, *rest);
  }
  return std::nullopt;
}

}  // namespace

Table with_chosen_names(Table table, const BatchOptions& options) {
  if (options.names != ColumnNames::cellprofiler) return table;
  std::vector<Column> locations;
  for (Column& column : table.columns) {
    if (column.name == "orientation") {
      for (double& angle : std::get<std::vector<double>>(column.values)) angle *= 180 / std::numbers::pi;
    }
    const bool is_centre = column.name.starts_with("centroid_");
    column.name = name_there(column.name).value_or(column.name);
    // CellProfiler gives the centre twice.
    if (is_centre)
      locations.push_back({fmt::format("Location_Center_{}", column.name.back()), column.values});
  }
  std::ranges::move(locations, std::back_inserter(table.columns));
  return table;
}

}  // namespace voxtide::batch
