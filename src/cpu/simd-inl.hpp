// Vector helpers for the per-target files, and stand-ins for what Highway 1.0.3 lacks.
// Like Highway's own headers, this one is read once for each target.
#if defined(VOXTIDE_CPU_SIMD_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef VOXTIDE_CPU_SIMD_INL_HPP
#undef VOXTIDE_CPU_SIMD_INL_HPP
#else
#define VOXTIDE_CPU_SIMD_INL_HPP
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstring>

#include "voxtide/image.hpp"

/// Defines `name()`, which returns the table that the best target's `name()` returns.
#define VOXTIDE_EXPORT_KERNELS(name) \
  HWY_EXPORT(name);                  \
  decltype(name()) name() { return HWY_DYNAMIC_DISPATCH(name)(); }

HWY_BEFORE_NAMESPACE();
namespace voxtide::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
constexpr Index kLanes = static_cast<Index>(hn::MaxLanes(Tag<T>()));

template <class T>
HWY_INLINE Vector<T> splat(T value) {
  return hn::Set(Tag<T>(), value);
}

template <class T>
HWY_INLINE Vector<T> load(const T* source) {
  return hn::LoadU(Tag<T>(), source);
}

template <class T>
HWY_INLINE void store(Vector<T> values, T* target) {
  hn::StoreU(values, Tag<T>(), target);
}

/// The first `count` lanes, and zeros in the others. Reads nothing else; any count will do.
template <class D>
HWY_INLINE hn::Vec<D> load_first(D d, const hn::TFromD<D>* source, Index count) {
  if (HWY_LIKELY(count >= static_cast<Index>(hn::Lanes(d)))) return hn::LoadU(d, source);
  if (count <= 0) return hn::Zero(d);
#if HWY_TARGET <= HWY_AVX3
  return hn::MaskedLoad(hn::FirstN(d, count), d, source);
#else
  hn::TFromD<D> lanes[hn::MaxLanes(D())] = {};
  std::memcpy(lanes, source, count * sizeof(lanes[0]));
  return hn::LoadU(d, lanes);
#endif
}

template <class T>
HWY_INLINE Vector<T> load_first(const T* source, Index count) {
  return load_first(Tag<T>(), source, count);
}

template <class D>
HWY_INLINE void store_first(hn::Vec<D> values, D d, hn::TFromD<D>* target, Index count) {
  if (HWY_LIKELY(count >= static_cast<Index>(hn::Lanes(d)))) return hn::StoreU(values, d, target);
  if (count <= 0) return;
#if HWY_TARGET <= HWY_AVX3
  hn::BlendedStore(values, hn::FirstN(d, count), d, target);
#else
  hn::TFromD<D> lanes[hn::MaxLanes(D())];
  hn::StoreU(values, d, lanes);
  std::memcpy(target, lanes, count * sizeof(lanes[0]));
#endif
}

template <class T>
HWY_INLINE void store_first(Vector<T> values, T* target, Index count) {
  store_first(values, Tag<T>(), target, count);
}

/// Calls `body(first, lanes)` for whole vectors, with `lanes` a constant, and then for what is left.
template <class T, class Body>
HWY_INLINE void for_each_vector(Index count, const Body& body) {
  Index i = 0;
  for (; i + kLanes<T> <= count; i += kLanes<T>) body(i, kLanes<T>);
  if (i < count) body(i, count - i);
}

/// a b + c with one rounding, also where the processor has no instruction for it.
HWY_INLINE Vector<float> fused_multiply_add(Vector<float> a, Vector<float> b, Vector<float> c) {
#if HWY_TARGET <= HWY_AVX2 || HWY_ARCH_ARM_A64 && HWY_TARGET == HWY_NEON
  return hn::MulAdd(a, b, c);
#else
  float lanes[3][kLanes<float>];
  store(a, lanes[0]);
  store(b, lanes[1]);
  store(c, lanes[2]);
  for (Index k = 0; k < kLanes<float>; ++k)
    lanes[0][k] = static_cast<float>(static_cast<double>(lanes[0][k]) * lanes[1][k] + lanes[2][k]);
  return load(lanes[0]);
#endif
}

/// Bit i is lane i of the mask.
template <class T>
HWY_INLINE std::uint64_t bits_of(hn::Mask<Tag<T>> mask) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(Tag<T>(), mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

template <class T>
HWY_INLINE hn::Mask<Tag<T>> mask_of(std::uint64_t bits) {
  if constexpr (kLanes<T> < 64) bits &= (std::uint64_t{1} << kLanes<T>)-1;
  return hn::LoadMaskBits(Tag<T>(), reinterpret_cast<const std::uint8_t*>(&bits));
}

template <class T>
HWY_INLINE T greatest_lane(Vector<T> values) {
  T lanes[kLanes<T>];
  store(values, lanes);
  T greatest = lanes[0];
  for (const T lane : lanes) greatest = std::max(greatest, lane);
  return greatest;
}

/// One vector's worth of the lanes of `low` then `high`, starting at lane kFirst.
template <Index kFirst, class T>
HWY_INLINE Vector<T> slide(Vector<T> low, [[maybe_unused]] Vector<T> high) {
  [[maybe_unused]] constexpr int kBytes = kFirst * sizeof(T);
  [[maybe_unused]] const Tag<T> d;
  if constexpr (kFirst == 0) {
    return low;
  } else if constexpr (kFirst == kLanes<T>) {
    return high;
  } else if constexpr (std::is_floating_point_v<T>) {
    using Bits = hwy::MakeUnsigned<T>;
    return hn::BitCast(d, slide<kFirst, Bits>(hn::BitCast(Tag<Bits>(), low), hn::BitCast(Tag<Bits>(), high)));
  } else {
#if HWY_TARGET <= HWY_AVX3
    if constexpr (kBytes % 4 == 0) {
      return Vector<T>{_mm512_alignr_epi32(high.raw, low.raw, kBytes / 4)};
    } else {
      constexpr Index kBlock = 16 / sizeof(T);
      constexpr Index kWhole = kFirst / kBlock * kBlock;
      return hn::CombineShiftRightBytes<kBytes % 16>(d, slide<kWhole + kBlock, T>(low, high),
                                                     slide<kWhole, T>(low, high));
    }
#elif HWY_TARGET == HWY_AVX2
    const Vector<T> middle = hn::ConcatLowerUpper(d, high, low);
    if constexpr (kBytes < 16) {
      return hn::CombineShiftRightBytes<kBytes>(d, middle, low);
    } else if constexpr (kBytes > 16) {
      return hn::CombineShiftRightBytes<kBytes - 16>(d, high, middle);
    } else {
      return middle;
    }
#elif HWY_TARGET != HWY_SCALAR
    return hn::CombineShiftRightBytes<kBytes>(d, high, low);
#endif
  }
}

}  // namespace voxtide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
