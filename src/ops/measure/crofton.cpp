#include "ops/measure/crofton.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "ops/measure/vectors.hpp"

namespace voxtide::measuring {
namespace {

using std::numbers::pi;
using Shares = std::array<double, kDirections>;

// Along the row, then three steps into each earlier row: the one above, and three in the plane before.
constexpr std::array<PerAxis, kDirections> kSteps{{{0, 0, -1},
                                                   {0, -1, -1},
                                                   {0, -1, 0},
                                                   {0, -1, 1},
                                                   {-1, -1, -1},
                                                   {-1, -1, 0},
                                                   {-1, -1, 1},
                                                   {-1, 0, -1},
                                                   {-1, 0, 0},
                                                   {-1, 0, 1},
                                                   {-1, 1, -1},
                                                   {-1, 1, 0},
                                                   {-1, 1, 1}}};

// Adds to pairs[0], [1] and [2] the pixels of `row` that have one of `earlier` at x - 1, x and x + 1.
inline void count_overlaps(const Row& row, const Row& earlier, Index* pairs) {
  auto a = row.runs.begin();
  auto b = earlier.runs.begin();
  while (true) {
    for (int shift = -1; shift <= 1; ++shift) {
      const Index overlap = std::min(a->end + shift, b->end) - std::max(a->begin + shift, b->begin);
      pairs[shift + 1] += std::max<Index>(overlap, 0);
    }
    if (a + 1 == row.runs.end() && b + 1 == earlier.runs.end()) return;
    const bool a_ends_first = a->end < b->end;
    a += a_ends_first;
    b += !a_ends_first;
    if (a == row.runs.end() || b == earlier.runs.end()) return;
  }
}

Index raster_key(Index z, Index y) { return z * (Index{1} << 32) + y; }
Index key_of(const Row& row) { return raster_key(row.z, row.y); }

PerAxis scaled_step(int direction, const PerAxis& spacing) {
  const PerAxis& step = kSteps[direction];
  return {step[0] * spacing[0], step[1] * spacing[1], step[2] * spacing[2]};
}

double length_of(const PerAxis& v) { return std::hypot(v[0], v[1], v[2]); }
PerAxis unit(const PerAxis& v) { return times(v, 1 / length_of(v)); }

// Keeps the part of a convex polygon on the side of the plane through 0 that `normal` points to.
void clip(std::vector<PerAxis>& polygon, const PerAxis& normal, std::vector<PerAxis>& kept) {
  kept.clear();
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    const PerAxis& from = polygon[i];
    const PerAxis& to = polygon[(i + 1) % polygon.size()];
    const double before = dot(normal, from);
    const double after = dot(normal, to);
    if (before >= 0) kept.push_back(from);
    if ((before >= 0) != (after >= 0))
      kept.push_back(minus(from, times(minus(from, to), before / (before - after))));
  }
  polygon.swap(kept);
}

// The solid angle that is nearer to `site` than to any other of `lines`, which run both ways.
double voronoi_area(const PerAxis& site, std::span<const PerAxis> lines) {
  // The axes are among the lines, so no cell reaches past 55 degrees, and this tangent square holds it.
  const PerAxis u =
      times(unit(cross(site, std::abs(site[0]) < 0.5 ? PerAxis{1, 0, 0} : PerAxis{0, 1, 0})), 3.0);
  const PerAxis v = cross(site, u);
  std::vector<PerAxis> cell{minus(site, u), minus(site, v), minus(site, times(u, -1.0)),
                            minus(site, times(v, -1.0))};
  std::vector<PerAxis> scratch;
  for (const PerAxis& line : lines) {
    for (const double way : {1.0, -1.0}) clip(cell, minus(site, times(line, way)), scratch);
  }
  double area = 0;
  for (std::size_t i = 0; i < cell.size(); ++i) {
    const PerAxis a = unit(cell[i]);
    const PerAxis b = unit(cell[(i + 1) % cell.size()]);
    area += 2 * std::atan2(std::abs(dot(site, cross(a, b))), 1 + dot(site, a) + dot(site, b) + dot(a, b));
  }
  return area;
}

Shares shares_of_sphere(const PerAxis& spacing) {
  std::array<PerAxis, kDirections> lines;
  for (int i = 0; i < kDirections; ++i) lines[i] = unit(scaled_step(i, spacing));
  Shares shares;
  for (int i = 0; i < kDirections; ++i) shares[i] = voronoi_area(lines[i], lines) / (2 * pi);
  return shares;
}

Shares shares_of_circle(const PerAxis& spacing) {
  const double along_x = std::atan2(spacing[1], spacing[2]) / pi;
  return {along_x, 0.25, 0.5 - along_x, 0.25};
}

}  // namespace

Adjacencies Adjacencies::of(std::span<const Row> part, std::span<const Row> rows) {
  Adjacencies found;
  std::array<Index, 4> in_plane{};
  for (const Row& row : part) {
    for (const Run& run : row.runs) in_plane[0] += run.end - run.begin - 1;
    if (&row != rows.data() && key_of((&row)[-1]) == key_of(row) - 1)
      count_overlaps(row, (&row)[-1], &in_plane[1]);
  }
  std::ranges::copy(in_plane, found.pairs.begin());
  if (part.back().z == rows.front().z) return found;

  // Neither loop needs a bound: `row` itself comes after the rows that they look for.
  auto first = std::ranges::lower_bound(rows, raster_key(part[0].z - 1, part[0].y - 1), {}, key_of);
  for (const Row& row : part) {
    const Index lowest = raster_key(row.z - 1, row.y - 1);
    while (key_of(*first) < lowest) ++first;
    for (auto earlier = first; key_of(*earlier) <= lowest + 2; ++earlier) {
      count_overlaps(row, *earlier, &found.pairs[4 + 3 * (key_of(*earlier) - lowest)]);
    }
  }
  return found;
}

void Adjacencies::operator+=(const Adjacencies& other) {
  for (int i = 0; i < kDirections; ++i) pairs[i] += other.pairs[i];
}

Crofton::Crofton(int rank, const PerAxis& spacing) : directions_(rank == 2 ? 4 : kDirections) {
  const Shares shares = rank == 2 ? shares_of_circle(spacing) : shares_of_sphere(spacing);
  const double pixel_size = spacing[0] * spacing[1] * spacing[2];
  for (int i = 0; i < directions_; ++i) {
    // A convex body's boundary is pi times its mean width, or 4 times its mean shadow.
    per_entry_[i] = (rank == 2 ? pi : 4) * shares[i] * pixel_size / length_of(scaled_step(i, spacing));
  }
}

double Crofton::boundary(Index pixels, const Adjacencies& adjacencies) const {
  double total = 0;
  for (int i = 0; i < directions_; ++i)
    total += per_entry_[i] * static_cast<double>(pixels - adjacencies.pairs[i]);
  return total;
}

}  // namespace voxtide::measuring
