#include "ops/watershed/flood.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/watershed/simd.cpp"
#include <hwy/foreach_target.h>

#include "cpu/order-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxtide::HWY_NAMESPACE {
namespace {

// These loops mix lane widths, which the compiler vectorises from plain code on blocks that stay in cache.
constexpr Index kBlock = 1024;

void read_run(PixelType type, const void* pixels, const std::uint32_t* HWY_RESTRICT markers, Index count,
              void* keys, void* levels) {
  visit_bits(type, [&]<class Key>(Key) {
    const Keys<Key> code(KeyCode::of(type, Polarity::dark));
    Key* HWY_RESTRICT key = static_cast<Key*>(keys);
    Key* HWY_RESTRICT level = static_cast<Key*>(levels);
    for (Index i = 0; i < count; i += kLanes<Key>) {
      store_first(code.read_comparable(static_cast<const Key*>(pixels) + i, count - i), key + i, count - i);
    }
    for (Index i = 0; i < count; ++i) level[i] = key[i] & static_cast<Key>(-Key{markers[i] != 0});
  });
}

template <class Body>
void for_each_block(const Patch& patch, Index first, Index last, const Body& body) {
  visit_bits(patch.key_type, [&]<class Key>(Key) {
    for (Index at = first; at < last; at += kBlock) {
      const Key* levels = static_cast<const Key*>(patch.levels) + at;
      const Index count = std::min(kBlock, last - at);
      if (patch.link_type == PixelType::uint8) {
        body(levels, patch.steps + at, static_cast<std::uint8_t*>(patch.links) + at, count);
      } else {
        body(levels, patch.steps + at, static_cast<std::uint32_t*>(patch.links) + at, count);
      }
    }
  });
}

template <class Key>
HWY_INLINE void best_levels(const Key* levels, std::span<const Index> offsets, Index count,
                            Key* HWY_RESTRICT best) {
  std::fill_n(best, count, 0);
  for (const Index offset : offsets) {
    for (Index i = 0; i < count; ++i) best[i] = std::max(best[i], levels[i + offset]);
  }
}

void link_plateaus(const Patch& patch, Index first, Index last) {
  for_each_block(patch, first, last,
                 [&]<class Key, class Link>(const Key* HWY_RESTRICT levels, std::uint32_t* HWY_RESTRICT steps,
                                            Link* HWY_RESTRICT links, Index count) {
                   Key best[kBlock];
                   Link equal[kBlock] = {};
                   best_levels(levels, patch.offsets, count, best);
                   Link bit = 1;
                   for (const Index offset : patch.offsets) {
                     for (Index i = 0; i < count; ++i) equal[i] |= levels[i + offset] == levels[i] ? bit : 0;
                     bit <<= 1;
                   }
                   for (Index i = 0; i < count; ++i) {
                     const bool open = links[i] != 0;
                     const bool entrance = best[i] > levels[i];
                     steps[i] |= open & entrance ? kNoSteps : 0;
                     links[i] = equal[i] & static_cast<Link>(open & !entrance ? ~Link{0} : 0);
                   }
                 });
}

void link_parents(const Patch& patch, Index first, Index last) {
  for_each_block(patch, first, last,
                 [&]<class Key, class Link>(const Key* HWY_RESTRICT levels, std::uint32_t* HWY_RESTRICT steps,
                                            Link* HWY_RESTRICT links, Index count) {
                   Key best[kBlock];
                   std::uint32_t best_steps[kBlock] = {};
                   std::uint32_t parents[kBlock] = {};
                   best_levels(levels, patch.offsets, count, best);
                   std::uint32_t bit = 1;
                   for (const Index offset : patch.offsets) {
                     for (Index i = 0; i < count; ++i) {
                       const std::uint32_t offered =
                           steps[i + offset] & (levels[i + offset] == best[i] ? kNoSteps : 0);
                       const std::uint32_t kept = offered > best_steps[i] ? 0 : parents[i];
                       parents[i] = kept | (offered >= best_steps[i] ? bit : 0);
                       best_steps[i] = std::max(best_steps[i], offered);
                     }
                     bit <<= 1;
                   }
                   for (Index i = 0; i < count; ++i)
                     links[i] = static_cast<Link>(parents[i] & (steps[i] != 0 ? kNoSteps : 0));
                 });
}

void mark_lines(const std::uint32_t* own, const std::uint32_t* other, Index count,
                std::uint8_t* HWY_RESTRICT marks) {
  for (Index i = 0; i < count; ++i)
    marks[i] |= static_cast<std::uint8_t>((other[i] != 0) & (other[i] < own[i]));
}

}  // namespace

const FloodKernels& flood_kernels() {
  static constexpr FloodKernels kKernels{read_run, link_plateaus, link_parents, mark_lines};
  return kKernels;
}

}  // namespace voxtide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxtide {
VOXTIDE_EXPORT_KERNELS(flood_kernels)
}
#endif
