#include "ops/gaussian/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/gaussian/simd.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxtide::HWY_NAMESPACE {
namespace {

template <class Real>
void symmetric_sum(const Real* const* rows, const Real* weights, Index radius, Index count, Real* out) {
  constexpr Index kCount = kLanes<Real>;
  constexpr Index kParts = std::min<Index>(8, kBlurBlock / kCount);
  for (Index x = 0; x < count; x += kParts * kCount) {
    Vector<Real> sum[kParts];
    for (Index part = 0; part < kParts; ++part)
      sum[part] = hn::Mul(load(rows[0] + x + part * kCount), splat(weights[0]));
    for (Index k = 1; k <= radius; ++k) {
      const Real* before = rows[-k] + x;
      const Real* after = rows[k] + x;
      const Vector<Real> weight = splat(weights[k]);
      for (Index part = 0; part < kParts; ++part) {
        sum[part] = hn::Add(
            sum[part], hn::Mul(hn::Add(load(before + part * kCount), load(after + part * kCount)), weight));
      }
    }
    for (Index part = 0; part < kParts; ++part) store(sum[part], out + x + part * kCount);
  }
}

constexpr Index kShifted = 4;

template <Index kStep = 1>
HWY_INLINE void add_shifted(const Vector<float>* row, const float* weights, Index radius,
                            Vector<float>* sum) {
  if constexpr (kStep <= kLanes<float>) {
    if (kStep > radius) return;
    for (Index part = 0; part < kShifted; ++part) {
      const Vector<float> both = hn::Add(slide<kLanes<float> - kStep, float>(row[part], row[part + 1]),
                                         slide<kStep, float>(row[part + 1], row[part + 2]));
      sum[part] = hn::Add(sum[part], hn::Mul(both, splat(weights[kStep])));
    }
    add_shifted<kStep + 1>(row, weights, radius, sum);
  }
}

// A vector as wide as a cache line is slow to load unaligned, so near neighbours are shifted into place.
void sum_along(const float* const* rows, const float* weights, Index radius, Index count, float* out) {
  constexpr Index kCount = kLanes<float>;
  if (kCount < 16 || radius == 0 || radius > kCount) return symmetric_sum(rows, weights, radius, count, out);
  for (Index x = 0; x < count; x += kShifted * kCount) {
    Vector<float> row[kShifted + 2];
    Vector<float> sum[kShifted];
    for (Index part = 0; part < kShifted + 2; ++part) row[part] = load(rows[0] + x + (part - 1) * kCount);
    for (Index part = 0; part < kShifted; ++part) sum[part] = hn::Mul(row[part + 1], splat(weights[0]));
    add_shifted(row, weights, radius, sum);
    for (Index part = 0; part < kShifted; ++part) store(sum[part], out + x + part * kCount);
  }
}

}  // namespace

const GaussianKernels& gaussian_kernels() {
  static constexpr GaussianKernels kKernels{symmetric_sum<float>, symmetric_sum<double>, sum_along};
  return kKernels;
}

}  // namespace voxtide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxtide {
VOXTIDE_EXPORT_KERNELS(gaussian_kernels)
}
#endif
