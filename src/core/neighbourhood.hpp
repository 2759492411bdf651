#pragma once

#include <array>
#include <cstdlib>
#include <span>

#include "core/extent.hpp"

namespace voxtide {

/// A row next to a pixel's own. The pixel at the same x is a neighbour, and with `wide` so are those at x - 1
/// and x + 1.
struct RowStep {
  int dz;
  int dy;
  bool wide;
};

/// The neighbours of a pixel, row by row in raster order. Those at x - 1 and x + 1 in its own row always
/// count. Axes of length 1 contribute none.
class Neighbourhood {
 public:
  Neighbourhood(const Extent& extent, int connectivity) {
    for (int k = 0; k < 9; ++k) {
      const int dz = k / 3 - 1;
      const int dy = k % 3 - 1;
      const int axes = std::abs(dz) + std::abs(dy);
      if (axes == 0 || axes > connectivity || (dz != 0 && extent.nz == 1) || (dy != 0 && extent.ny == 1))
        continue;
      steps_[count_++] = {dz, dy, axes < connectivity};
    }
  }

  std::span<const RowStep> rows() const { return {steps_.data(), count_}; }
  std::span<const RowStep> earlier_rows() const { return {steps_.data(), count_ / 2}; }

  /// Calls `body(dz, dy, dx)` for each neighbour: left, right, then row by row.
  template <class Body>
  void for_each(Body&& body) const {
    body(0, 0, -1);
    body(0, 0, 1);
    for (const RowStep& step : rows()) {
      body(step.dz, step.dy, 0);
      if (!step.wide) continue;
      body(step.dz, step.dy, -1);
      body(step.dz, step.dy, 1);
    }
  }

  int size() const {
    int count = 0;
    for_each([&](int, int, int) { ++count; });
    return count;
  }

 private:
  std::array<RowStep, 8> steps_{};
  std::size_t count_ = 0;
};

/// The number of the row that lies (dz, dy) from `row`, or -1 outside the image.
inline Index row_beside(const Extent& extent, Index row, int dz, int dy) {
  const Index z = extent.nz == 1 ? 0 : row / extent.ny;
  return extent.has_row(z + dz, row - z * extent.ny + dy) ? row + dz * extent.ny + dy : -1;
}

}  // namespace voxtide
