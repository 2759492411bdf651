#include "ops/background/surface.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/background/simd.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxtide::HWY_NAMESPACE {
namespace {

void least_sums(const float* above, const float* row, const float* below, Index width,
                float* HWY_RESTRICT column_sums, float* HWY_RESTRICT least) {
  for (Index x = 0; x < width; ++x) column_sums[x] = above[x] + row[x] + below[x];
  column_sums[-1] = column_sums[0];
  column_sums[width] = column_sums[width - 1];
  for (Index x = 0; x < width; ++x)
    least[x] = std::min(least[x], column_sums[x - 1] + column_sums[x] + column_sums[x + 1]);
}

void least_gap(const float* rows, Index stride, const float* heights, Index terms, Index count, float* out) {
  constexpr Index kCount = kLanes<float>;
  constexpr Index kParts = std::min<Index>(8, kBallBlock / kCount);
  for (Index x = 0; x < count; x += kParts * kCount) {
    Vector<float> least[kParts];
    for (Index part = 0; part < kParts; ++part)
      least[part] = hn::Sub(load(rows + x + part * kCount), splat(heights[0]));
    for (Index k = 1; k < terms; ++k) {
      const Vector<float> height = splat(heights[k]);
      for (Index part = 0; part < kParts; ++part) {
        least[part] = hn::Min(least[part], hn::Sub(load(rows + k * stride + x + part * kCount), height));
      }
    }
    for (Index part = 0; part < kParts; ++part) store(least[part], out + x + part * kCount);
  }
}

void subtract(float* HWY_RESTRICT values, const float* background, float sign, float base, Index count) {
  for (Index x = 0; x < count; ++x) values[x] = base + sign * (values[x] - background[x]);
}

void negate(const float* values, Index count, float* out) {
  for_each_vector<float>(count, [=](Index x, Index lanes) {
    store_first(hn::Neg(load_first(values + x, lanes)), out + x, lanes);
  });
}

}  // namespace

const BackgroundKernels& background_kernels() {
  static constexpr BackgroundKernels kKernels{least_sums, least_gap, subtract, negate};
  return kKernels;
}

}  // namespace voxtide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxtide {
VOXTIDE_EXPORT_KERNELS(background_kernels)
}
#endif
