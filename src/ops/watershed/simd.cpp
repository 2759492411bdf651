#include "ops/watershed/flood.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/watershed/simd.cpp"
#include <hwy/foreach_target.h>

#include "cpu/order-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxtide::HWY_NAMESPACE {
namespace {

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

// Levels, steps and links side by side in lanes of one width.
template <class Key, class Link>
struct Linker {
  using Wide = std::conditional_t<sizeof(Key) == 8, std::uint64_t, std::uint32_t>;

  template <class T>
  static HWY_INLINE Vector<Wide> get(const T* values, Index count) {
    const auto narrow = load_first(hn::Rebind<T, Tag<Wide>>(), values, count);
    if constexpr (sizeof(T) == sizeof(Wide)) {
      return narrow;
    } else if constexpr (sizeof(T) == 1 && sizeof(Wide) == 8) {
      return hn::PromoteTo(Tag<Wide>(), hn::PromoteTo(hn::Rebind<std::uint32_t, Tag<Wide>>(), narrow));
    } else {
      return hn::PromoteTo(Tag<Wide>(), narrow);
    }
  }

  template <class T>
  static HWY_INLINE void put(Vector<Wide> values, T* out, Index count) {
    if constexpr (sizeof(T) == sizeof(Wide)) {
      store_first(values, out, count);
    } else if constexpr (sizeof(Wide) == 4) {
      // TruncateTo from 32 to 8 bits gives wrong lanes on AVX3_DL in Highway 1.0.3.
      const hn::Rebind<T, Tag<Wide>> narrow;
      store_first(hn::DemoteTo(narrow, hn::BitCast(Tag<std::int32_t>(), values)), narrow, out, count);
    } else {
      const hn::Rebind<T, Tag<Wide>> narrow;
      store_first(hn::TruncateTo(narrow, values), narrow, out, count);
    }
  }

  static HWY_INLINE Vector<Wide> best_level(const Key* levels, std::span<const Index> offsets, Index count) {
    Vector<Wide> best = splat<Wide>(0);
    for (const Index offset : offsets) best = hn::Max(best, get(levels + offset, count));
    return best;
  }

  static HWY_INLINE void link_plateaus(const Key* levels, std::uint32_t* steps, Link* links,
                                       std::span<const Index> offsets, Index count) {
    const auto open = hn::Ne(get(links, count), splat<Wide>(0));
    if (hn::AllFalse(Tag<Wide>(), open)) return;
    const Vector<Wide> own = get(levels, count);
    Vector<Wide> equal = splat<Wide>(0);
    Vector<Wide> bit = splat<Wide>(1);
    for (const Index offset : offsets) {
      equal = hn::Or(equal, hn::IfThenElseZero(hn::Eq(get(levels + offset, count), own), bit));
      bit = hn::Add(bit, bit);
    }
    const auto entrance = hn::Gt(best_level(levels, offsets, count), own);
    put(hn::IfThenElse(hn::And(open, entrance), splat<Wide>(kNoSteps), get(steps, count)), steps, count);
    put(hn::IfThenElseZero(hn::AndNot(entrance, open), equal), links, count);
  }

  static HWY_INLINE void link_parents(const Key* levels, const std::uint32_t* steps, Link* links,
                                      std::span<const Index> offsets, Index count) {
    const auto reached = hn::Ne(get(steps, count), splat<Wide>(0));
    Vector<Wide> parents = splat<Wide>(0);
    if (!hn::AllFalse(Tag<Wide>(), reached)) {
      const Vector<Wide> level = best_level(levels, offsets, count);
      Vector<Wide> best = splat<Wide>(0);
      Vector<Wide> bit = splat<Wide>(1);
      for (const Index offset : offsets) {
        const Vector<Wide> offered =
            hn::IfThenElseZero(hn::Eq(get(levels + offset, count), level), get(steps + offset, count));
        parents = hn::Or(hn::IfThenZeroElse(hn::Gt(offered, best), parents),
                         hn::IfThenZeroElse(hn::Lt(offered, best), bit));
        best = hn::Max(best, offered);
        bit = hn::Add(bit, bit);
      }
    }
    put(hn::IfThenElseZero(reached, parents), links, count);
  }
};

template <bool kParents, class Key, class Link>
void link_range(const Patch& patch, Index first, Index last) {
  using Kernel = Linker<Key, Link>;
  const Key* levels = static_cast<const Key*>(patch.levels) + first;
  std::uint32_t* steps = patch.steps + first;
  Link* links = static_cast<Link*>(patch.links) + first;
  for_each_vector<typename Kernel::Wide>(last - first, [=, offsets = patch.offsets](Index i, Index count) {
    if constexpr (kParents) {
      Kernel::link_parents(levels + i, steps + i, links + i, offsets, count);
    } else {
      Kernel::link_plateaus(levels + i, steps + i, links + i, offsets, count);
    }
  });
}

template <bool kParents>
void link(const Patch& patch, Index first, Index last) {
  visit_bits(patch.key_type, [&]<class Key>(Key) {
    if (patch.link_type == PixelType::uint8)
      return link_range<kParents, Key, std::uint8_t>(patch, first, last);
    link_range<kParents, Key, std::uint32_t>(patch, first, last);
  });
}

void mark_lines(const std::uint32_t* own, const std::uint32_t* other, Index count,
                std::uint8_t* HWY_RESTRICT marks) {
  for (Index i = 0; i < count; ++i)
    marks[i] |= static_cast<std::uint8_t>((other[i] != 0) & (other[i] < own[i]));
}

}  // namespace

const FloodKernels& flood_kernels() {
  static constexpr FloodKernels kKernels{read_run, link<false>, link<true>, mark_lines};
  return kKernels;
}

}  // namespace voxtide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxtide {
VOXTIDE_EXPORT_KERNELS(flood_kernels)
}
#endif
