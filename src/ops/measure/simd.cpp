#include "ops/measure/simd.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "core/pixel_type.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/measure/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxtide::measuring::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::CappedTag<double, kDoubleLanes>;

// Bit i says whether labels[i] differs from labels[i - 1], for 64 pixels.
HWY_INLINE std::uint64_t changes_in_word(const std::uint32_t* labels) {
  const hn::CappedTag<std::uint32_t, 64> d;
  std::uint64_t changes = 0;
  HWY_UNROLL(16)
  for (std::size_t i = 0; i < 64; i += hn::Lanes(d)) {
    std::uint64_t bits = 0;
    hn::StoreMaskBits(d, hn::Ne(hn::LoadU(d, labels + i), hn::LoadU(d, labels + i - 1)),
                      reinterpret_cast<std::uint8_t*>(&bits));
    changes |= bits << i;
  }
  return changes;
}

// Writes a few positions whatever their number, since a loop over so few would often be mispredicted.
HWY_INLINE Index write_positions(std::uint64_t bits, Index origin, std::int32_t* out) {
  const auto count = static_cast<Index>(hwy::PopCount(bits));
  do {
    for (Index i = 0; i < kStartsPadding; ++i, bits &= bits - 1) {
      *out++ = static_cast<std::int32_t>(origin + std::countr_zero(bits));
    }
  } while (bits != 0);
  return count;
}

Index find_run_starts(const std::uint32_t* labels, Index width, std::int32_t* starts) {
  starts[0] = 0;
  Index count = 1;
  Index x = 1;
  for (; x + 64 <= width; x += 64) count += write_positions(changes_in_word(labels + x), x, starts + count);
  if (x > 1 && x < width) {
    count += write_positions(changes_in_word(labels + width - 64) >> (x + 64 - width), x, starts + count);
    x = width;
  }
  for (; x < width; ++x) {
    starts[count] = static_cast<std::int32_t>(x);
    count += labels[x] != labels[x - 1];
  }
  starts[count] = static_cast<std::int32_t>(width);
  return count;
}

// Calls `body(values, count)` for groups of up to kGroup pixels of each run. A whole group can be read.
template <class T, Index kGroup, class Body>
HWY_INLINE void for_each_group(const Dense& image, std::span<const Row> rows, const Body& body) {
  const Extent extent = image.extent();
  const T* const pixels = image.data<T>();
  const Index last_whole = extent.size() - kGroup;
  T padded[kGroup] = {};
  for (const Row& row : rows) {
    const Index origin = (row.z * extent.ny + row.y) * extent.nx;
    for (const Run& run : row.runs) {
      for (Index i = origin + run.begin, end = origin + run.end; i < end; i += kGroup) {
        const Index count = std::min(kGroup, end - i);
        const T* values = pixels + i;
        if (HWY_UNLIKELY(i > last_whole)) values = std::copy_n(values, count, padded) - count;
        body(values, count);
      }
    }
  }
}

// 8-bit and 16-bit pixels, in 32-bit lanes. Values above `cap` count as `cap`, which serves booleans.
template <class T>
IntensitySums sum_narrow(const Dense& image, std::span<const Row> rows, std::int32_t cap) {
  constexpr hn::CappedTag<std::int32_t, 16> d;
  constexpr hn::RebindToUnsigned<decltype(d)> du;
  constexpr Index kGroupsPerFlush = 1 << 10;  // so that 16 lanes of 16-bit terms add up within 31 bits
  IntensitySums sums;
  auto least = hn::Set(d, cap);
  auto most = hn::Set(d, std::numeric_limits<T>::min());
  auto total = hn::Zero(d);
  auto squares_low = hn::Zero(du);
  auto squares_high = hn::Zero(du);
  Index pixels = 0;
  Index groups = 0;
  const auto flush = [&]() HWY_ATTR {
    sums.exact_sum += hn::GetLane(hn::SumOfLanes(d, total));
    sums.exact_squares += (Index{hn::GetLane(hn::SumOfLanes(du, squares_high))} << 16) +
                          hn::GetLane(hn::SumOfLanes(du, squares_low));
    total = hn::Zero(d);
    squares_low = squares_high = hn::Zero(du);
  };
  for_each_group<T, hn::MaxLanes(d)>(image, rows, [&](const T* values, Index count) HWY_ATTR {
    const auto inside = hn::FirstN(d, count);
    const auto loaded =
        hn::Min(hn::PromoteTo(d, hn::LoadU(hn::Rebind<T, decltype(d)>(), values)), hn::Set(d, cap));
    least = hn::IfThenElse(inside, hn::Min(least, loaded), least);
    most = hn::IfThenElse(inside, hn::Max(most, loaded), most);
    const auto value = hn::IfThenElseZero(inside, loaded);
    const auto square = hn::Mul(hn::BitCast(du, value), hn::BitCast(du, value));
    total = hn::Add(total, value);
    squares_low = hn::Add(squares_low, hn::And(square, hn::Set(du, 0xFFFF)));
    squares_high = hn::Add(squares_high, hn::ShiftRight<16>(square));
    pixels += count;
    if (HWY_UNLIKELY(++groups % kGroupsPerFlush == 0)) flush();
  });
  flush();
  sums.pixels = pixels;
  sums.min = hn::GetLane(hn::MinOfLanes(d, least));
  sums.max = hn::GetLane(hn::MaxOfLanes(d, most));
  return sums;
}

// 32-bit pixels, whose squares add up past what any lane holds.
template <class T>
IntensitySums sum_wide(const Dense& image, std::span<const Row> rows) {
  IntensitySums sums;
  T least = std::numeric_limits<T>::max();
  T most = std::numeric_limits<T>::min();
  for (const Row& row : rows) {
    const auto* values = static_cast<const T*>(image.row(row.z * image.extent().ny + row.y));
    for (const Run& run : row.runs) {
      Index total = 0;
      std::uint64_t squares_low = 0;
      std::uint64_t squares_high = 0;
      for (Index x = run.begin; x < run.end; ++x) {
        const std::uint64_t square =
            static_cast<std::uint64_t>(values[x]) * static_cast<std::uint64_t>(values[x]);
        least = std::min(least, values[x]);
        most = std::max(most, values[x]);
        total += values[x];
        squares_low += square & 0xFFFFFFFF;
        squares_high += square >> 32;
      }
      sums.pixels += run.end - run.begin;
      sums.exact_sum += total;
      sums.exact_squares += (Wide{squares_high} << 32) + squares_low;
    }
  }
  sums.min = least;
  sums.max = most;
  return sums;
}

HWY_INLINE auto load_doubles(const double* values) { return hn::LoadU(Doubles(), values); }
HWY_INLINE auto load_doubles(const float* values) {
  return hn::PromoteTo(Doubles(), hn::LoadU(hn::Rebind<float, Doubles>(), values));
}

// Adds up `term(values, inside)`. Pixel i of a run goes to partial sum i % kDoubleLanes on every target.
template <class T, class Term>
HWY_INLINE double sum_in_fixed_order(const Dense& image, std::span<const Row> rows, const Term& term) {
  const Doubles d;
  HWY_ALIGN_MAX double partial[kDoubleLanes] = {};
  for_each_group<T, kDoubleLanes>(image, rows, [&](const T* values, Index count) HWY_ATTR {
    for (Index i = 0; i < kDoubleLanes; i += hn::Lanes(d)) {
      const auto inside = hn::FirstN(d, std::max<Index>(count - i, 0));
      const auto terms = hn::IfThenElseZero(inside, term(load_doubles(values + i), inside));
      hn::Store(hn::Add(hn::Load(d, partial + i), terms), d, partial + i);
    }
  });
  return std::accumulate(partial, partial + kDoubleLanes, 0.0);
}

// Two passes, so that an offset in the values does not cancel the variance.
template <class T>
IntensitySums sum_floats(const Dense& image, std::span<const Row> rows) {
  const Doubles d;
  IntensitySums sums;
  for (const Row& row : rows) {
    for (const Run& run : row.runs) sums.pixels += run.end - run.begin;
  }
  auto least = hn::Set(d, sums.min);
  auto most = hn::Set(d, sums.max);
  sums.float_sum = sum_in_fixed_order<T>(image, rows, [&](auto values, auto inside) HWY_ATTR {
    least = hn::IfThenElse(inside, hn::Min(least, values), least);
    most = hn::IfThenElse(inside, hn::Max(most, values), most);
    return values;
  });
  // Adding 0 removes the sign of -0, on which the targets' minima disagree.
  sums.min = hn::GetLane(hn::MinOfLanes(d, least)) + 0.0;
  sums.max = hn::GetLane(hn::MaxOfLanes(d, most)) + 0.0;
  const auto mean = hn::Set(d, sums.float_sum / static_cast<double>(sums.pixels));
  sums.float_deviations = sum_in_fixed_order<T>(image, rows, [&](auto values, auto) HWY_ATTR {
    return hn::Mul(hn::Sub(values, mean), hn::Sub(values, mean));
  });
  return sums;
}

IntensitySums sum_intensity(const Dense& image, std::span<const Row> rows) {
  return visit_grey(image.type(), [&]<class T>(T) HWY_ATTR {
    if constexpr (std::is_floating_point_v<T>) {
      return sum_floats<T>(image, rows);
    } else if constexpr (sizeof(T) == 4) {
      return sum_wide<T>(image, rows);
    } else {
      return sum_narrow<T>(image, rows,
                           image.type() == PixelType::boolean ? 1 : std::numeric_limits<T>::max());
    }
  });
}

double widest_pair(std::span<const PerAxis> from, std::span<const Centres> to, const PerAxis& spacing) {
  const Doubles d;
  auto widest = hn::Zero(d);
  for (const PerAxis& centre : from) {
    for (const Centres& others : to) {
      for (Index i = 0; i < kDoubleLanes; i += hn::Lanes(d)) {
        auto between_centres = hn::Zero(d);
        auto best_gain = hn::Zero(d);
        // The farthest midpoints face away from each other, which makes one axis a pixel longer.
        const auto add_axis = [&](int axis, const double* positions) HWY_ATTR {
          const auto gap = hn::Abs(hn::Sub(hn::LoadU(d, positions + i), hn::Set(d, centre[axis])));
          const auto pixel = hn::Set(d, spacing[axis]);
          between_centres = hn::Add(between_centres, hn::Mul(gap, gap));
          best_gain = hn::Max(best_gain, hn::Mul(pixel, hn::Add(hn::Add(gap, gap), pixel)));
        };
        if (spacing[0] != 0) add_axis(0, others.z.data());
        add_axis(1, others.y.data());
        add_axis(2, others.x.data());
        widest = hn::Max(widest, hn::Add(between_centres, best_gain));
      }
    }
  }
  return hn::GetLane(hn::MaxOfLanes(d, widest));
}

}  // namespace voxtide::measuring::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxtide::measuring {

HWY_EXPORT(find_run_starts);
HWY_EXPORT(sum_intensity);
HWY_EXPORT(widest_pair);

Index find_run_starts(const std::uint32_t* labels, Index width, std::int32_t* starts) {
  return HWY_DYNAMIC_DISPATCH(find_run_starts)(labels, width, starts);
}

IntensitySums sum_intensity(const Dense& image, std::span<const Row> rows) {
  return HWY_DYNAMIC_DISPATCH(sum_intensity)(image, rows);
}

double widest_pair(std::span<const PerAxis> from, std::span<const Centres> to, const PerAxis& spacing) {
  return HWY_DYNAMIC_DISPATCH(widest_pair)(from, to, spacing);
}

}  // namespace voxtide::measuring
#endif
