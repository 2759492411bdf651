#include "ops/skeleton/thinning.hpp"

#include <cmath>
#include <numeric>
#include <queue>

#include "ops/skeleton/topology.hpp"

// Pixels take their turns by (squared depth, raster index). One that is blocked gets another as soon as a
// neighbour goes, before any pixel that has yet to have its first.
namespace voxtide {
namespace {

using topology::Cube;

constexpr auto kSimpleInPlane = [] {
  std::array<bool, 512> table{};
  for (Cube square = 0; square < 512; ++square)
    table[square] = topology::is_simple(square << 9, topology::kMiddlePlane);
  return table;
}();

template <bool kVolume>
class Thinning {
 public:
  Thinning(const Extent& extent, std::span<const Run> runs, const float* depths, std::uint8_t* states)
      : extent_(extent), runs_(runs), depths_(depths), states_(states) {}

  void run(Callback<> poll) {
    float deepest = 0;
    for_each_pixel([&](Index pixel) { deepest = std::max(deepest, depths_[pixel]); });
    std::vector<Index> ends(square(deepest) + 1);
    for_each_pixel([&](Index pixel) { ++ends[level(pixel)]; });
    std::partial_sum(ends.begin(), ends.end(), ends.begin());

    // A huge object is sorted a range of levels at a time, to bound the memory.
    const Index batch = std::max(extent_.size() / 8, kTaskPixels);
    for (Index first = 1, last = 0, done = 0; first < std::ssize(ends); first = last) {
      last = std::max<Index>(first + 1,
                             std::upper_bound(ends.begin() + first, ends.end(), done + batch) - ends.begin());
      const Index count = ends[last - 1] - done;
      Buffer<Index> turns(count);
      // A range of depths that holds these levels, and is quicker to test.
      const auto shallowest = static_cast<float>(std::sqrt(first) - 1);
      const auto too_deep = static_cast<float>(std::sqrt(last) + 1);
      for_each_pixel([&, depths = depths_](Index pixel) {
        if (depths[pixel] < shallowest || depths[pixel] > too_deep) return;
        // Each level fills up from the end of the one before.
        if (const Index own = level(pixel); own >= first && own < last) turns[ends[own - 1]++ - done] = pixel;
      });
      for (Index turn = 0; turn < count; ++turn) {
        if (turn % kTaskPixels == kTaskPixels - 1) poll();
        if (count > kTaskPixels / 2) prefetch(turns[std::min(turn + 12, count - 1)]);
        try_to_remove(turns[turn]);
        while (!unblocked_.empty()) {
          const Index pixel = unblocked_.top().second;
          unblocked_.pop();
          try_to_remove(pixel);
        }
      }
      done += count;
    }
    for_each_pixel([states = states_](Index pixel) { states[pixel] &= kObject; });
  }

 private:
  static constexpr int kFirstBit = kVolume ? 0 : 9;
  static constexpr int kEndBit = kVolume ? 27 : 18;

  // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is never negative, and lround is slow.
  static Index square(double depth) { return static_cast<Index>(depth * depth + 0.5); }
  Index level(Index pixel) const { return square(depths_[pixel]); }
  Index offset(int bit) const {
    return ((bit / 9 - 1) * extent_.ny + bit / 3 % 3 - 1) * extent_.nx + bit % 3 - 1;
  }

  template <class Body>
  void for_each_pixel(const Body& body) const {
    for (const Run& run : runs_) {
      const Index start = run.row * extent_.nx;
      for (Index pixel = start + run.begin, end = start + run.end; pixel < end; ++pixel) body(pixel);
    }
  }

  void prefetch(Index pixel) const {
    for (int bit = kFirstBit + 1; bit < kEndBit; bit += 3)
      __builtin_prefetch(states_ + std::clamp<Index>(pixel + offset(bit), 0, extent_.size()));
  }

  // The neighbours that lie within the image.
  Cube inside(Index pixel) const {
    const auto ends = [](Index place, Index length, Cube first, Cube last) {
      return (place == 0 ? first : 0) | (place == length - 1 ? last : 0);
    };
    const Index row = pixel / extent_.nx;
    return ~(ends(pixel % extent_.nx, extent_.nx, 0111'111'111, 0444'444'444) |
             ends(row % extent_.ny, extent_.ny, 0007'007'007, 0700'700'700) |
             ends(row / extent_.ny, extent_.nz, 0777, 0777'000'000));
  }

  // The objects among the `wanted` neighbours, and the union of their states.
  [[gnu::always_inline]] std::pair<Cube, Cube> gather(Index pixel, Cube wanted) const {
    Cube objects = 0;
    Cube any = 0;
#pragma GCC unroll 27
    for (int bit = kFirstBit; bit < kEndBit; ++bit) {
      const Cube state = (wanted >> bit & 1) != 0 ? states_[pixel + offset(bit)] : 0;
      objects |= (state & kObject) << bit;
      any |= state;
    }
    return {objects, any};
  }

  [[gnu::always_inline]] void try_to_remove(Index pixel) {
    const std::uint8_t state = states_[pixel];
    const auto [objects, any] = (state & kAtEdge) == 0 ? gather(pixel, ~topology::kCentre)
                                                       : gather(pixel, inside(pixel) & ~topology::kCentre);
    const bool simple =
        kVolume ? topology::is_simple(objects, topology::kWhole) : kSimpleInPlane[objects >> 9];
    states_[pixel] = simple ? 0 : state | kBlocked;
    if ((any & kBlocked) != 0 && simple) unblock(pixel, objects);
  }

  void unblock(Index pixel, Cube neighbours) {
    for (; neighbours != 0; neighbours &= neighbours - 1) {
      const Index other = pixel + offset(std::countr_zero(neighbours));
      if ((states_[other] & kBlocked) == 0) continue;
      states_[other] ^= kBlocked;
      unblocked_.emplace(level(other), other);
    }
  }

  using Turn = std::pair<Index, Index>;
  const Extent extent_;
  std::span<const Run> runs_;
  const float* __restrict depths_;
  std::uint8_t* __restrict states_;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> unblocked_;
};

}  // namespace

void thin(const Extent& extent, std::span<const Run> runs, const float* depths, std::uint8_t* states,
          Callback<> poll) {
  if (extent.nz > 1) return Thinning<true>(extent, runs, depths, states).run(poll);
  Thinning<false>(extent, runs, depths, states).run(poll);
}

}  // namespace voxtide
