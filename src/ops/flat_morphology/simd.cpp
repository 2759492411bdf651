#include <span>

#include "core/pixel_type.hpp"
#include "cpu/values.hpp"
#include "ops/flat_morphology/small.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/flat_morphology/simd.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxtide::HWY_NAMESPACE {
namespace {

template <bool kBright, class V>
HWY_INLINE V stronger(V a, V b) {
  return kBright ? hn::Max(a, b) : hn::Min(a, b);
}

// Entry d is the strongest of the rows that reach d or more. Make one with braces: GCC cannot inline NEON's
// vectors into an implicit constructor.
template <class T, Index kReach>
using Columns = std::array<Vector<T>, kReach + 1>;

template <class T, bool kBright, Index kReach, Index kShift = kReach>
HWY_INLINE Vector<T> across(const Columns<T, kReach>& before, const Columns<T, kReach>& own,
                            const Columns<T, kReach>& after) {
  if constexpr (kShift == 0 || kShift > kLanes<T>) {
    return own[0];
  } else {
    const Vector<T> sides = stronger<kBright>(slide<kLanes<T> - kShift, T>(before[kShift], own[kShift]),
                                              slide<kShift, T>(own[kShift], after[kShift]));
    return stronger<kBright>(sides, across<T, kBright, kReach, kShift - 1>(before, own, after));
  }
}

template <class T, bool kBright, Index kReach>
void filter_some(const RowsByReach& rows, const T* in, Index width, Index count, T* out) {
  T weakest_value{};
  fill_weakest(pixel_type_of<T>(), kBright ? Polarity::bright : Polarity::dark, &weakest_value, 1);
  const Vector<T> weakest = splat(weakest_value);
  std::array<std::span<const Index>, kReach + 1> offsets;
  Columns<T, kReach> outside{};
  for (Index d = 0; d <= kReach; ++d) {
    offsets[d] = rows[d];
    outside[d] = weakest;
  }

  for (const T* end = in + count * width; in != end; in += width, out += width) {
    const auto columns_at = [&](Index x, Index lanes) __attribute__((always_inline)) {
      Columns<T, kReach> columns{};
      Vector<T> best = weakest;
      HWY_UNROLL(4)
      for (Index d = kReach; d >= 0; --d) {
        HWY_UNROLL(1)
        for (const Index offset : offsets[d])
          best = stronger<kBright>(best, load_first(in + x + offset, lanes));
        columns[d] = lanes == kLanes<T> ? best : hn::IfThenElse(hn::FirstN(Tag<T>(), lanes), best, weakest);
      }
      return columns;
    };
    Columns<T, kReach> before = outside;
    Columns<T, kReach> own = columns_at(0, std::min(width, kLanes<T>));
    const auto advance = [&](const Columns<T, kReach>& after, Index x, Index lanes)
        __attribute__((always_inline)) {
      store_first(across<T, kBright, kReach>(before, own, after), out + x, lanes);
      before = own;
      own = after;
    };
    Index x = 0;
    for (; x + 2 * kLanes<T> <= width; x += kLanes<T>)
      advance(columns_at(x + kLanes<T>, kLanes<T>), x, kLanes<T>);
    for (; x < width; x += kLanes<T>) {
      const Index left = width - x - kLanes<T>;
      advance(left > 0 ? columns_at(x + kLanes<T>, left) : outside, x, width - x);
    }
  }
}

void filter_rows(PixelType type, Polarity polarity, const RowsByReach& rows, Index reach, const void* in,
                 Index width, Index count, void* out) {
  visit_grey(type, [&]<class T>(T) {
    constexpr std::array kVariants{
        std::array{filter_some<T, true, 1>, filter_some<T, true, 2>, filter_some<T, true, 3>},
        std::array{filter_some<T, false, 1>, filter_some<T, false, 2>, filter_some<T, false, 3>}};
    kVariants[polarity == Polarity::bright ? 0 : 1][reach - 1](rows, static_cast<const T*>(in), width, count,
                                                               static_cast<T*>(out));
  });
}

}  // namespace

const SmallFilterKernels& small_filter_kernels() {
  static constexpr SmallFilterKernels kKernels{kLanes<std::uint8_t>, filter_rows};
  return kKernels;
}

}  // namespace voxtide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxtide {
VOXTIDE_EXPORT_KERNELS(small_filter_kernels)
}
#endif
