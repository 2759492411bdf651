#pragma once

#include <cmath>

#include "ops/mean_shift/points.hpp"

namespace voxtide::shifting {

using Place = std::int32_t;

/// Puts points on a fine lattice of whole numbers, where sums are exact in any order, and so the same on
/// every device. The step is a power of two, which keeps integers, and their distances of exactly one
/// bandwidth, exact. Wide gaps along an axis are closed up, so that an outlier costs no precision.
class Lattice {
 public:
  /// Windows reach `reach` bandwidths. A bandwidth gets up to 2^`bits` steps.
  Lattice(const Points& points, const std::vector<double>& bandwidth, double reach, int bits,
          const Context& context);

  /// The bandwidth, in steps along any axis.
  double radius() const { return radius_; }

  /// The square of a distance in bandwidths, widened by what rounding to the lattice may add. So a point that
  /// lies exactly on a rim, as many do in data of few decimals, is always within it.
  double squared_reach(double distance) const {
    return std::pow(distance * radius_ + std::sqrt(static_cast<double>(axes_.size())), 2) * (1 + 0x1p-21);
  }

  /// From 0 to 2^31 - 1. A value far from all points gets a place that is still beyond their reach.
  Place place_of(Index axis, double value) const {
    const Axis& along = axes_[axis];
    const Stretch& stretch = along.stretches.size() == 1 ? along.stretches[0] : stretch_near(along, value);
    const double inside = std::clamp(value, stretch.low - along.margin, stretch.high + along.margin);
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is never negative, and lround is slow.
    return static_cast<Place>((inside - stretch.low) * along.scale + stretch.start + 0.5);
  }
  void place(const double* point, Place* out) const {
    for (Index axis = 0; axis < std::ssize(axes_); ++axis) out[axis] = place_of(axis, point[axis]);
  }

  double value_at(Index axis, double place) const;

 private:
  struct Stretch {
    double low, high;
    double start = 0;  // the place of `low`
  };
  struct Axis {
    double margin;
    double scale = 0;
    std::vector<Stretch> stretches{};
  };
  static std::vector<Stretch> stretches_of(const Points& points, Index axis, double margin,
                                           const Context& context);
  static const Stretch& stretch_near(const Axis& along, double value);

  std::vector<Axis> axes_;
  double radius_ = 0;
};

}  // namespace voxtide::shifting
