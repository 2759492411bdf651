#include "ops/measure/hull.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "ops/measure/exact.hpp"
#include "ops/measure/parts.hpp"

namespace voxtide::measuring {
namespace {

constexpr int kLeft = 0;
constexpr int kRight = 1;

// Extends one side of a flat object to its convex image. The midpoints' hull is that of the centres, with
// steep edges moved half a pixel along x and shallow ones half a pixel along y.
void fill_flat(Relief& side) {
  const std::span<const Point> corners = side.find_corners();
  Index* const reach = &side.at(0, 0);
  const Point* from = corners.data();
  for (Index y = 0, last = corners.back()[1]; y < last; ++y) {
    from += y == from[1][1];
    const Index dy = from[1][1] - from[0][1];
    const Index dx = from[1][2] - from[0][2];
    // Of the rows above and below this step, the edge bounds the one that reaches less far.
    const Index row = y + (dx <= 0);
    reach[row] = from[0][2] + floor_divide(2 * dx * (row - from[0][1]) + std::max(dy, std::abs(dx)), 2 * dy);
  }
}

// Adds the face midpoints, in half pixels, that can be corners of the hull on one side. A midpoint is
// outermost only in directions within 45 degrees of its face's, so a pixel diagonally beyond it rules it out.
void add_midpoints(Relief& side, Index x_sign, std::vector<Point>& midpoints) {
  const std::span<const Point> corners = side.find_corners();
  std::size_t count = midpoints.size();
  midpoints.resize(count + 5 * corners.size());
  for (const Point& corner : corners) {
    const auto beyond = [&](Index dz, Index dy) {
      return side.at(corner[0] + dz, corner[1] + dy) - corner[2];
    };
    const auto add_unless = [&](Index dz, Index dy, Index dx, bool hidden) {
      midpoints[count] = {2 * corner[0] + dz, 2 * corner[1] + dy, x_sign * (2 * corner[2] + dx)};
      count += !hidden;
    };
    add_unless(0, 0, 1, std::max({beyond(-1, 0), beyond(1, 0), beyond(0, -1), beyond(0, 1)}) > 0);
    for (const Index way : {-1, 1}) {
      add_unless(0, way, 0, std::max({beyond(0, way) + 1, beyond(-1, way), beyond(1, way)}) >= 0);
      add_unless(way, 0, 0, std::max({beyond(way, 0) + 1, beyond(way, -1), beyond(way, 1)}) >= 0);
    }
  }
  midpoints.resize(count);
}

Index half_up(Index value) { return (value + 1) >> 1; }
Index half_down(Index value) { return value >> 1; }

// The y at which an edge, given in half pixels, crosses plane z: rounded up, and rounded down.
std::pair<Index, Index> rows_around(const Point& from, const Point& to, Index z) {
  const Index dz = to[0] - from[0];
  const Index scaled = from[1] * dz + (to[1] - from[1]) * (2 * z - from[0]);
  const Index below = floor_divide(scaled, 2 * dz);
  return {below + (below * 2 * dz != scaled), below};
}

// Sets the reach of the rows that pass through a face.
void draw_face(const Quickhull::Face& face, std::span<const Point> points, Relief& side) {
  const Point* low = &points[face.corners[0]];
  const Point* middle = &points[face.corners[1]];
  const Point* high = &points[face.corners[2]];
  const auto order = [](const Point*& a, const Point*& b) {
    const bool swapped = (*b)[0] < (*a)[0];
    std::tie(a, b) = std::pair(swapped ? b : a, swapped ? a : b);
  };
  order(low, middle);
  order(middle, high);
  order(low, middle);
  const Index divisor = 2 * std::abs(face.normal[2]);
  for (Index z = half_up((*low)[0]); z <= half_down((*high)[0]); ++z) {
    const bool lower_part = 2 * z < (*middle)[0] || (*middle)[0] == (*high)[0];
    const auto [first_a, last_a] = rows_around(*low, *high, z);
    const auto [first_b, last_b] =
        rows_around(*(lower_part ? low : middle), *(lower_part ? middle : high), z);
    const Index rest = face.offset - 2 * z * face.normal[0];
    for (Index y = std::min(first_a, first_b); y <= std::max(last_a, last_b); ++y) {
      side.at(z, y) = floor_divide(rest - 2 * y * face.normal[1], divisor);
    }
  }
}

}  // namespace

ConvexImage HullMeter::measure(const Object& object, const Context& context) {
  if (object.pixels == object.length(0) * object.length(1) * object.length(2)) return measure_box(object);
  for (Relief& side : sides_) side.reset(object.length(0), object.length(1));
  const auto [front, top, left] = object.box_min;
  for (const Row& row : object.rows) {
    sides_[kLeft].at(row.z - front, row.y - top) = left - row.runs.front().begin;
    sides_[kRight].at(row.z - front, row.y - top) = row.runs.back().end - 1 - left;
  }
  if (object.length(0) == 1) {
    for (Relief& side : sides_) fill_flat(side);
  } else {
    fill_solid();
  }
  const Index pixels = count_pixels(object);
  return {pixels, diameter(sides_[kLeft].find_corners(), sides_[kRight].find_corners(), context)};
}

ConvexImage HullMeter::measure_box(const Object& object) {
  const Point origin{};
  const Point opposite{object.length(0) - 1, object.length(1) - 1, object.length(2) - 1};
  return {object.pixels, diameter({&origin, 1}, {&opposite, 1}, {})};
}

void HullMeter::fill_solid() {
  midpoints_.clear();
  add_midpoints(sides_[kLeft], -1, midpoints_);
  add_midpoints(sides_[kRight], 1, midpoints_);
  for (const Quickhull::Face& face : quickhull_.faces_of(midpoints_)) {
    if (face.normal[2] != 0) draw_face(face, midpoints_, sides_[face.normal[2] < 0 ? kLeft : kRight]);
  }
}

// Also empties the rows that the hull crosses between two pixel centres.
Index HullMeter::count_pixels(const Object& object) {
  Index pixels = 0;
  for (Index z = 0; z < object.length(0); ++z) {
    Index* const left = &sides_[kLeft].at(z, 0);
    Index* const right = &sides_[kRight].at(z, 0);
    for (Index y = 0, ny = object.length(1); y < ny; ++y) {
      const Index width = left[y] + right[y] + 1;
      if (width == 0) left[y] = right[y] = Relief::kEmpty;
      pixels += std::max<Index>(width, 0);
    }
  }
  return pixels;
}

// The farthest two pixels are a corner of the left side and one of the right.
double HullMeter::diameter(std::span<const Point> left, std::span<const Point> right,
                           const Context& context) {
  const auto centre_of = [&](const Point& corner, Index x_sign) {
    return PerAxis{static_cast<double>(corner[0]) * spacing_[0], static_cast<double>(corner[1]) * spacing_[1],
                   static_cast<double>(corner[2] * x_sign) * spacing_[2]};
  };
  left_centres_.resize(left.size());
  for (std::size_t i = 0; i < left.size(); ++i) left_centres_[i] = centre_of(left[i], -1);
  right_centres_.resize(divide_up(std::ssize(right), kDoubleLanes));
  for (std::size_t i = 0; i < right_centres_.size() * kDoubleLanes; ++i) {
    Centres& group = right_centres_[i / kDoubleLanes];
    const std::size_t lane = i % kDoubleLanes;
    const PerAxis centre = centre_of(right[std::min(i, right.size() - 1)], 1);
    group.z[lane] = centre[0];
    group.y[lane] = centre[1];
    group.x[lane] = centre[2];
  }
  const Index pairs = std::ssize(left) * std::ssize(right);
  const double squared = reduce_in_parts(
      context, std::span<const PerAxis>(left_centres_), pairs,
      [&](std::span<const PerAxis> part) { return widest_pair(part, right_centres_, spacing_); },
      [](double& widest, double other) { widest = std::max(widest, other); });
  return std::sqrt(squared);
}

}  // namespace voxtide::measuring
