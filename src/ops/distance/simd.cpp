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

void count_along(const BitImage& mask, Index row, bool border, Count* out) {
  const Index width = mask.extent().nx;
  for_each_vector<Count>(width, [=](Index x, Index lanes) { store_first(splat<Count>(0), out + x, lanes); });
  mask.for_each_run(row, [=](Index begin, Index end) {
    const Vector<Count> lane = hn::Iota(Tag<Count>(), 0);
    // An end without a zero beyond it sets the top bit, which the cap then turns into kNoZero.
    const Vector<Count> open_left = splat(begin == 0 && !border ? kNoZero : 0);
    const Vector<Count> open_right = splat(end == width && !border ? kNoZero : 0);
    for_each_vector<Count>(end - begin, [=](Index x, Index lanes) {
      const Vector<Count> left = hn::Or(hn::Add(splat(static_cast<Count>(x + 1)), lane), open_left);
      const Vector<Count> right =
          hn::Or(hn::Sub(splat(static_cast<Count>(end - begin - x)), lane), open_right);
      store_first(hn::Min(hn::Min(left, right), splat(kNoZero)), out + begin + x, lanes);
    });
  });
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
