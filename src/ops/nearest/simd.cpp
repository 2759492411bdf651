#include <tuple>

#include "cpu/envelope.hpp"
#include "ops/nearest/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/nearest/simd.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxtide::HWY_NAMESPACE {
namespace {

using Whole = std::int32_t;
constexpr Index kCount = kLanes<float>;
constexpr Index kParts = kStrip / kCount;

bool search_strip(const float* costs, Index length, Index width, Index reach, float weight, float limit,
                  Whole* winners) {
  // Beyond this, halving is quicker. The allowance comes row by row, so that a hopeless search ends early.
  constexpr Index kStepsPerRow = 28;
  Index budget = kStepsPerRow * (length / 8 + 16);
  for (Index row = 0; row < length; ++row, costs += kStrip, winners += kStrip) {
    budget += kStepsPerRow;
    Vector<float> best[kParts];
    Vector<float> offset[kParts];
    for (Index part = 0; part < kParts; ++part) {
      const auto counted = hn::FirstN(Tag<float>(), std::clamp<Index>(width - part * kCount, 0, kCount));
      best[part] = hn::IfThenElse(counted, load(costs + part * kCount), splat(-1.0F));
      offset[part] = splat(0.0F);
    }
    const auto cost = [&](Index k) { return weight * static_cast<float>(k * k); };
    for (Index k = 1; cost(k) <= limit && k < length;) {
      Vector<float> worst = best[0];
      for (Index part = 1; part < kParts; ++part) worst = hn::Max(worst, best[part]);
      if (hn::AllTrue(Tag<float>(), hn::Lt(worst, splat(cost(k))))) break;
      if (k > reach || (budget -= 4) < 0) return false;
      for (const Index end = k + 4; k < end; ++k) {
        for (Index part = 0; part < kParts; ++part) {
          // An earlier row wins a tie, and a later one does not.
          const Vector<float> earlier = hn::Add(load(costs - k * kStrip + part * kCount), splat(cost(k)));
          const Vector<float> later = hn::Add(load(costs + k * kStrip + part * kCount), splat(cost(k)));
          const Vector<float> first = hn::Min(best[part], earlier);
          offset[part] =
              hn::IfThenElse(hn::Le(earlier, best[part]), splat(static_cast<float>(-k)), offset[part]);
          offset[part] = hn::IfThenElse(hn::Lt(later, first), splat(static_cast<float>(k)), offset[part]);
          best[part] = hn::Min(first, later);
        }
      }
    }
    for (Index part = 0; part < kParts; ++part) {
      const Vector<Whole> winner =
          hn::Add(hn::ConvertTo(Tag<Whole>(), offset[part]), splat(static_cast<Whole>(row)));
      const auto within = hn::RebindMask(Tag<Whole>(), hn::Le(best[part], splat(limit)));
      store(hn::IfThenElse(within, winner, splat<Whole>(-1)), winners + part * kCount);
    }
  }
  return true;
}

// The first and last row that wins in any lane.
struct Winners {
  Index first;
  Index last;
};

class Bisection {
 public:
  Bisection(const float* costs, Index lanes, float weight, float limit, float exact, Index budget,
            Whole* winners)
      : costs_(costs),
        lanes_(lanes),
        weight_(weight),
        limit_(limit),
        exact_(exact),
        budget_(budget),
        winners_(winners) {}

  bool solve(Index begin, Index end, Winners among) {
    constexpr Index kAtOnce = 4;
    if (end - begin <= kAtOnce) return begin == end || solve_rows<kAtOnce>(begin, end, among, nullptr);
    const Index middle = begin + round_up((end - begin) / 2, kAtOnce);
    Winners found{};
    return solve_rows<1>(middle, middle + 1, among, &found) &&
           solve(begin, middle, {among.first, found.last}) && solve(middle, end, {found.first, among.last});
  }

 private:
  // Several rows at once keep the processor busy, since each is one long chain of minima.
  template <Index kRows>
  HWY_INLINE bool solve_rows(Index begin, Index end, Winners among, Winners* found) {
    if ((budget_ -= kRows * (among.last - among.first + 1)) < 0) return false;
    Vector<float> best[kRows];
    Vector<float> winner[kRows];
    for (Index k = 0; k < kRows; ++k) std::tie(best[k], winner[k]) = std::pair(splat(kFar), splat(-1.0F));
    Vector<float> place = splat(static_cast<float>(among.first));
    for (Index other = among.first; other <= among.last; ++other, place = hn::Add(place, splat(1.0F))) {
      const Vector<float> there = load(costs_ + other * kStrip);
      for (Index k = 0; k < kRows; ++k) {
        const Vector<float> offset = hn::Sub(place, splat(static_cast<float>(begin + k)));
        const Vector<float> cost = hn::MulAdd(hn::Mul(offset, splat(weight_)), offset, there);
        winner[k] = hn::IfThenElse(hn::Lt(cost, best[k]), place, winner[k]);
        best[k] = hn::Min(cost, best[k]);
      }
    }
    for (Index k = 0; k < std::min(kRows, end - begin); ++k) {
      const auto has_one = hn::And(hn::FirstN(Tag<float>(), lanes_), hn::Lt(best[k], splat(kFar)));
      if (!hn::AllFalse(Tag<float>(), hn::And(has_one, hn::Ge(best[k], splat(exact_))))) return false;
      const Vector<float> within = hn::IfThenElse(hn::Le(best[k], splat(limit_)), winner[k], splat(-1.0F));
      store(hn::ConvertTo(Tag<Whole>(), within), winners_ + (begin + k) * kStrip);
      if (found == nullptr) continue;
      const auto lowest = hn::MinOfLanes(
          Tag<float>(), hn::IfThenElse(has_one, winner[k], splat(static_cast<float>(among.last))));
      const auto highest = hn::MaxOfLanes(
          Tag<float>(), hn::IfThenElse(has_one, winner[k], splat(static_cast<float>(among.first))));
      *found = {static_cast<Index>(hn::GetLane(lowest)), static_cast<Index>(hn::GetLane(highest))};
    }
    return true;
  }

  const float* costs_;
  Index lanes_;
  float weight_;
  float limit_;
  float exact_;
  Index budget_;
  Whole* winners_;
};

bool bisect_strip(const float* costs, Index length, Index width, float weight, float limit, float exact,
                  Whole* winners) {
  // The scalar envelope takes as long as this many steps for each pixel.
  constexpr Index kStepsPerPixel = 16;
  if (length >= static_cast<Index>(kExactInFloats)) return false;
  for (Index x = 0; x < width; x += kCount) {
    Bisection halves(costs + x, std::min(kCount, width - x), weight, limit, exact,
                     kStepsPerPixel * kCount * length, winners + x);
    if (!halves.solve(0, length, {0, length - 1})) return false;
  }
  return true;
}

// The number of the one bit that is set, read from a float's exponent.
HWY_INLINE Vector<Whole> bit_number(Vector<std::uint32_t> bit) {
  const Vector<float> power = hn::Abs(hn::ConvertTo(Tag<float>(), hn::BitCast(Tag<Whole>(), bit)));
  return hn::Sub(hn::ShiftRight<23>(hn::BitCast(Tag<Whole>(), power)), splat<Whole>(127));
}

void nearest_in_row(std::uint32_t bits, Whole left, Whole before, Whole after, float weight, Whole* places,
                    float* costs) {
  using Bits = std::uint32_t;
  const Vector<Whole> none = splat<Whole>(-1);
  for (Index i = 0; i < kStrip; i += kCount) {
    const Vector<Bits> lane = hn::Iota(Tag<Bits>(), static_cast<Bits>(i));
    const Vector<Bits> up_to = hn::Sub(hn::Shl(splat<Bits>(2), lane), splat<Bits>(1));
    const Vector<Bits> ahead = hn::AndNot(up_to, splat(bits));
    Vector<Bits> behind = hn::And(up_to, splat(bits));
    for (const int shift : {1, 2, 4, 8, 16}) behind = hn::Or(behind, hn::ShiftRightSame(behind, shift));
    const auto place = [&](Vector<Bits> bit, Whole otherwise) {
      const auto absent = hn::RebindMask(Tag<Whole>(), hn::Eq(bit, splat<Bits>(0)));
      return hn::IfThenElse(absent, splat(otherwise), hn::Add(bit_number(bit), splat(left)));
    };
    const Vector<Whole> earlier = place(hn::Xor(behind, hn::ShiftRight<1>(behind)), before);
    const Vector<Whole> later = place(hn::And(ahead, hn::Sub(splat<Bits>(0), ahead)), after);
    const Vector<Whole> x = hn::Add(hn::BitCast(Tag<Whole>(), lane), splat(left));
    const auto later_wins =
        hn::Or(hn::Eq(earlier, none),
               hn::AndNot(hn::Eq(later, none), hn::Lt(hn::Sub(later, x), hn::Sub(x, earlier))));
    const Vector<Whole> nearest = hn::IfThenElse(later_wins, later, earlier);
    const Vector<float> dx = hn::ConvertTo(Tag<float>(), hn::Sub(nearest, x));
    store(nearest, places + i);
    store(hn::IfThenElse(hn::RebindMask(Tag<float>(), hn::Eq(nearest, none)), splat(kFar),
                         hn::Mul(hn::Mul(dx, dx), splat(weight))),
          costs + i);
  }
}

}  // namespace

const NearestKernels& nearest_kernels() {
  static constexpr NearestKernels kKernels{search_strip, bisect_strip, nearest_in_row};
  return kKernels;
}

}  // namespace voxtide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxtide {
VOXTIDE_EXPORT_KERNELS(nearest_kernels)
}
#endif
