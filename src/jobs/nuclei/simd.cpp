#include "jobs/nuclei/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "jobs/nuclei/simd.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxtide::HWY_NAMESPACE {
namespace {

// Plain loops, which the compiler vectorises for each target.
void classify(const float* values, const float* background, const float* peak, Levels levels, Creases creases,
              Index count, std::uint8_t* HWY_RESTRICT mask, std::uint8_t* HWY_RESTRICT brightness) {
  for (Index x = 0; x < count; ++x) {
    const float excess = excess_of(values[x], background[x], peak[x], levels);
    const bool is_cut = is_crease(bend_at(values + x, creases.down, creases.across, creases.unit),
                                  values[x] - background[x] - levels.base, peak[x] - levels.base, creases);
    mask[x] = excess > 0 && !is_cut ? 1 : 0;
    brightness[x] = brightness_of(excess, peak[x], levels);
  }
}

void weigh(const float* depth, const std::uint8_t* brightness, float dark, float per_level, Index count,
           float* HWY_RESTRICT out) {
  for (Index x = 0; x < count; ++x) out[x] = weighted_depth(depth[x], brightness[x], dark, per_level);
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

const NucleiKernels& nuclei_kernels() {
  static constexpr NucleiKernels kKernels{classify, weigh, renumber};
  return kKernels;
}

}  // namespace voxtide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxtide {
VOXTIDE_EXPORT_KERNELS(nuclei_kernels)
}
#endif
