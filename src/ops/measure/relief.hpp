#pragma once

#include <span>
#include <vector>

#include "ops/measure/objects.hpp"

namespace voxtide::measuring {

/// One side of a set of pixels: how far it reaches along x in each row of its box. The left side holds -x, so
/// that the same code serves both.
class Relief {
 public:
  /// The reach of a row without pixels. It loses every comparison, and sums of a few do not overflow.
  static constexpr Index kEmpty = -(Index{1} << 40);

  /// Makes every row empty.
  void reset(Index nz, Index ny);

  /// The rows just around the box exist too, and are empty.
  Index& at(Index z, Index y) { return reach_[(z + 1) * (ny_ + 2) + y + 1]; }
  const Index& at(Index z, Index y) const { return reach_[(z + 1) * (ny_ + 2) + y + 1]; }

  /// Points (z, y, reach) in raster order, among which are all corners of this side's convex hull. For a
  /// single plane they are just those corners. The result is valid until the next call.
  std::span<const Point> find_corners();

 private:
  Index nz_ = 0;
  Index ny_ = 0;
  std::vector<Index> reach_;
  std::vector<Point> corners_;
};

}  // namespace voxtide::measuring
