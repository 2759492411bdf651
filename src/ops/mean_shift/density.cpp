#include "ops/mean_shift/density.hpp"

#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "cpu/pace.hpp"
#include "ops/mean_shift/distinct.hpp"

namespace voxtide::shifting {
namespace {

// An offset within a window is then below 2^24, and times the total weight below 2^62.
constexpr int kBandwidthBits = 22;
constexpr double kTotalWeight = 0x1p38;
constexpr double kGreatestWeight = 0x1p30;

double reach_of(ShiftKernel kernel) { return kernel == ShiftKernel::flat ? 1 : 4; }

// Scaled by a power of two, so that counts stay exact.
std::vector<std::int32_t> whole_weights(const std::vector<double>& weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  const double scale =
      std::ldexp(1, std::ilogb(std::min(kTotalWeight / total, kGreatestWeight / std::ranges::max(weights))));
  std::vector<std::int32_t> whole(weights.size());
  std::ranges::transform(weights, whole.begin(),
                         [&](double weight) { return static_cast<std::int32_t>(std::ceil(weight * scale)); });
  return whole;
}

}  // namespace

Density::Density(const Points& points, const std::vector<double>& weights,
                 const std::vector<double>& bandwidth, ShiftKernel kernel, const Context& context)
    : points_(points),
      bandwidth_(bandwidth),
      lattice_(points, bandwidth, reach_of(kernel), kBandwidthBits, context) {
  const Rows<Place> places = collapse(weights, context);
  tree_.emplace(places, whole_weights(weights_), context);
  const double radius = lattice_.radius();
  const Window window{static_cast<float>(lattice_.squared_reach(reach_of(kernel))),
                      kernel == ShiftKernel::flat ? 0 : static_cast<float>(1 / (64 * radius * radius))};
  window_sums_ = (context.is_cpu() ? window_sums_on_cpu : window_sums_on_gpu)(*tree_, window);
}

Rows<Place> Density::collapse(const std::vector<double>& weights, const Context& context) {
  Distinct<Place> distinct(points_.dimensions());
  std::vector<Place> place(points_.dimensions());
  site_of_.resize(points_.size());
  Pace pace(context);
  points_.for_each(0, points_.size(), [&](Index row, const double* point) {
    pace();
    lattice_.place(point, place.data());
    const Index site = site_of_[row] = distinct.number(place.data());
    if (site == sites()) {
      first_point_.push_back(row);
      weights_.push_back(0);
    }
    weights_[site] += weights.empty() ? 1 : weights[row];
  });
  return std::move(distinct).rows();
}

Peaks Density::climb_from_sites(const MeanShiftOptions& options, const Context& context) const {
  const Index width = points_.dimensions();
  Rows<Place> seeds{width, std::vector<Place>(sites() * width)};
  for (Index k = 0; k < sites(); ++k) {
    for (Index axis = 0; axis < width; ++axis)
      seeds[k][axis] = tree_->places[(k / FAN * width + axis) * FAN + k % FAN];
  }
  Peaks peaks = climb(std::move(seeds), window_sums_, lattice_, options, context);
  const std::vector<std::int32_t> in_tree_order = peaks.of_seed;
  for (Index k = 0; k < sites(); ++k) peaks.of_seed[tree_->order[k]] = in_tree_order[k];
  return peaks;
}

Peaks Density::climb_from(const Points& seeds, const MeanShiftOptions& options,
                          const Context& context) const {
  Rows<Place> places{seeds.dimensions(), std::vector<Place>(seeds.size() * seeds.dimensions())};
  seeds.for_each(0, seeds.size(), [&](Index row, const double* seed) { lattice_.place(seed, places[row]); });
  return climb(std::move(places), window_sums_, lattice_, options, context);
}

std::optional<Peaks> Density::climb_from_bins(const MeanShiftOptions& options, const Context& context) const {
  const Index width = points_.dimensions();
  Distinct<double> bins(width);
  // The sum of weight x value for each axis, and then of the weights.
  Rows<double> totals{width + 1};
  std::vector<double> node(width);
  Index next_site = 0;
  Pace pace(context);
  points_.for_each(0, points_.size(), [&](Index row, const double* point) {
    pace();
    if (site_of_[row] < next_site) return;
    const double weight = weights_[next_site++];
    if (weight == 0) return;
    // Adding 0 makes one node of -0 and 0.
    for (Index axis = 0; axis < width; ++axis)
      node[axis] = std::rint(point[axis] / bandwidth_[axis]) * bandwidth_[axis] + 0.0;
    const Index bin = bins.number(node.data());
    totals.values.resize(bins.size() * totals.width);
    for (Index axis = 0; axis < width; ++axis) totals[bin][axis] += weight * point[axis];
    totals[bin][width] += weight;
  });

  std::vector<Index> taken;
  for (Index bin = 0; bin < bins.size(); ++bin) {
    if (options.min_bin_freq == 1 || totals[bin][width] >= static_cast<double>(options.min_bin_freq))
      taken.push_back(bin);
  }
  if (taken.empty()) reject("min_bin_freq is {}, but no bin holds that many points", options.min_bin_freq);
  if (std::ssize(taken) == points_.size()) return std::nullopt;
  Rows<Place> seeds{width, std::vector<Place>(taken.size() * width)};
  for (Index k = 0; k < seeds.size(); ++k) lattice_.place(bins.rows()[taken[k]], seeds[k]);
  const Rows<std::uint64_t> sums = window_sums_(seeds, context.part(0, 0));
  for (Index k = 0; k < seeds.size(); ++k) {
    const double* total = totals[taken[k]];
    for (Index axis = 0; axis < width && sums[k][width] == 0; ++axis)
      seeds[k][axis] = lattice_.place_of(axis, total[axis] / total[width]);
  }
  return climb(std::move(seeds), window_sums_, lattice_, options, context);
}

}  // namespace voxtide::shifting
