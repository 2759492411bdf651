#include "ops/measure/relief.hpp"

#include <algorithm>

namespace voxtide::measuring {
namespace {

bool bulges(const Point& before, const Point& point, const Point& after) {
  return (point[2] - before[2]) * (after[1] - point[1]) > (after[2] - point[2]) * (point[1] - before[1]);
}

// Keeps the corners of the convex chain over points of one plane, and returns their number.
Index keep_convex_chain(Point* points, Index count) {
  // Sweeps without branches are quicker than the usual stack while they remove a good share of the points.
  while (count > 2) {
    Index kept = 1;
    Point before = points[0];
    for (Index i = 1; i + 1 < count; ++i) {
      const Point point = points[kept] = points[i];
      kept += bulges(before, point, points[i + 1]);
      before = point;
    }
    points[kept++] = points[count - 1];
    const Index removed = count - kept;
    count = kept;
    if (removed == 0) return count;
    if (removed * 4 < count) break;
  }
  Index kept = std::min<Index>(count, 2);
  for (Index i = kept; i < count; ++i) {
    while (kept > 1 && !bulges(points[kept - 2], points[kept - 1], points[i])) --kept;
    points[kept++] = points[i];
  }
  return kept;
}

}  // namespace

void Relief::reset(Index nz, Index ny) {
  nz_ = nz;
  ny_ = ny;
  reach_.assign((nz + 2) * (ny + 2), kEmpty);
}

std::span<const Point> Relief::find_corners() {
  Index count = 0;
  for (Index z = 0; z < nz_; ++z) {
    if (std::ssize(corners_) < count + ny_) corners_.resize(count + ny_);
    Point* const found = &corners_[count];
    const Index* const before = &at(z - 1, 0);
    const Index* const here = &at(z, 0);
    const Index* const after = &at(z + 1, 0);
    Index candidates = 0;
    for (Index y = 0, ny = ny_; y < ny; ++y) {
      // A corner stands out from the line between any two opposite neighbours.
      Index around = here[y - 1] + here[y + 1];
      if (nz_ > 2) {
        around = std::max(
            {around, before[y - 1] + after[y + 1], before[y] + after[y], before[y + 1] + after[y - 1]});
      }
      found[candidates] = {z, y, here[y]};
      candidates += 2 * here[y] > around;
    }
    count += keep_convex_chain(found, candidates);
  }
  return std::span(corners_).first(count);
}

}  // namespace voxtide::measuring
