#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include "core/checks.hpp"
#include "reference/operations.hpp"

namespace voxtide::reference {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Applies `improve(pixel, neighbour)`, which says whether it changed the pixel, until nothing changes.
template <class Improve>
void relax(const Grid& grid, int connectivity, const Improve& improve) {
  std::vector<Index> changed(grid.size());
  for (Index i = 0; i < grid.size(); ++i) changed[i] = i;
  for (std::size_t next = 0; next < changed.size(); ++next) {
    const Index from = changed[next];
    for (const Index to : grid.neighbours(from, connectivity)) {
      if (improve(to, from)) changed.push_back(to);
    }
  }
}

bool raise(double& value, double offer) { return offer > std::exchange(value, std::max(value, offer)); }

}  // namespace

Grid negated(const Grid& image) { return image.map(std::negate<>()); }

Grid reconstruct_by_dilation(Grid marker, const Grid& mask, int connectivity) {
  for (Index i = 0; i < mask.size(); ++i) marker[i] = std::min(marker[i], mask[i]);
  relax(mask, connectivity, [&](Index p, Index q) { return raise(marker[p], std::min(marker[q], mask[p])); });
  return marker;
}

Grid fill_holes(const Grid& image, int connectivity) {
  Grid marker(image.shape);
  for (Index i = 0; i < image.size(); ++i) marker[i] = image.on_border(i) ? image[i] : kInfinity;
  return negated(reconstruct_by_dilation(negated(marker), negated(image), connectivity));
}

Grid regional_maxima(const Grid& image, int connectivity) {
  Grid beaten(image.shape);
  relax(image, connectivity, [&](Index p, Index q) {
    return raise(beaten[p], image[q] > image[p] || (image[q] == image[p] && beaten[q] != 0) ? 1 : 0);
  });
  const bool constant = std::ranges::count(beaten.values, 1) == 0;
  return beaten.map([&](double value) { return !constant && value == 0; });
}

Grid label(const Grid& mask, int connectivity) {
  Grid labels(mask.shape);
  double count = 0;
  for (Index first = 0; first < mask.size(); ++first) {
    if (mask[first] == 0 || labels[first] != 0) continue;
    labels[first] = ++count;
    for (std::vector<Index> open{first}; !open.empty();) {
      const Index p = open.back();
      open.pop_back();
      for (const Index q : mask.neighbours(p, connectivity)) {
        if (mask[q] != 0 && raise(labels[q], count)) open.push_back(q);
      }
    }
  }
  return labels;
}

Grid watershed(const Grid& image, const Grid& markers, const Grid& mask, int connectivity, bool lines) {
  using Key = std::pair<double, double>;
  const Key unreached{kInfinity, kInfinity};
  std::vector<Key> keys(image.size(), unreached);
  std::set<std::pair<Key, Index>> queue;
  for (Index p = 0; p < image.size(); ++p) {
    if (markers[p] != 0 && mask[p] != 0) queue.emplace(keys[p] = {image[p], 0}, p);
  }
  Grid labels(image.shape);
  while (!queue.empty()) {
    const auto [key, p] = queue.extract(queue.begin()).value();
    std::pair<Key, double> parent{unreached, 0};
    for (const Index q : image.neighbours(p, connectivity)) {
      if (keys[q] < key) parent = std::min(parent, {keys[q], labels[q]});
      const Key offer = image[q] > key.first ? Key{image[q], 0} : Key{key.first, key.second + 1};
      if (mask[q] != 0 && keys[q] == unreached) queue.emplace(keys[q] = offer, q);
    }
    labels[p] = markers[p] != 0 ? markers[p] : parent.second;
  }
  Grid result = labels;
  for (Index p = 0; lines && p < image.size(); ++p) {
    for (const Index q : image.neighbours(p, connectivity)) {
      if (labels[q] != 0 && labels[q] < labels[p]) result[p] = 0;
    }
  }
  return result;
}

Grid distance(const Grid& mask, const DistanceOptions& options) {
  const PerAxis spacing = checked_spacing(options.spacing, mask.rank());
  const auto length = [&](Index dz, Index dy, Index dx) {
    const double z = std::abs(static_cast<double>(dz)) * spacing[0];
    const double y = std::abs(static_cast<double>(dy)) * spacing[1];
    const double x = std::abs(static_cast<double>(dx)) * spacing[2];
    if (options.metric == Metric::euclidean) return std::sqrt(z * z + y * y + x * x);
    return options.metric == Metric::cityblock ? z + y + x : std::max({z, y, x});
  };
  std::vector<Point> zeros;
  for (Index i = 0; i < mask.size(); ++i) {
    if (mask[i] == 0) zeros.push_back(mask.point(i));
  }
  Grid result(mask.shape);
  const Point n = mask.lengths();
  for (Index i = 0; i < mask.size(); ++i) {
    if (mask[i] == 0) continue;
    const Point p = mask.point(i);
    double best = kInfinity;
    for (const Point& q : zeros) best = std::min(best, length(p.z - q.z, p.y - q.y, p.x - q.x));
    if (options.border && n.z > 1) best = std::min(best, length(std::min(p.z + 1, n.z - p.z), 0, 0));
    if (options.border && n.y > 1) best = std::min(best, length(0, std::min(p.y + 1, n.y - p.y), 0));
    if (options.border && (n.x > 1 || mask.size() == 1))
      best = std::min(best, length(0, 0, std::min(p.x + 1, n.x - p.x)));
    result[i] = static_cast<float>(best);
  }
  return result;
}

Grid nearest(const Grid& mask, const Spacing& spacing, double limit) {
  const PerAxis size = checked_spacing(spacing, mask.rank());
  std::vector<Point> zeros;
  for (Index i = 0; i < mask.size(); ++i) {
    if (mask[i] == 0) zeros.push_back(mask.point(i));
  }
  Grid result(mask.shape, -1);
  for (Index i = 0; i < mask.size(); ++i) {
    const Point p = mask.point(i);
    double best = kInfinity;
    for (const Point& q : zeros) {
      const auto square = [&](Index steps, int axis) {
        return static_cast<double>(steps * steps) * size[axis] * size[axis];
      };
      const double cost = square(p.z - q.z, 0) + square(p.y - q.y, 1) + square(p.x - q.x, 2);
      if (cost < best && cost <= limit * limit)
        std::tie(best, result[i]) = std::pair(cost, static_cast<double>(mask.index(q)));
    }
  }
  return result;
}

Grid two_phase(const Grid& image, double low, double high) {
  constexpr double kUndecided = 2;
  Grid phases = image.map([&](double value) { return value < low ? 0 : value >= high ? 1 : kUndecided; });
  for (const bool undecided_count : {true, false}) {
    for (std::vector<double> before; before != phases.values;) {
      before = phases.values;
      for (Index p = 0; p < image.size(); ++p) {
        if (before[p] != kUndecided) continue;
        std::array<int, 3> votes{};
        for (const Index q : image.neighbours(p, 1)) ++votes[static_cast<int>(before[q])];
        for (const int phase : {0, 1}) {
          if (votes[phase] > votes[1 - phase] + (undecided_count ? votes[2] : 0)) phases[p] = phase;
        }
      }
    }
  }
  for (Index p = 0; p < image.size(); ++p) {
    if (phases[p] == kUndecided) phases[p] = high - image[p] <= image[p] - low ? 1 : 0;
  }
  return phases;
}

}  // namespace voxtide::reference
