#include <algorithm>
#include <numeric>
#include <utility>

#include "core/checks.hpp"
#include "cpu/pace.hpp"
#include "tiles/seams.hpp"

namespace voxtide::tiles {
namespace {

// Union-find on the regions that lie on seams, of all tiles.
class Merged {
 public:
  Merged(const Grid& grid, std::vector<Seams>& seams, const Context& context) : pace_(context), first_(1) {
    for (const Seams& tile : seams) first_.push_back(first_.back() + std::ssize(tile.values));
    parent_.resize(first_.back());
    std::iota(parent_.begin(), parent_.end(), 0);
    for (Index tile = 0; tile < grid.size(); ++tile) {
      for (int axis = 0; axis < 3; ++axis) {
        Triple position = grid.position(tile);
        ++position[axis];
        const Index next = grid.tile_at(position);
        if (next < 0) continue;
        const std::vector<std::uint32_t> near = std::move(seams[tile].sides[2 * axis + 1]);
        const std::vector<std::uint32_t> far = std::move(seams[next].sides[2 * axis]);
        if (near.size() != far.size()) reject_image("the image changed while it was being read");
        for (std::size_t k = 0; k < near.size(); ++k) {
          const Index one = root(tile, near[k]);
          const Index other = root(next, far[k]);
          parent_[std::max(one, other)] = std::min(one, other);
        }
      }
    }
  }

  Index size() const { return first_.back(); }

  Index root(Index tile, Index region) {
    pace_();
    Index node = first_[tile] + region;
    while (parent_[node] != node) node = parent_[node] = parent_[parent_[node]];
    return node;
  }

  // Calls `body(tile, region, root)`.
  template <class Body>
  void for_each(const Body& body) {
    for (Index tile = 0; tile + 1 < std::ssize(first_); ++tile) {
      for (Index region = 0; region < first_[tile + 1] - first_[tile]; ++region)
        body(tile, region, root(tile, region));
    }
  }

 private:
  Pace pace_;
  std::vector<Index> first_;
  std::vector<Index> parent_;
};

// Turns the count of labels that start in each row of each tile into the count before it in raster order.
void accumulate_rows(const Grid& grid, std::vector<Verdict>& verdicts) {
  Index total = 0;
  for (Index layer = 0; layer < grid.count(0); ++layer) {
    for (Index z = 0; z < grid.box(grid.tile_at({layer, 0, 0})).length(0); ++z) {
      for (Index band = 0; band < grid.count(1); ++band) {
        const Index first = grid.tile_at({layer, band, 0});
        const Index start = z * shared_window(grid, first).length(1);
        for (Index row = start; row < start + grid.box(first).length(1); ++row) {
          for (Index tile = first; tile < first + grid.count(2); ++tile)
            total += std::exchange(verdicts[tile].used[row], static_cast<std::uint32_t>(total));
        }
      }
    }
  }
  if (total > UINT32_MAX) reject_image("mask has {} regions, and the limit is 2^32 - 1", total);
}

}  // namespace

std::vector<Verdict> number_regions(const Grid& grid, std::vector<Seams> seams, const Context& context) {
  Merged merged(grid, seams, context);
  std::vector<Index> first_pixel(merged.size(), grid.whole().size());
  merged.for_each([&](Index tile, Index region, Index root) {
    first_pixel[root] = std::min(first_pixel[root], seams[tile].values[region]);
  });

  // A region is counted by the tile that owns its first pixel, where it has a row and a place in that row.
  struct Leader {
    Index root, tile, row, place;
  };
  std::vector<Leader> leaders;
  std::vector<Verdict> verdicts(grid.size());
  const Extent image = extent_of(grid.whole());
  for (Index tile = 0; tile < grid.size(); ++tile) {
    Seams& own = seams[tile];
    const Box box = grid.box(tile);
    Index region = 0;
    Index before = 0;
    for (Index row = 0; row < std::ssize(own.starts); ++row) {
      const Index last = before + own.starts[row];
      Index dropped = 0;
      for (; region < std::ssize(own.numbers) && own.numbers[region] <= last; ++region) {
        const Index pixel = own.values[region];
        const Index root = merged.root(tile, region);
        const bool leads =
            pixel == first_pixel[root] &&
            box.contains({pixel / image.nx / image.ny, pixel / image.nx % image.ny, pixel % image.nx});
        if (leads) leaders.push_back({root, tile, row, own.numbers[region] - before - dropped});
        dropped += leads ? 0 : 1;
        own.values[region] = leads ? 1 : -1;
      }
      own.starts[row] -= dropped;
      before = last;
    }
    verdicts[tile] = {std::move(own.values), std::move(own.starts)};
  }
  accumulate_rows(grid, verdicts);

  std::vector<Index> labels = std::move(first_pixel);
  for (const Leader& leader : leaders)
    labels[leader.root] = verdicts[leader.tile].used[leader.row] + leader.place;
  merged.for_each(
      [&](Index tile, Index region, Index root) { verdicts[tile].values[region] *= labels[root]; });
  return verdicts;
}

std::vector<Verdict> weigh_regions(const Grid& grid, std::vector<Seams> seams, const Context& context) {
  Merged merged(grid, seams, context);
  std::vector<Index> weights(merged.size());
  merged.for_each([&](Index tile, Index region, Index root) {
    // Any weight beyond the image's size selects, so it may saturate.
    weights[root] = std::min(weights[root] + seams[tile].values[region], grid.whole().size() + 1);
  });
  std::vector<Verdict> verdicts(grid.size());
  merged.for_each([&](Index tile, Index, Index root) { verdicts[tile].values.push_back(weights[root]); });
  return verdicts;
}

}  // namespace voxtide::tiles
