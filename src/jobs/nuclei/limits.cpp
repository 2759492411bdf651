#include "jobs/nuclei/limits.hpp"

#include <cmath>

#include "jobs/common/rows.hpp"
#include "jobs/nuclei/passes.hpp"
#include "ops/inputs.hpp"

namespace voxtide::nuclei_job {
namespace {

std::vector<float> heights_at_centroids(const Table& table, const Heights& heights, const PerAxis& spacing) {
  const std::array<Index, 3> lengths = Extent::of(heights.blocks.shape()).lengths();
  std::vector<Index> places(table.rows());
  for (int axis = 3 - heights.blocks.rank(); axis < 3; ++axis) {
    const auto& centroids = table.values<double>(std::string("centroid_") + "zyx"[axis]);
    for (std::size_t row = 0; row < places.size(); ++row) {
      // The odd fraction keeps centroids that are simple ratios from hanging on how the spacing rounds.
      const Index pixel = static_cast<Index>(centroids[row] / spacing[axis] + 0.5001) - heights.origin[axis];
      places[row] = places[row] * lengths[axis] + std::min(pixel / heights.factors[axis], lengths[axis] - 1);
    }
  }
  return values_at<float>(heights.blocks, places);
}

// Halos, cytoplasm and haze can be as bright as a dim nucleus, but their pieces are thin or ragged.
std::vector<bool> find_haze(const Nuclei& found, const Heights& heights, const PerAxis& spacing) {
  const int rank = found.labels.rank();
  const double finest = *std::min_element(spacing.end() - rank, spacing.end());
  const std::vector<Looks> looks =
      looks_of(found.table, {spacing.end() - rank, spacing.end()}, *found.parameters.diameter * finest);
  const std::vector<float> at_centroids = heights_at_centroids(found.table, heights, spacing);
  std::vector<bool> is_haze(looks.size());
  for (std::size_t row = 0; row < looks.size(); ++row) {
    const auto [is_thin, is_ragged] = looks[row];
    const double limit = (is_thin && is_ragged ? 1 : 0.35) * heights.contrast;
    is_haze[row] = (is_thin || is_ragged) && at_centroids[row] - heights.base < limit;
  }
  return is_haze;
}

}  // namespace

std::vector<Looks> looks_of(const Table& table, const Spacing& spacing, double diameter) {
  const auto& widths = table.values<double>("minor_axis");
  const auto& solidities = table.values<double>("solidity");
  // The pixels' own corners lower the solidity of a small object.
  const double corners = 1.2 * std::ranges::max(spacing);
  std::vector<Looks> looks(widths.size());
  for (std::size_t row = 0; row < looks.size(); ++row)
    looks[row] = {2 * widths[row]<diameter, (0.94 - solidities[row]) * widths[row]> corners};
  return looks;
}

void apply_limits(Nuclei& found, const std::optional<Heights>& heights, const Context& context) {
  const NucleiOptions& options = found.parameters;
  const int rank = found.labels.rank();
  const PerAxis spacing = checked_spacing(options.spacing, rank);
  const auto& sizes = found.table.values<double>(rank == 2 ? "area" : "volume");
  const auto& on_border = found.table.values<std::uint8_t>("touches_border");
  const std::vector<bool> is_haze =
      heights ? find_haze(found, *heights, spacing) : std::vector<bool>(sizes.size());
  const std::vector<std::uint32_t> renumbered = keep_objects(found.table, [&](std::size_t row) {
    const double pixels = std::round(sizes[row] / (spacing[0] * spacing[1] * spacing[2]));
    const bool is_dropped = on_border[row] != 0 ? options.exclude_border || pixels < options.min_border_size
                                                : pixels < options.min_size;
    return !is_dropped && !is_haze[row] && pixels <= options.max_size.value_or(pixels);
  });
  if (found.table.rows() + 1 == std::ssize(renumbered)) return;
  Passes::of(context).renumber(renumbered, found.labels, context);
}

}  // namespace voxtide::nuclei_job
