// One row of a window, held in registers. Read once for each target.
#if defined(VOXTIDE_CPU_WAVEFRONT_ROW_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef VOXTIDE_CPU_WAVEFRONT_ROW_INL_HPP
#undef VOXTIDE_CPU_WAVEFRONT_ROW_INL_HPP
#else
#define VOXTIDE_CPU_WAVEFRONT_ROW_INL_HPP
#endif

#include "cpu/simd-inl.hpp"
#include "cpu/wavefront/spread.hpp"

// The vectors of a row stay in registers only if every loop over them is unrolled.
#undef VOXTIDE_UNROLL
// Sanitizers take minutes to compile the unrolled code.
#if HWY_TARGET <= HWY_AVX2 && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define VOXTIDE_UNROLL _Pragma("GCC unroll 8")
#else
#define VOXTIDE_UNROLL _Pragma("GCC unroll 1")
#endif

HWY_BEFORE_NAMESPACE();
namespace voxtide::HWY_NAMESPACE {

template <class Key>
struct Row {
  static constexpr Index kWidth = wavefront::window_width(sizeof(Key));
  static constexpr Index kParts = kWidth / kLanes<Key>;

  // GCC would compile an implicit constructor for the baseline, into which NEON's vectors cannot be inlined.
  HWY_INLINE Row() {}

  static HWY_INLINE Row zeros() {
    Row row;
    VOXTIDE_UNROLL for (Index k = 0; k < kParts; ++k) row.part[k] = splat<Key>(0);
    return row;
  }

  static HWY_INLINE Row at(const Key* keys) {
    Row row;
    VOXTIDE_UNROLL for (Index k = 0; k < kParts; ++k) row.part[k] = load(keys + k * kLanes<Key>);
    return row;
  }

  HWY_INLINE void put(Key* keys) const {
    VOXTIDE_UNROLL for (Index k = 0; k < kParts; ++k) store(part[k], keys + k * kLanes<Key>);
  }

  /// Pixel x gets the key at x + kOffset, and 0 from beyond the ends.
  template <Index kOffset>
  HWY_INLINE Row from() const {
    constexpr Index kFirst = (kOffset + kWidth) % kLanes<Key>;
    constexpr Index kSkip = (kOffset - kFirst) / kLanes<Key>;
    Row row;
    VOXTIDE_UNROLL for (Index k = 0; k < kParts; ++k) {
      row.part[k] = slide<kFirst, Key>(part_or_zero(k + kSkip), part_or_zero(k + kSkip + 1));
    }
    return row;
  }

  HWY_INLINE Row max(const Row& other) const {
    Row row;
    VOXTIDE_UNROLL for (Index k = 0; k < kParts; ++k) row.part[k] = hn::Max(part[k], other.part[k]);
    return row;
  }

  HWY_INLINE Row min(const Row& other) const {
    Row row;
    VOXTIDE_UNROLL for (Index k = 0; k < kParts; ++k) row.part[k] = hn::Min(part[k], other.part[k]);
    return row;
  }

  /// Subtracts, stopping at 0.
  template <Key kAmount>
  HWY_INLINE Row less() const {
    if constexpr (kAmount == 0) return *this;
    Row row;
    VOXTIDE_UNROLL for (Index k = 0; k < kParts; ++k) row.part[k] =
        hn::Sub(hn::Max(part[k], splat(kAmount)), splat(kAmount));
    return row;
  }

  /// The keys where `links` has the bit, and 0 elsewhere.
  HWY_INLINE Row where(const Row& links, Key bit) const {
    Row row;
    VOXTIDE_UNROLL for (Index k = 0; k < kParts; ++k) row.part[k] =
        hn::IfThenElseZero(hn::TestBit(links.part[k], splat(bit)), part[k]);
    return row;
  }

  HWY_INLINE Row complement() const {
    Row row;
    VOXTIDE_UNROLL for (Index k = 0; k < kParts; ++k) row.part[k] = hn::Not(part[k]);
    return row;
  }

  HWY_INLINE bool equals(const Row& other) const {
    Vector<Key> difference = splat<Key>(0);
    VOXTIDE_UNROLL for (Index k = 0; k < kParts; ++k) difference =
        hn::Or(difference, hn::Xor(part[k], other.part[k]));
    return hn::AllTrue(Tag<Key>(), hn::Eq(difference, splat<Key>(0)));
  }

  HWY_INLINE Vector<Key> part_or_zero(Index k) const {
    return k >= 0 && k < kParts ? part[k] : splat<Key>(0);
  }

  Vector<Key> part[kParts];
};

/// Carries keys along a whole row, from the side of kReach. Each pixel applies v -> min(gate, v - kCost) to
/// what its neighbour holds. Such maps compose, so the reach doubles with each step.
template <Index kReach, int kCost, class Key>
HWY_INLINE Row<Key> carry(const Row<Key>& keys, const Row<Key>& gate) {
  constexpr Index kDistance = kReach < 0 ? -kReach : kReach;
  const Row<Key> grown = keys.max(gate.min(keys.template from<kReach>().template less<kCost * kDistance>()));
  if constexpr (2 * kDistance >= Row<Key>::kWidth) {
    return grown;
  } else {
    return carry<2 * kReach, kCost>(grown, gate.min(gate.template from<kReach>()));
  }
}

/// Brings a row to rest along its length. One step either way shows whether the long chain of `carry` is
/// needed.
template <int kCost, class Key>
HWY_INLINE Row<Key> close(const Row<Key>& keys, const Row<Key>& from_left, const Row<Key>& from_right) {
  const Row<Key> offered =
      from_left.min(keys.template from<-1>()).max(from_right.min(keys.template from<1>()));
  if (keys.max(offered.template less<kCost>()).equals(keys)) return keys;
  return carry<-1, kCost>(keys, from_left).max(carry<1, kCost>(keys, from_right));
}

}  // namespace voxtide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
