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

}  // namespace

const GaussianKernels& gaussian_kernels() {
  static constexpr GaussianKernels kKernels{symmetric_sum<float>, symmetric_sum<double>};
  return kKernels;
}

}  // namespace voxtide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxtide {
VOXTIDE_EXPORT_KERNELS(gaussian_kernels)
}
#endif
