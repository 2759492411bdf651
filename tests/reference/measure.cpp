#include "reference/measure.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <set>

namespace voxtide::reference {
namespace {

using std::numbers::pi;
using Vector = std::array<double, 3>;

Vector position(const Point& p) { return {double(p.z), double(p.y), double(p.x)}; }
Vector operator-(const Vector& a, const Vector& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
Vector operator*(const Vector& a, const Vector& b) { return {a[0] * b[0], a[1] * b[1], a[2] * b[2]}; }
double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
double norm(const Vector& a) { return std::sqrt(dot(a, a)); }
Vector cross(const Vector& a, const Vector& b) {
  return Vector{a[1], a[2], a[0]} * Vector{b[2], b[0], b[1]} -
         Vector{a[2], a[0], a[1]} * Vector{b[1], b[2], b[0]};
}

std::map<double, std::vector<Index>> pixels_by_label(const Grid& labels) {
  std::map<double, std::vector<Index>> objects;
  for (Index i = 0; i < labels.size(); ++i) {
    if (labels[i] != 0) objects[labels[i]].push_back(i);
  }
  return objects;
}

struct Direction {
  Point step;
  double share;  // of all directions, that are nearer to this step than to another
};

// Counts evenly spread directions, so the shares are good to a few parts in ten thousand.
std::vector<Direction> sample_directions(int rank, const Vector& spacing) {
  std::vector<Direction> directions;
  std::vector<Vector> units;
  for (Index k = 0; k < 27; ++k) {
    const Point step{k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1};
    if (k == 13 || (rank == 2 && step.z != 0)) continue;
    const Vector v = position(step) * spacing;
    directions.push_back({step, 0});
    units.push_back({v[0] / norm(v), v[1] / norm(v), v[2] / norm(v)});
  }
  constexpr int kSamples = 50'000;
  for (int i = 0; i < kSamples; ++i) {
    const double z = rank == 2 ? 0 : (2 * i + 1.0) / kSamples - 1;
    const double angle = 2 * pi * i * std::numbers::phi;
    const Vector v{z, std::sqrt(1 - z * z) * std::sin(angle), std::sqrt(1 - z * z) * std::cos(angle)};
    const auto nearest = std::ranges::max_element(units, {}, [&](const Vector& u) { return dot(u, v); });
    directions[nearest - units.begin()].share += 1.0 / kSamples;
  }
  return directions;
}

double boundary(const Grid& labels, const std::vector<Index>& pixels, const Vector& spacing) {
  static std::map<std::pair<int, Vector>, std::vector<Direction>> cache;
  std::vector<Direction>& directions = cache[{labels.rank(), spacing}];
  if (directions.empty()) directions = sample_directions(labels.rank(), spacing);
  double total = 0;
  for (const Index i : pixels) {
    for (const auto& [step, share] : directions) {
      const Point next = labels.point(i) + step;
      if (labels.contains(next) && labels[labels.index(next)] == labels[i]) continue;
      total += share * spacing[0] * spacing[1] * spacing[2] / norm(position(step) * spacing);
    }
  }
  return (labels.rank() == 2 ? pi : 4) * total;
}

// Drops the points that lie between two others along an axis, which leaves the hull as it is.
std::vector<Vector> outermost(const std::vector<Vector>& points) {
  std::set<Vector> kept(points.begin(), points.end());
  for (int axis = 0; axis < 3; ++axis) {
    std::map<std::pair<double, double>, std::vector<Vector>> lines;
    for (const Vector& p : kept) lines[{p[(axis + 1) % 3], p[(axis + 2) % 3]}].push_back(p);
    kept.clear();
    for (const auto& [key, line] : lines) kept.insert({line.front(), line.back()});
  }
  return {kept.begin(), kept.end()};
}

std::vector<Vector> outer_midpoints(const std::vector<Vector>& centres, int rank) {
  std::vector<Vector> midpoints;
  for (const Vector& centre : outermost(centres)) {
    for (int axis = 3 - rank; axis < 3; ++axis) {
      for (const double half : {-0.5, 0.5}) midpoints.emplace_back(centre)[axis] += half;
    }
  }
  return outermost(midpoints);
}

// Tries every line through two points, or plane through three. Halves are exact in doubles.
std::vector<Vector> convex_image(const Grid& grid, const std::vector<Vector>& points) {
  std::set<std::pair<Vector, double>> bounds;
  Vector witness = points[0];  // refuted the last bound, and is likely to refute the next
  const auto try_bound = [&](const Vector& normal, const Vector& through) {
    const double offset = dot(normal, through);
    const auto outside = [&](const Vector& p) { return dot(normal, p) > offset; };
    if (outside(witness)) return;
    const auto found = std::ranges::find_if(points, outside);
    if (found == points.end()) {
      bounds.insert({normal, offset});
    } else {
      witness = *found;
    }
  };
  for (std::size_t a = 0; a < points.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      for (std::size_t c = 0; c < (grid.rank() == 2 ? 1 : b); ++c) {
        const Vector edge = points[b] - points[a];
        const Vector other = grid.rank() == 2 ? Vector{1, 0, 0} : points[c] - points[a];
        try_bound(cross(edge, other), points[a]);
        try_bound(cross(other, edge), points[a]);
      }
    }
  }
  std::vector<Vector> inside;
  for (Index i = 0; i < grid.size(); ++i) {
    const Vector p = position(grid.point(i));
    if (std::ranges::all_of(bounds, [&](const auto& bound) { return dot(bound.first, p) <= bound.second; })) {
      inside.push_back(p);
    }
  }
  return inside;
}

void add_hull(const Grid& grid, const std::vector<Vector>& centres, const Vector& spacing,
              Measurements& out) {
  const std::vector<Vector> convex = convex_image(grid, outer_midpoints(centres, grid.rank()));
  out["solidity"] = double(centres.size()) / double(convex.size());
  const std::vector<Vector> ends = outer_midpoints(convex, grid.rank());
  double& feret = out["feret_max"];
  for (const Vector& a : ends) {
    for (const Vector& b : ends) feret = std::max(feret, norm((a - b) * spacing));
  }
}

void add_ellipsoid(int rank, const std::vector<Vector>& centres, const Vector& spacing, Measurements& out) {
  const auto average = [&](const auto& term) {
    long double sum = 0;
    for (const Vector& p : centres) sum += term(p);
    return double(sum / centres.size());
  };
  Vector mean;
  for (int a = 0; a < 3; ++a) mean[a] = average([&](const Vector& p) { return p[a]; });
  for (int a = 3 - rank; a < 3; ++a) out[std::string("centroid_") + "zyx"[a]] = mean[a] * spacing[a];
  std::array<Vector, 3> c;
  for (int k = 0; k < 9; ++k) {
    const int a = k / 3;
    const int b = k % 3;
    c[a][b] =
        average([&](const Vector& p) { return (p - mean)[a] * (p - mean)[b]; }) * spacing[a] * spacing[b];
  }

  // The roots of the characteristic cubic, largest first.
  const auto less = [&](double s) {
    return std::array{c[0] - Vector{s, 0, 0}, c[1] - Vector{0, s, 0}, c[2] - Vector{0, 0, s}};
  };
  const double centre = (c[0][0] + c[1][1] + c[2][2]) / 3;
  const auto m = less(centre);
  const double radius = std::sqrt((dot(m[0], m[0]) + dot(m[1], m[1]) + dot(m[2], m[2])) / 6);
  const double cosine = radius == 0 ? 0 : dot(m[0], cross(m[1], m[2])) / (2 * std::pow(radius, 3));
  const double angle = std::acos(std::clamp(cosine, -1.0, 1.0)) / 3;
  Vector roots;
  for (int k = 0; k < 3; ++k)
    roots[k] = std::max(0.0, centre + 2 * radius * std::cos(angle - 2 * pi * k / 3));

  const double factor = rank == 2 ? 16 : 20;
  out["major_axis"] = std::sqrt(factor * roots[0]);
  if (rank == 3) out["middle_axis"] = std::sqrt(factor * roots[1]);
  out["minor_axis"] = std::sqrt(factor * roots[rank - 1]);
  out["eccentricity"] = roots[0] == 0 ? 0 : std::sqrt(1 - roots[rank - 1] / roots[0]);
  if (roots[0] - roots[1] <= 1e-6 * roots[0]) return;
  const auto rows = less(roots[0]);
  const Vector axis = std::ranges::max(
      std::array{cross(rows[0], rows[1]), cross(rows[1], rows[2]), cross(rows[2], rows[0])}, {}, norm);
  out["orientation"] = rank == 2 ? std::atan(axis[2] / axis[1]) : std::acos(std::abs(axis[0]) / norm(axis));
}

}  // namespace

std::vector<Measurements> measure_shapes(const Grid& labels, const Spacing& spacing) {
  const int rank = labels.rank();
  const Vector pixel{rank == 2 ? 1 : spacing[0], spacing[rank - 2], spacing[rank - 1]};
  std::vector<Measurements> rows;
  for (const auto& [label, pixels] : pixels_by_label(labels)) {
    Measurements& out = rows.emplace_back();
    std::vector<Vector> centres;
    for (const Index i : pixels) centres.push_back(position(labels.point(i)));
    const double size = double(pixels.size()) * pixel[0] * pixel[1] * pixel[2];
    const double edge = boundary(labels, pixels, pixel);
    out["label"] = label;
    out[rank == 2 ? "area" : "volume"] = size;
    out[rank == 2 ? "perimeter" : "surface"] = edge;
    if (rank == 2) out["circularity"] = std::min(1.0, 4 * pi * size / (edge * edge));
    if (rank == 3) out["sphericity"] = std::min(1.0, std::cbrt(pi) * std::pow(6 * size, 2.0 / 3) / edge);
    for (int a = 3 - rank; a < 3; ++a) {
      const auto [first, last] = std::ranges::minmax(centres, {}, [&](const Vector& p) { return p[a]; });
      out[std::string("bbox_min_") + "zyx"[a]] = first[a];
      out[std::string("bbox_max_") + "zyx"[a]] = last[a] + 1;
    }
    out["touches_border"] = std::ranges::any_of(pixels, [&](Index i) { return labels.on_border(i); });
    add_ellipsoid(rank, centres, pixel, out);
    add_hull(labels, centres, pixel, out);
  }
  return rows;
}

std::vector<Measurements> measure_intensities(const Grid& labels, const Grid& intensity) {
  std::vector<Measurements> rows;
  for (const auto& [label, pixels] : pixels_by_label(labels)) {
    std::vector<double> values;
    for (const Index i : pixels) values.push_back(intensity[i]);
    long double sum = 0;
    for (const double value : values) sum += value;
    const long double mean = sum / values.size();
    long double deviations = 0;
    for (const double value : values) deviations += (value - mean) * (value - mean);
    rows.push_back({{"intensity_mean", double(mean)},
                    {"intensity_std", double(std::sqrt(deviations / values.size()))},
                    {"intensity_min", std::ranges::min(values)},
                    {"intensity_max", std::ranges::max(values)},
                    {"intensity_sum", double(sum)}});
  }
  return rows;
}

}  // namespace voxtide::reference
