#include <cmath>
#include <numeric>
#include <random>

#include "core/checks.hpp"
#include "cpu/pace.hpp"
#include "ops/mean_shift/points.hpp"
#include "voxtide/mean_shift.hpp"

namespace voxtide {
namespace {

using namespace shifting;

constexpr Index kMostTakenWhole = 10'000;
constexpr Index kUsualSample = 5'000;

// By Floyd's method, and axis by axis. The standard fixes this generator's numbers, unlike its
// distributions'.
Rows<double> sampled_columns(const Points& points, Index count, std::uint32_t seed, Pace pace) {
  std::mt19937_64 random(seed);
  std::vector<bool> is_chosen(points.size());
  for (Index last = points.size() - count; last < points.size(); ++last) {
    const auto row = static_cast<Index>(random() % (last + 1));
    is_chosen[is_chosen[row] ? last : row] = true;
    pace();
  }
  Rows<double> columns{count, std::vector<double>(count * points.dimensions())};
  std::vector<double> point(points.dimensions());
  for (Index k = 0, row = 0; k < count; ++row) {
    if (!is_chosen[row]) continue;
    pace();
    points.read(row, 1, point.data());
    for (Index axis = 0; axis < points.dimensions(); ++axis) columns[axis][k] = point[axis];
    ++k;
  }
  return columns;
}

// A histogram first leaves few values for the selection, whose branches the processor cannot foresee.
double value_of_rank(std::vector<double>& values, Index rank) {
  constexpr int kBins = 1024;
  const double greatest = std::ranges::max(values);
  const double scale = greatest < 1e-300 ? 0 : (kBins - 1) / greatest;
  std::array<Index, kBins> counts{};
  for (const double value : values) ++counts[static_cast<int>(value * scale)];
  int bin = 0;
  for (; rank >= counts[bin]; ++bin) rank -= counts[bin];
  const auto end = std::remove_if(values.begin(), values.end(),
                                  [&](double value) { return static_cast<int>(value * scale) != bin; });
  std::nth_element(values.begin(), values.begin() + rank, end);
  return values[rank];
}

}  // namespace

double estimate_bandwidth(const ImageView& table, const BandwidthOptions& options, const Context& context) {
  validate(context);
  if (!(options.quantile >= 0 && options.quantile <= 1))
    reject("quantile must be 0 to 1, not {}", options.quantile);
  if (options.n_samples && *options.n_samples < 1)
    reject("n_samples must be at least 1, not {}", *options.n_samples);
  const Points points("points", table, context);
  const Index count =
      std::min(points.size(),
               options.n_samples.value_or(points.size() <= kMostTakenWhole ? kMostTakenWhole : kUsualSample));
  const Rows<double> columns = sampled_columns(points, count, options.random_state, Pace(context));
  // A point is its own first neighbour.
  const Index rank =
      std::max<Index>(static_cast<Index>(static_cast<double>(count) * options.quantile), 1) - 1;
  std::vector<double> distances(count);
  parallel_for(context, count, rows_per_task(count), [&](Index first, Index last) {
    std::vector<double> squares;
    for (Index k = first; k < last; ++k) {
      squares.assign(count, 0);
      for (Index axis = 0; axis < columns.size(); ++axis) {
        std::transform(columns[axis], columns[axis + 1], squares.begin(), squares.begin(),
                       [own = columns[axis][k]](double other, double sum) {
                         return sum + (other - own) * (other - own);
                       });
      }
      distances[k] = std::sqrt(value_of_rank(squares, rank));
    }
  });
  return std::accumulate(distances.begin(), distances.end(), 0.0) / static_cast<double>(count);
}

}  // namespace voxtide
