#include <limits>

#include "jobs/nuclei/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "jobs/nuclei/simd.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxtide::HWY_NAMESPACE {
namespace {

// A plain loop, which the compiler vectorises for each target.
void classify(const float* values, const float* background, const float* peak, float base, float fraction,
              float floor, Index count, std::uint8_t* HWY_RESTRICT mask,
              std::uint8_t* HWY_RESTRICT brightness) {
  for (Index x = 0; x < count; ++x) {
    const float height = peak[x] - base;
    const float level = std::max(fraction * height, floor);
    const float excess = values[x] - background[x] - base - level;
    const float room = std::max(std::max(height - level, level), std::numeric_limits<float>::min());
    mask[x] = excess > 0 ? 1 : 0;
    brightness[x] = static_cast<std::uint8_t>(
        static_cast<std::int32_t>(255 * std::min(std::max(0.0F, excess / room), 1.0F)));
  }
}

void weigh(const float* depth, const std::uint8_t* brightness, float weight, Index count, float* out) {
  // A mask without background is infinitely deep.
  constexpr float kDeepest = 1e6;
  for_each_vector<float>(count, [=](Index x, Index lanes) {
    const auto level = hn::PromoteTo(
        Tag<std::int32_t>(), load_first(hn::Rebind<std::uint8_t, Tag<float>>(), brightness + x, lanes));
    const Vector<float> factor =
        hn::Add(splat(1 - weight), hn::Mul(splat(weight / 255), hn::ConvertTo(Tag<float>(), level)));
    store_first(hn::Mul(hn::Min(load_first(depth + x, lanes), splat(kDeepest)), factor), out + x, lanes);
  });
}

// Most vectors hold the background and at most one label, which saves a gather.
void renumber(const std::uint32_t* table, Index count, std::uint32_t* labels) {
  using Label = std::uint32_t;
  for_each_vector<Label>(count, [=](Index x, Index lanes) {
    const Vector<Label> old = load_first(labels + x, lanes);
    Vector<Label> renumbered = old;
    for (auto left = hn::Ne(old, splat<Label>(0)); !hn::AllFalse(Tag<Label>(), left);) {
      const Label label = labels[x + hn::FindFirstTrue(Tag<Label>(), left)];
      const auto matches = hn::Eq(old, splat(label));
      renumbered = hn::IfThenElse(matches, splat(table[label]), renumbered);
      left = hn::AndNot(matches, left);
    }
    store_first(renumbered, labels + x, lanes);
  });
}

}  // namespace

const nuclei_job::NucleiKernels& nuclei_kernels() {
  static constexpr nuclei_job::NucleiKernels kKernels{classify, weigh, renumber};
  return kKernels;
}

}  // namespace voxtide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxtide {
VOXTIDE_EXPORT_KERNELS(nuclei_kernels)
}
#endif
