#pragma once

#include <span>

#include "ops/measure/exact.hpp"
#include "ops/measure/objects.hpp"

namespace voxtide::measuring {

/// Exact sums over pixels of their coordinates, and of the products of two. x is doubled, which makes the
/// centre of a run a whole number.
struct Moments {
  Index pixels = 0;
  Wide z = 0, y = 0, x = 0;
  Wide zz = 0, zy = 0, zx = 0, yy = 0, yx = 0;
  Wide xx_times_3 = 0;

  static Moments of(std::span<const Row> rows);
  void operator+=(const Moments& other);
};

/// The ellipse or ellipsoid with an object's first and second moments.
struct Ellipsoid {
  PerAxis centroid;
  double major_axis;
  double middle_axis;  // in 3-D
  double minor_axis;
  double eccentricity;
  double orientation;
};

Ellipsoid fit_ellipsoid(const Moments& moments, int rank, const PerAxis& spacing);

}  // namespace voxtide::measuring
