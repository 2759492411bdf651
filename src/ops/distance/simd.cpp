#include <cmath>

#include "ops/distance/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/distance/simd.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxtide::HWY_NAMESPACE {
namespace {

using Count = std::uint32_t;

void count(const Word* bits, const Count* before, Index width, Count* out) {
  for_each_vector<Count>(width, [=](Index x, Index lanes) {
    const Vector<Count> next = hn::Add(load_first(before + x, lanes), splat<Count>(1));
    store_first(hn::IfThenElseZero(mask_of<Count>(bits[x >> 6] >> (x & 63)), next), out + x, lanes);
  });
}

void to_cost(const Cone& cone, const Count* a, const Count* b, Index width, float* out) {
  const Vector<float> weight = splat(cone.weight);
  const bool squared = cone.metric == Metric::euclidean;
  for_each_vector<Count>(width, [=](Index x, Index lanes) {
    const auto counts =
        hn::BitCast(Tag<std::int32_t>(), hn::Min(load_first(a + x, lanes), load_first(b + x, lanes)));
    const Vector<float> steps = hn::ConvertTo(Tag<float>(), counts);
    const Vector<float> cost = hn::Mul(squared ? hn::Mul(steps, steps) : steps, weight);
    store_first(hn::IfThenElse(hn::Lt(steps, splat(0.0F)), splat(kFar), cost), out + x, lanes);
  });
}

// Counts up to this come from shifted bits, so that only long runs are filled one by one.
constexpr int kNear = 4;

// The pixels from `begin` to `end` are at least kNear from a zero. An end of the row has none beyond it.
HWY_INLINE void fill_run(Index begin, Index end, Index width, Count* out) {
  const Vector<Count> lane = hn::Iota(Tag<Count>(), 0);
  const Vector<Count> open_left = splat(begin == 0 ? kNoZero : 0);
  const Vector<Count> open_right = splat(end == width ? kNoZero : 0);
  for_each_vector<Count>(end - begin, [=](Index x, Index lanes) {
    const Vector<Count> left = hn::Or(hn::Add(splat(static_cast<Count>(x + kNear)), lane), open_left);
    const Vector<Count> right =
        hn::Or(hn::Sub(splat(static_cast<Count>(end - begin - x + kNear - 1)), lane), open_right);
    store_first(hn::Min(hn::Min(left, right), splat(kNoZero)), out + begin + x, lanes);
  });
}

void count_along(const BitImage& mask, Index row, bool border, Count* out) {
  const Index width = mask.extent().nx;
  const Index last = mask.words() - 1;
  const Word* bits = mask.row(row);
  const Word outside = border ? 0 : ~Word{0};
  const auto word = [&](Index w) {
    return w < last ? bits[w] : w == last ? bits[w] | (outside & ~mask.last_word_mask()) : outside;
  };
  Index begin = -1;
  Word before = outside;
  for (Index w = 0; w <= last; before = word(w++)) {
    const Word own = word(w);
    const Word after = word(w + 1);
    std::array<Word, kNear> within{bits[w]};
    for (int k = 1; k < kNear; ++k)
      within[k] = within[k - 1] & (own << k | before >> (64 - k)) & (own >> k | after << (64 - k));
    for (Index i = 0; i < std::min<Index>(64, width - 64 * w) && within.back() != ~Word{0};
         i += kLanes<Count>) {
      Vector<Count> count = splat<Count>(0);
      for (int k = 0; k < kNear && bits[w] != 0; ++k)
        count = hn::IfThenElse(mask_of<Count>(within[k] >> i), splat<Count>(k + 1), count);
      store_first(count, out + 64 * w + i, width - 64 * w - i);
    }
    for (Word edges = within.back() ^ (within.back() << 1 | Word{begin >= 0}); edges != 0;
         edges &= edges - 1) {
      const Index x = 64 * w + std::countr_zero(edges);
      if (begin >= 0) fill_run(begin, x, width, out);
      begin = begin >= 0 ? -1 : x;
    }
  }
}

void pull(const Count* beside, Index width, bool wide, Count* out) {
  const auto lower = [=](Vector<Count> nearest, Index x, Index lanes) {
    store_first(hn::Min(hn::Add(nearest, splat<Count>(1)), load_first(out + x, lanes)), out + x, lanes);
  };
  if (!wide || width == 1)
    return for_each_vector<Count>(
        width, [=](Index x, Index lanes) { lower(load_first(beside + x, lanes), x, lanes); });
  const auto at = [=](Index x) {
    const Index lanes = std::clamp<Index>(width - x, 0, kLanes<Count>);
    return lanes == kLanes<Count> ? load(beside + x)
                                  : hn::IfThenElse(hn::FirstN(Tag<Count>(), lanes),
                                                   load_first(beside + x, lanes), splat(kNoZero));
  };
  Vector<Count> before = splat(kNoZero);
  Vector<Count> own = at(0);
  for_each_vector<Count>(width, [&](Index x, Index lanes) {
    const Vector<Count> after = at(x + lanes);
    lower(hn::Min(own, hn::Min(slide<kLanes<Count> - 1, Count>(before, own), slide<1, Count>(own, after))), x,
          lanes);
    before = own;
    own = after;
  });
}

void finish(Metric metric, float unit, const float* costs, Index width, float* out) {
  for_each_vector<float>(width, [=](Index x, Index lanes) {
    const Vector<float> cost = load_first(costs + x, lanes);
    store_first(hn::Mul(metric == Metric::euclidean ? hn::Sqrt(cost) : cost, splat(unit)), out + x, lanes);
  });
}

void finish_exact(Metric metric, float unit, const double* HWY_RESTRICT costs, Index width,
                  float* HWY_RESTRICT out) {
  for (Index x = 0; x < width; ++x)
    out[x] =
        static_cast<float>(metric == Metric::euclidean ? std::sqrt(rounded_cost(costs[x])) : costs[x]) * unit;
}

}  // namespace

const DistanceKernels& distance_kernels() {
  static constexpr DistanceKernels kKernels{count, to_cost, count_along, pull, finish, finish_exact};
  return kKernels;
}

}  // namespace voxtide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxtide {
VOXTIDE_EXPORT_KERNELS(distance_kernels)
}
#endif
