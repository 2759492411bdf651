#include "jobs/nuclei/limits.hpp"

#include <cmath>

#include "jobs/common/rows.hpp"
#include "jobs/nuclei/passes.hpp"
#include "jobs/nuclei/statistics.hpp"
#include "ops/inputs.hpp"

namespace voxtide::nuclei_job {
namespace {

// The block nearest to a position in the table's unit.
Index block_at(const PerAxis& position, const Heights& heights, const PerAxis& spacing) {
  const std::array<Index, 3> lengths = Extent::of(heights.blocks.shape()).lengths();
  Index block = 0;
  for (int axis = 0; axis < 3; ++axis) {
    // The odd fraction keeps centroids that are simple ratios from hanging on how the spacing rounds.
    const Index pixel = static_cast<Index>(position[axis] / spacing[axis] + 0.5001) - heights.origin[axis];
    block = block * lengths[axis] + std::clamp<Index>(pixel / heights.factors[axis], 0, lengths[axis] - 1);
  }
  return block;
}

std::vector<PerAxis> centroids_of(const Table& table, int rank) {
  std::vector<PerAxis> centroids(table.rows());
  for (int axis = 3 - rank; axis < 3; ++axis) {
    const auto& places = table.values<double>(std::string("centroid_") + "zyx"[axis]);
    for (std::size_t row = 0; row < places.size(); ++row) centroids[row][axis] = places[row];
  }
  return centroids;
}

// For some objects in a plane, the share of their height that is lost across their outline, on its sharper
// side.
std::vector<float> sharpness_of(const std::vector<Index>& rows, const Table& table, const Heights& heights,
                                const PerAxis& spacing, double diameter) {
  constexpr Index kRays = 8;
  constexpr double kCosines[kRays] = {1, 0.7071, 0, -0.7071, -1, -0.7071, 0, 0.7071};
  const std::vector<PerAxis> centroids = centroids_of(table, 2);
  const auto& majors = table.values<double>("major_axis");
  const auto& minors = table.values<double>("minor_axis");
  const auto& angles = table.values<double>("orientation");
  std::vector<Index> places;
  for (const Index row : rows) {
    const auto [z, y, x] = centroids[row];
    const double cosine = std::cos(angles[row]);
    const double sine = std::sin(angles[row]);
    places.push_back(block_at(centroids[row], heights, spacing));
    for (Index ray = 0; ray < kRays; ++ray) {
      for (const double shift : {-diameter * 0.3, diameter * 0.3}) {
        const double along = (majors[row] + shift) / 2 * kCosines[ray];
        const double across = (minors[row] + shift) / 2 * kCosines[(ray + 2) % kRays];
        places.push_back(block_at({z, y + along * cosine - across * sine, x + along * sine + across * cosine},
                                  heights, spacing));
      }
    }
  }
  const std::vector<float> values = values_at<float>(heights.blocks, places);
  std::vector<float> shares;
  for (auto at = values.begin(); at != values.end(); at += 2 * kRays + 1) {
    std::array<float, kRays> drops{};
    float top = at[0];
    for (Index ray = 0; ray < kRays; ++ray) {
      drops[ray] = at[2 * ray + 1] - at[2 * ray + 2];
      top = std::max(top, at[2 * ray + 1]);
    }
    shares.push_back(quantile<float>(drops, 0.75) / std::max(top - static_cast<float>(heights.base), 1e-30F));
  }
  return shares;
}

// Debris far out of focus is large, and its edge is much softer than those of the nuclei around it.
void flag_glare(const Table& table, const Heights& heights, const PerAxis& spacing, double diameter,
                std::vector<bool>& flags) {
  if (table.rows() < 10) return;
  std::vector<float> usual = sharpness_of(sample_places(table.rows(), 64), table, heights, spacing, diameter);
  const float typical = quantile<float>(usual, 0.5);
  // Where nuclei are crowded or blurred, a soft edge says nothing.
  if (typical < 0.5F) return;
  const auto& widths = table.values<double>("minor_axis");
  std::vector<Index> large;
  for (Index row = 0; row < table.rows(); ++row) {
    if (widths[row] > 0.9 * diameter) large.push_back(row);
  }
  const std::vector<float> shares = sharpness_of(large, table, heights, spacing, diameter);
  for (std::size_t k = 0; k < large.size(); ++k) {
    if (shares[k] < 0.55F * typical) flags[large[k]] = true;
  }
}

// Halos, cytoplasm and haze can be as bright as a dim nucleus, but their pieces are thin or ragged.
std::vector<bool> find_haze(const Nuclei& found, const Heights& heights, const PerAxis& spacing) {
  const int rank = found.labels.rank();
  const double finest = *std::min_element(spacing.end() - rank, spacing.end());
  const std::vector<Looks> looks =
      looks_of(found.table, {spacing.end() - rank, spacing.end()}, *found.parameters.diameter * finest);
  std::vector<Index> blocks;
  for (const PerAxis& centroid : centroids_of(found.table, rank))
    blocks.push_back(block_at(centroid, heights, spacing));
  const std::vector<float> at_centroids = values_at<float>(heights.blocks, blocks);
  std::vector<bool> is_haze(looks.size());
  for (std::size_t row = 0; row < looks.size(); ++row) {
    const auto [is_thin, is_ragged] = looks[row];
    const double limit = (is_thin && is_ragged ? 1 : 0.35) * heights.contrast;
    is_haze[row] = (is_thin || is_ragged) && at_centroids[row] - heights.base < limit;
  }
  // The blocks are too coarse to show the edges of small nuclei.
  if (rank == 2 && *found.parameters.diameter >= 20)
    flag_glare(found.table, heights, spacing, *found.parameters.diameter * finest, is_haze);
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
