#include "voxtide/mean_shift.hpp"

#include <cmath>

#include "cpu/parallel.hpp"
#include "ops/inputs.hpp"
#include "ops/mean_shift/density.hpp"
#include "ops/mean_shift/modes.hpp"
#include "ops/mean_shift/options.hpp"

namespace voxtide {
namespace {

using namespace shifting;

std::vector<double> checked_weights(const std::optional<ImageView>& weights, Index count,
                                    const Context& context) {
  if (!weights) return {};
  if (weights->shape() != Shape{count})
    reject_image("sample_weight must have shape ({}), one for each point, not {}", count,
                 to_string(weights->shape()));
  const Dense dense = on_host(*weights, context);
  const Points column("sample_weight", {dense.at(0), dense.type(), {count, 1}}, context);
  std::vector<double> values(count);
  column.read(0, count, values.data());
  const auto [least, greatest] = std::ranges::minmax_element(values);
  if (*least < 0)
    reject_image("sample_weight holds {} in row {}, and must be at least 0", *least, least - values.begin());
  if (*greatest < 1e-70) reject_image("sample_weight is zero for every point");
  return values;
}

void require_dimensions(std::string_view name, const Points& table, std::string_view other_name,
                        const Points& other) {
  if (table.dimensions() != other.dimensions())
    reject_image("{} has {} columns, but {} has {}", name, table.dimensions(), other_name,
                 other.dimensions());
}

// Calls `body(index, scratch)` in parallel, where each call searches among the modes.
template <class Body>
void for_each_search(Index count, const Rows<double>& modes, const Context& context, const Body& body) {
  parallel_for(context, count, rows_per_task(std::min<Index>(modes.size(), 1024) * modes.width),
               [&](Index first, Index last) {
                 std::vector<double> scratch(modes.width);
                 for (Index k = first; k < last; ++k) body(k, scratch.data());
               });
}

class Clustering {
 public:
  Clustering(const Points& points, const std::vector<double>& weights, const std::vector<double>& bandwidth,
             const MeanShiftOptions& options, const Context& context)
      : points_(points),
        bandwidth_(bandwidth),
        options_(options),
        density_(points, weights, bandwidth, options.kernel, context.part(0, 0.05)) {}

  Clusters run(const Context& context) {
    const std::optional<Peaks> of_seeds = peaks_of_seeds(context.part(0.05, 0.9));
    if (!of_seeds || options_.assign == Assignment::basin)
      of_sites_ = density_.climb_from_sites(options_, context.part(0.05, 0.9));
    const Peaks& peaks = of_seeds ? *of_seeds : *of_sites_;
    if (peaks.support.empty())
      reject("bandwidth {:g} leaves every seed without a point in its window", bandwidth_[0]);
    const Modes modes = merge_peaks(peaks, bandwidth_, options_, context.part(0.9, 0.95));

    Clusters clusters{label_points(modes, !of_seeds, context.part(0.95, 1)),
                      Image(PixelType::float64, {modes.values.size(), modes.values.width}), bandwidth_,
                      peaks.iterations};
    std::ranges::copy(modes.values.values, clusters.modes.pixels<double>().begin());
    return clusters;
  }

 private:
  // No value if the seeds are the points.
  std::optional<Peaks> peaks_of_seeds(const Context& context) const {
    if (!options_.seeds)
      return options_.bin_seeding ? density_.climb_from_bins(options_, context) : std::nullopt;
    const Points seeds("seeds", *options_.seeds, context);
    require_dimensions("seeds", seeds, "points", points_);
    return density_.climb_from(seeds, options_, context);
  }

  Image label_points(const Modes& modes, bool sites_were_seeds, const Context& context) const {
    const Neighbours neighbours(modes.values, bandwidth_, context);
    std::vector<std::int32_t> of_site(density_.sites());
    for_each_search(density_.sites(), modes.values, context, [&](Index site, double* point) {
      density_.read_site(site, point);
      auto [mode, is_near] = neighbours.nearest(point);
      if (const Index peak = options_.assign == Assignment::basin ? of_sites_->of_seed[site] : -1; peak >= 0)
        mode = sites_were_seeds ? modes.of_peak[peak] : neighbours.nearest(of_sites_->values[peak]).row;
      of_site[site] = is_near || options_.cluster_all ? static_cast<std::int32_t>(mode) : -1;
    });
    Image labels(PixelType::int64, {points_.size()});
    parallel_for(context.part(1, 1), points_.size(), kTaskPixels,
                 [&, out = labels.pixels<Index>()](Index first, Index last) {
                   for (Index point = first; point < last; ++point)
                     out[point] = of_site[density_.site_of(point)];
                 });
    return labels;
  }

  const Points& points_;
  const std::vector<double>& bandwidth_;
  const MeanShiftOptions& options_;
  Density density_;
  std::optional<Peaks> of_sites_;
};

}  // namespace

void shifting::check_options(const MeanShiftOptions& options) {
  require_non_negative("tolerance", options.tolerance);
  if (options.merge_radius) require_non_negative("merge_radius", *options.merge_radius);
  if (options.max_iter < 0) reject("max_iter must be at least 0, not {}", options.max_iter);
  if (options.min_bin_freq < 1) reject("min_bin_freq must be at least 1, not {}", options.min_bin_freq);
}

std::vector<double> shifting::chosen_bandwidth(const ImageView& points, const MeanShiftOptions& options,
                                               const Context& context) {
  if (!options.bandwidth.empty()) return checked_bandwidth("bandwidth", options.bandwidth, points.shape()[1]);
  const double estimate = estimate_bandwidth(points, {.random_state = options.random_state}, context);
  if (estimate == 0)
    reject("bandwidth must be given: its estimate is 0, since the points are few or mostly equal");
  return checked_bandwidth("bandwidth", {estimate}, points.shape()[1]);
}

Clusters mean_shift(const ImageView& points, const MeanShiftOptions& options,
                    const std::optional<ImageView>& weights, const Context& context) {
  check_options(options);
  return dispatch(context, {}, [&] {
    const Points table("points", points, context.part(0, 0));
    const std::vector<double> counts = checked_weights(weights, table.size(), context.part(0, 0));
    const std::vector<double> bandwidth = chosen_bandwidth(points, options, context.part(0, 0));
    return Clustering(table, counts, bandwidth, options, context).run(context);
  });
}

Image nearest_modes(const ImageView& points, const ImageView& modes, const std::vector<double>& bandwidth,
                    const Context& context) {
  validate(context);
  const Points table("points", points, context);
  const Points known("modes", modes, context);
  require_dimensions("points", table, "modes", known);
  Rows<double> rows{known.dimensions(), std::vector<double>(modes.size())};
  known.read(0, known.size(), rows[0]);
  const Neighbours neighbours(rows, checked_bandwidth("bandwidth", bandwidth, rows.width), context);
  Image labels(PixelType::int64, {table.size()});
  for_each_search(table.size(), rows, context, [&, out = labels.pixels<Index>()](Index row, double* point) {
    table.read(row, 1, point);
    out[row] = neighbours.nearest(point).row;
  });
  return labels;
}

}  // namespace voxtide
