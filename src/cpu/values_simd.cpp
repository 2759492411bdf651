#include <cmath>
#include <limits>

#include "core/pixel_type.hpp"
#include "cpu/values.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/values_simd.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxtide::HWY_NAMESPACE {
namespace {

template <class T>
ValueRange range_of(const T* pixels, Index count) {
  Vector<T> low = splat(pixels[0]);
  Vector<T> high = low;
  auto nan = hn::FirstN(Tag<T>(), 0);
  for (Index i = 0; i < count; i += kLanes<T>) {
    Vector<T> values = load_first(pixels + i, count - i);
    if (count - i < kLanes<T>) values = hn::IfThenElse(hn::FirstN(Tag<T>(), count - i), values, low);
    low = hn::Min(values, low);
    high = hn::Max(values, high);
    if constexpr (std::is_floating_point_v<T>) nan = hn::Or(nan, hn::IsNaN(values));
  }
  T lows[kLanes<T>];
  store(low, lows);
  return {static_cast<double>(*std::min_element(lows, lows + kLanes<T>)),
          static_cast<double>(greatest_lane<T>(high)), !hn::AllFalse(Tag<T>(), nan)};
}

ValueRange range(PixelType type, const void* pixels, Index count) {
  const ValueRange found =
      visit_grey(type, [&]<class T>(T) { return range_of(static_cast<const T*>(pixels), count); });
  if (type == PixelType::boolean) return {std::min(found.low, 1.0), std::min(found.high, 1.0)};
  return found;
}

template <class T>
void widen_to_float(const T* pixels, Index count, float offset, float* out) {
  for_each_vector<float>(count, [=](Index i, Index lanes) {
    const auto whole =
        hn::PromoteTo(Tag<std::int32_t>(), load_first(hn::Rebind<T, Tag<float>>(), pixels + i, lanes));
    store_first(hn::Sub(hn::ConvertTo(Tag<float>(), whole), splat(offset)), out + i, lanes);
  });
}

template <class T>
void narrow_from_float(const float* values, Index count, float high, T* out) {
  const hn::Rebind<T, Tag<float>> narrow;
  for_each_vector<float>(count, [=](Index i, Index lanes) {
    Vector<float> raised = hn::Add(load_first(values + i, lanes), splat(0.5F));
    if constexpr (std::is_signed_v<T>) raised = hn::Floor(raised);
    const auto whole = hn::DemoteTo(narrow, hn::ConvertTo(Tag<std::int32_t>(), hn::Min(raised, splat(high))));
    store_first(whole, narrow, out + i, lanes);
  });
}

// The other conversions are plain loops, which the compiler vectorises for each target.
template <class Real>
void to_real(PixelType type, const void* pixels, Index count, double offset, Real* HWY_RESTRICT out) {
  visit_grey(type, [=]<class T>(T) {
    const T* HWY_RESTRICT in = static_cast<const T*>(pixels);
    using Exact = std::conditional_t<sizeof(T) < 4 || std::is_same_v<T, float>, Real, double>;
    const auto base = static_cast<Exact>(offset);
    if (sizeof(T) == 1 && type == PixelType::boolean) {
      for (Index i = 0; i < count; ++i) out[i] = static_cast<Real>(static_cast<Exact>(in[i] != 0) - base);
    } else if constexpr (sizeof(T) < 4 && std::is_same_v<Real, float>) {
      widen_to_float(in, count, base, out);
    } else {
      for (Index i = 0; i < count; ++i) out[i] = static_cast<Real>(static_cast<Exact>(in[i]) - base);
    }
  });
}

template <class Real>
void from_real(const Real* HWY_RESTRICT values, Index count, PixelType type, void* pixels) {
  visit_grey(type, [=]<class T>(T) {
    T* HWY_RESTRICT out = static_cast<T*>(pixels);
    if constexpr (std::is_floating_point_v<T>) {
      for (Index i = 0; i < count; ++i) out[i] = static_cast<T>(values[i]);
    } else if constexpr (sizeof(T) < 4 && std::is_same_v<Real, float>) {
      narrow_from_float(values, count, type == PixelType::boolean ? 1 : std::numeric_limits<T>::max(), out);
    } else {
      using Whole = std::conditional_t<sizeof(T) < 4, std::int32_t, T>;
      const double low = std::numeric_limits<T>::lowest();
      const double high = type == PixelType::boolean ? 1 : std::numeric_limits<T>::max();
      for (Index i = 0; i < count; ++i) {
        double value = static_cast<double>(values[i]) + 0.5;
        if constexpr (std::is_signed_v<T>) value = std::floor(value);
        value = value > low ? value : low;
        out[i] = static_cast<T>(static_cast<Whole>(value < high ? value : high));
      }
    }
  });
}

template <class T, Polarity kPolarity, int kSources>
void strongest_of_some(const void* const* sources, Index count, void* target) {
  T* out = static_cast<T*>(target);
  const T* from[kSources];
  for (int k = 0; k < kSources; ++k) from[k] = static_cast<const T*>(sources[k]);
  for_each_vector<T>(count, [&](Index i, Index lanes) {
    Vector<T> best = load_first(from[0] + i, lanes);
    for (int k = 1; k < kSources; ++k) {
      const Vector<T> next = load_first(from[k] + i, lanes);
      best = kPolarity == Polarity::bright ? hn::Max(best, next) : hn::Min(best, next);
    }
    store_first(best, out + i, lanes);
  });
}

Strongest strongest_of(PixelType type, Polarity polarity, Index sources) {
  return visit_grey(type, [&]<class T>(T) {
    constexpr Polarity kBright = Polarity::bright;
    constexpr Polarity kDark = Polarity::dark;
    static constexpr Strongest kVariants[2][3] = {
        {strongest_of_some<T, kBright, 2>, strongest_of_some<T, kBright, 3>,
         strongest_of_some<T, kBright, 4>},
        {strongest_of_some<T, kDark, 2>, strongest_of_some<T, kDark, 3>, strongest_of_some<T, kDark, 4>}};
    return kVariants[polarity == kBright ? 0 : 1][sources - 2];
  });
}

}  // namespace

const ValueKernels& value_kernels() {
  static constexpr ValueKernels kKernels{
      range, to_real<float>, to_real<double>, from_real<float>, from_real<double>, strongest_of};
  return kKernels;
}

}  // namespace voxtide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxtide {
VOXTIDE_EXPORT_KERNELS(value_kernels)
}
#endif
