#include "ops/mean_shift_segment/regions.hpp"

#include <cmath>
#include <numeric>
#include <queue>

#include "cpu/pace.hpp"

namespace voxtide::shifting {
namespace {

using Label = std::uint32_t;

Label root_of(std::span<Label> parents, Label node) {
  while (parents[node] != node) node = parents[node] = parents[parents[node]];
  return node;
}

// Calls `body(other)` for each face neighbour of a pixel.
template <class Body>
void for_each_beside(const Extent& extent, Index pixel, const Body& body) {
  Index stride = 1;
  for (const Index length : {extent.nx, extent.ny, extent.nz}) {
    const Index place =
        length == 1 ? 0 : static_cast<Label>(pixel) / static_cast<Label>(stride) % static_cast<Label>(length);
    if (place > 0) body(pixel - stride);
    if (place + 1 < length) body(pixel + stride);
    stride *= length;
  }
}

class Merger {
 public:
  Merger(Image& labels, RegionSums& sums, const std::vector<double>& bandwidth, Pace& pace)
      : pace_(pace),
        extent_(Extent::of(labels.shape())),
        labels_(labels.pixels<Label>()),
        sums_(sums),
        bandwidth_(bandwidth),
        parents_(sums.size()),
        rings_(labels.size()),
        members_(sums.size(), kNone) {
    std::iota(parents_.begin(), parents_.end(), 0);
    for (Label pixel = 0; pixel < labels_.size(); ++pixel) {
      pace_();
      Label& member = members_[labels_[pixel] - 1];
      rings_[pixel] = member == kNone ? member = pixel : std::exchange(rings_[member], pixel);
    }
  }

  // A region at least doubles with each merge, so its pixels are visited log(min_size) times.
  void merge_below(Index min_size) {
    using Waiting = std::pair<Index, Label>;
    std::vector<Waiting> small;
    for (Label region = 0; region < parents_.size(); ++region) {
      if (size_of(region) < min_size) small.emplace_back(size_of(region), region);
    }
    std::priority_queue waiting(std::greater<Waiting>(), std::move(small));
    while (!waiting.empty()) {
      pace_(32);
      const auto [size, region] = waiting.top();
      waiting.pop();
      if (parents_[region] != region || size != size_of(region)) continue;
      const Label target = nearest_neighbour(region);
      if (target == kNone) return;
      parents_[region] = target;
      std::swap(rings_[members_[region]], rings_[members_[target]]);
      std::transform(sums_[target], sums_[target + 1], sums_[region], sums_[target], std::plus<>());
      if (size_of(target) < min_size) waiting.emplace(size_of(target), target);
    }
  }

  void renumber() {
    std::vector<Label> numbers(parents_.size());
    RegionSums kept{sums_.width};
    for (Label& label : labels_) {
      pace_();
      const Label region = root_of(parents_, label - 1);
      if (numbers[region] == 0) {
        kept.append(sums_[region]);
        numbers[region] = static_cast<Label>(kept.size());
      }
      label = numbers[region];
    }
    sums_ = std::move(kept);
  }

 private:
  static constexpr Label kNone = UINT32_MAX;

  Index size_of(Label region) const { return static_cast<Index>(sums_[region][sums_.width - 1]); }

  double distance(Label a, Label b) const {
    const Index channels = sums_.width - 1;
    double sum = 0;
    for (Index c = 0; c < channels; ++c) {
      const double gap = (sums_[a][c] / sums_[a][channels] - sums_[b][c] / sums_[b][channels]) *
                         (bandwidth_[0] / bandwidth_[c]);
      sum += gap * gap;
    }
    return sum;
  }

  Label nearest_neighbour(Label region) {
    std::pair<double, Label> best{INFINITY, kNone};
    Label latest = region;
    Label pixel = members_[region];
    do {
      for_each_beside(extent_, pixel, [&](Index other) {
        const Label neighbour = root_of(parents_, labels_[other] - 1);
        if (neighbour != region && std::exchange(latest, neighbour) != neighbour)
          best = std::min(best, {distance(region, neighbour), neighbour});
      });
      pixel = rings_[pixel];
    } while (pixel != members_[region]);
    return best.second;
  }

  Pace& pace_;
  Extent extent_;
  std::span<Label> labels_;
  RegionSums& sums_;
  const std::vector<double>& bandwidth_;
  std::vector<Label> parents_;
  // Each region's pixels form a ring, which `members_` enters.
  std::vector<Label> rings_;
  std::vector<Label> members_;
};

}  // namespace

Image join_modes(const Image& modes, const Shape& shape, double gap, const Context& context) {
  const Extent extent = Extent::of(shape);
  const Index channels = modes.shape()[1];
  const Place* places = modes.pixels<Place>().data();
  Image labels(PixelType::uint32, shape);
  const std::span<Label> parents = labels.pixels<Label>();
  const auto join_if_near = [&](Index pixel, Index earlier) {
    if (parents[pixel] == parents[earlier]) return;
    double distance = 0;
    for (Index c = 0; c < channels; ++c)
      distance += std::pow(places[pixel * channels + c] - places[earlier * channels + c], 2);
    if (distance > gap * gap) return;
    const Label a = root_of(parents, pixel);
    const Label b = root_of(parents, earlier);
    parents[std::max(a, b)] = std::min(a, b);
  };
  // Joins a row's pixels to those of the earlier rows from `first` up to `last`.
  const auto join_upwards = [&](Index row, Index first, Index last) {
    for (const Index other : {row % extent.ny > 0 ? row - 1 : -1, row - extent.ny}) {
      for (Index x = 0; other >= first && other < last && x < extent.nx; ++x)
        join_if_near(row * extent.nx + x, other * extent.nx + x);
    }
  };
  const Index seam = extent.nz > 1 ? extent.ny : 1;
  const Index strip = std::max(rows_per_task(extent.nx), 8 * seam);
  parallel_for(context, extent.rows(), strip, [&](Index first, Index last) {
    for (Index row = first; row < last; ++row) {
      std::iota(&parents[row * extent.nx], &parents[row * extent.nx] + extent.nx, row * extent.nx);
      for (Index pixel = row * extent.nx + 1; pixel < (row + 1) * extent.nx; ++pixel)
        join_if_near(pixel, pixel - 1);
      join_upwards(row, first, last);
    }
  });
  for (Index first = strip; first < extent.rows(); first += strip) {
    for (Index row = first; row < std::min(first + seam, extent.rows()); ++row) join_upwards(row, 0, first);
  }
  // A parent precedes its child, so it already holds its label.
  Label count = 0;
  for (Label pixel = 0; pixel < parents.size(); ++pixel)
    parents[pixel] = parents[pixel] == pixel ? ++count : parents[parents[pixel]];
  return labels;
}

void merge_small_regions(Image& labels, RegionSums& sums, Index min_size,
                         const std::vector<double>& bandwidth, const Context& context) {
  if (min_size <= 1) return;
  Pace pace(context);
  Merger merger(labels, sums, bandwidth, pace);
  merger.merge_below(min_size);
  merger.renumber();
}

}  // namespace voxtide::shifting
