#include "ops/mean_shift/lattice.hpp"

#include <cmath>

#include "core/checks.hpp"
#include "cpu/pace.hpp"

namespace voxtide::shifting {
namespace {

constexpr double kPlaces = 0x1p31;
// In bandwidths. The first is where closing gaps starts to pay, and the second leaves 2^9 steps or more to
// each.
constexpr double kShortSpan = 1 << 10;
constexpr double kLongestSpan = 2e6;

}  // namespace

std::vector<Lattice::Stretch> Lattice::stretches_of(const Points& points, Index axis, double margin,
                                                    const Context& context) {
  std::vector<double> values(points.size());
  points.for_each(0, points.size(), [&](Index row, const double* point) { values[row] = point[axis]; });
  paced_sort(values, context);
  std::vector<Stretch> stretches{{values[0], values[0]}};
  for (const double value : values) {
    if (value - stretches.back().high > 2 * margin) stretches.push_back({value, value});
    stretches.back().high = value;
  }
  return stretches;
}

Lattice::Lattice(const Points& points, const std::vector<double>& bandwidth, double reach, int bits,
                 const Context& context) {
  double longest = 0;
  for (Index axis = 0; axis < points.dimensions(); ++axis) {
    const auto [low, high] = points.ranges()[axis];
    Axis& along = axes_.emplace_back(Axis{(reach + 0.5) * bandwidth[axis]});
    along.stretches = high - low <= kShortSpan * bandwidth[axis]
                          ? std::vector<Stretch>{{low, high}}
                          : stretches_of(points, axis, along.margin, context);
    double span = 0;
    for (const Stretch& stretch : along.stretches)
      span += (stretch.high - stretch.low + 2 * along.margin) / bandwidth[axis];
    if (span > kLongestSpan) {
      reject(
          "bandwidth {:g} is too small: the values of column {} spread over {:.0f} bandwidths, and the limit "
          "is {:.0f}",
          bandwidth[axis], axis, span, kLongestSpan);
    }
    longest = std::max(longest, span);
  }
  // The allowance is for rounding each stretch's start up.
  const double step_count = std::min(std::exp2(bits), 0.99 * kPlaces / longest);
  const double scale = std::ldexp(1, std::ilogb(step_count / bandwidth[0]));
  radius_ = bandwidth[0] * scale;
  for (Index axis = 0; axis < points.dimensions(); ++axis) {
    Axis& along = axes_[axis];
    along.scale = scale * (bandwidth[0] / bandwidth[axis]);
    double end = 0;
    for (Stretch& stretch : along.stretches) {
      stretch.start = std::ceil(end + along.margin * along.scale);
      end = stretch.start + (stretch.high - stretch.low + along.margin) * along.scale;
    }
  }
}

const Lattice::Stretch& Lattice::stretch_near(const Axis& along, double value) {
  return *std::partition_point(along.stretches.begin(), along.stretches.end() - 1,
                               [&](const Stretch& stretch) { return stretch.high + along.margin < value; });
}

double Lattice::value_at(Index axis, double place) const {
  const Axis& along = axes_[axis];
  const Stretch& stretch =
      std::partition_point(along.stretches.begin() + 1, along.stretches.end(),
                           [&](const Stretch& each) { return each.start - radius_ <= place; })[-1];
  return stretch.low + (place - stretch.start) / along.scale;
}

}  // namespace voxtide::shifting
