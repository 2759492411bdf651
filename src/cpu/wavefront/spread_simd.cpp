#include <bit>

#include "core/memory.hpp"
#include "cpu/wavefront/spread.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/wavefront/spread_simd.cpp"
#include <hwy/foreach_target.h>

#include "cpu/order-inl.hpp"
#include "cpu/wavefront/row-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxtide::HWY_NAMESPACE {
namespace {

using namespace wavefront;
using RowBits = std::uint64_t;

// A neighbouring row, as an offset within a window's buffer.
struct Beside {
  Index offset;
  bool wide;
};

// Each rule brings one row to rest against the rows beside it, and says whether it changed.
template <class Key>
HWY_INLINE bool pull_under_mask(Key* keys, const Key* guide, std::span<const Beside> rows) {
  const Row<Key> own = Row<Key>::at(keys);
  Row<Key> straight = own;
  Row<Key> wide = own;
  for (const Beside& row : rows) {
    if (row.wide) {
      wide = wide.max(Row<Key>::at(keys + row.offset));
    } else {
      straight = straight.max(Row<Key>::at(keys + row.offset));
    }
  }
  const Row<Key> mask = Row<Key>::at(guide);
  const Row<Key> pulled =
      mask.min(straight.max(wide).max(wide.template from<-1>().max(wide.template from<1>())));
  if (pulled.equals(own)) return false;
  close<0>(pulled, mask, mask).put(keys);
  return true;
}

template <int kCost>
HWY_INLINE bool pull_along_links(std::uint32_t* keys, const std::uint32_t* guide,
                                 std::span<const Beside> rows) {
  using Line = Row<std::uint32_t>;
  const Line links = Line::at(guide);
  const Line own = Line::at(keys);
  Line best = own.from<-1>().where(links, 1).max(own.from<1>().where(links, 2));
  std::uint32_t bit = 4;
  for (const Beside& row : rows) {
    const Line other = Line::at(keys + row.offset);
    best = best.max(other.where(links, bit));
    if (row.wide)
      best = best.max(other.from<-1>().where(links, 2 * bit).max(other.from<1>().where(links, 4 * bit)));
    bit <<= row.wide ? 3 : 1;
  }
  const Line pulled = own.max(best.less<kCost>());
  if (pulled.equals(own)) return false;
  const Line open = Line::zeros().complement();
  close<kCost>(pulled, open.where(links, 1), open.where(links, 2)).put(keys);
  return true;
}

// A window copied into cache as keys, between rows of zeros, with a bit for each row that may still change.
template <class Key, Rule kRule>
class Window {
 public:
  Window(const Wave& wave, const Box& box)
      : wave_(wave),
        keys_(wave.code),
        box_(box),
        planes_(box.length(0)),
        rows_(box.length(1)),
        width_(box.length(2)) {
    constexpr Index kMostRows = (kWindowPlanes + 2) * (kVolumeWindowRows + 1) + 2;
    thread_local Buffer<Key> buffer(2 * kMostRows * kWidth);
    values_ = buffer.data() + (rows_ + 2) * kWidth;
    guide_ = values_ + kMostRows * kWidth;
    for (const RowStep& step : wave.neighbourhood.rows()) {
      beside_[neighbours_++] = {offset(step.dz, step.dy), step.wide};
      if (step.dz != 0 && step.dy != 0) diagonal_planes_ = true;
    }
    read();
  }

  // Sweeps down and up over the dirty rows alone, so the sweeps thin out into a queue of rows.
  Index settle() {
    Index updates = 0;
    for (bool down = true;; down = !down) {
      const Index before = updates;
      for (Index k = 0; k < planes_; ++k) updates += down ? sweep<true>(k) : sweep<false>(planes_ - 1 - k);
      if (updates == before) return updates * width_;
    }
  }

  // Writes the changed rows back, and notes the strongest change in each neighbouring tile.
  void write(const Box& tile, Offers& offers) {
    Row<Key> gains[3][3];
    bool used[3][3] = {};
    for (Index z = 0; z < planes_; ++z) {
      for (RowBits left = changed_[z]; left != 0; left &= left - 1) {
        const Index y = std::countr_zero(left);
        const int dz = side(tile, 0, z);
        const int dy = side(tile, 1, y);
        const Row<Key> gain = write_row(z, y);
        gains[dz][dy] = used[dz][dy] ? gains[dz][dy].max(gain) : gain;
        used[dz][dy] = true;
      }
    }
    for (int k = 0; k < 9; ++k) {
      if (used[k / 3][k % 3]) offer(tile, k / 3 - 1, k % 3 - 1, gains[k / 3][k % 3], offers);
    }
  }

 private:
  static constexpr Index kWidth = Row<Key>::kWidth;

  // Planes share the row of zeros between them.
  Index offset(Index z, Index y) const { return (z * (rows_ + 1) + y) * kWidth; }

  Index pixel(Index z, Index y) const {
    return ((box_.begin[0] + z) * wave_.extent.ny + box_.begin[1] + y) * wave_.extent.nx + box_.begin[2];
  }

  // 0 before the tile, 1 within it and 2 after it.
  int side(const Box& tile, int axis, Index position) const {
    return tile.side(axis, box_.begin[axis] + position) + 1;
  }

  HWY_INLINE Row<Key> read_row(const void* image, Index start) const {
    Row<Key> row;
    VOXTIDE_UNROLL for (Index k = 0; k < Row<Key>::kParts; ++k) {
      row.part[k] =
          keys_.read(static_cast<const Key*>(image) + start + k * kLanes<Key>, width_ - k * kLanes<Key>);
    }
    return row;
  }

  HWY_INLINE Row<Key> read_guide(Index start, bool narrow_links) const {
    if constexpr (kRule != Rule::under_mask) {
      if (narrow_links) {
        Row<Key> row;
        VOXTIDE_UNROLL for (Index k = 0; k < Row<Key>::kParts; ++k) {
          const auto* links = static_cast<const std::uint8_t*>(wave_.guide) + start + k * kLanes<Key>;
          row.part[k] = hn::PromoteTo(
              Tag<Key>(), load_first(hn::Rebind<std::uint8_t, Tag<Key>>(), links, width_ - k * kLanes<Key>));
        }
        return row;
      }
    }
    return read_row(wave_.guide, start);
  }

  void read() {
    const bool narrow_links = link_type(wave_.neighbourhood) == PixelType::uint8;
    const Index guard = wave_.extent.nz > 1 ? rows_ + 2 : 1;
    for (Index y = 1; y <= guard; ++y) {
      Row<Key>::zeros().put(values_ + offset(0, -y));
      Row<Key>::zeros().put(values_ + offset(planes_ - 1, rows_ - 1 + y));
    }
    for (Index z = 0; z < planes_; ++z) {
      Row<Key>::zeros().put(values_ + offset(z, -1));
      for (Index y = 0; y < rows_; ++y) {
        read_row(wave_.values, pixel(z, y)).put(values_ + offset(z, y));
        read_guide(pixel(z, y), narrow_links).put(guide_ + offset(z, y));
      }
      dirty_[z + 1] = ~RowBits{0};
    }
  }

  template <bool kDown>
  HWY_INLINE Index sweep(Index z) {
    const RowBits present = ~RowBits{0} >> (64 - rows_);
    const std::span<const Beside> beside(beside_, neighbours_);
    RowBits dirty = dirty_[z + 1] & present;
    RowBits changed = 0;
    Index updates = 0;
    for (RowBits ahead = dirty; ahead != 0; ++updates) {
      const Index y = kDown ? std::countr_zero(ahead) : 63 - std::countl_zero(ahead);
      const RowBits bit = RowBits{1} << y;
      ahead ^= bit;
      dirty &= ~bit;
      if (!pull(values_ + offset(z, y), guide_ + offset(z, y), beside)) continue;
      changed |= bit;
      ahead |= (kDown ? bit << 1 : bit >> 1) & present;
      dirty |= kDown ? bit >> 1 : bit << 1;
    }
    const RowBits touched = diagonal_planes_ ? changed | changed << 1 | changed >> 1 : changed;
    dirty_[z] |= touched;
    dirty_[z + 1] = dirty;
    dirty_[z + 2] |= touched;
    changed_[z] |= changed;
    return updates;
  }

  static HWY_INLINE bool pull(Key* keys, const Key* guide, std::span<const Beside> beside) {
    if constexpr (kRule == Rule::under_mask) {
      return pull_under_mask(keys, guide, beside);
    } else {
      return pull_along_links<(kRule == Rule::down_along_links ? 1 : 0)>(keys, guide, beside);
    }
  }

  // Returns the new keys where they differ from the old.
  HWY_INLINE Row<Key> write_row(Index z, Index y) {
    const Row<Key> now = Row<Key>::at(values_ + offset(z, y));
    Row<Key> gain = read_row(wave_.values, pixel(z, y));
    Key* out = static_cast<Key*>(wave_.values) + pixel(z, y);
    VOXTIDE_UNROLL for (Index k = 0; k < Row<Key>::kParts; ++k) {
      gain.part[k] = hn::IfThenZeroElse(hn::Eq(gain.part[k], now.part[k]), now.part[k]);
      store_first(keys_.decode(now.part[k]), out + k * kLanes<Key>, width_ - k * kLanes<Key>);
    }
    return gain;
  }

  void offer(const Box& tile, int dz, int dy, const Row<Key>& gain, Offers& offers) const {
    Key keys[kWidth];
    gain.put(keys);
    const auto raise = [&](int dx, Key key) {
      if (key != 0) offers.raise(dz, dy, dx, static_cast<double>(key));
    };
    if (side(tile, 2, 0) == 0) raise(-1, std::exchange(keys[0], 0));
    if (side(tile, 2, width_ - 1) == 2) raise(1, std::exchange(keys[width_ - 1], 0));
    if (dz == 0 && dy == 0) return;
    Key greatest = 0;
    for (const Key key : keys) greatest = std::max(greatest, key);
    raise(0, greatest);
  }

  const Wave& wave_;
  const Keys<Key> keys_;
  const Box box_;
  const Index planes_;
  const Index rows_;
  const Index width_;
  Key* values_;
  Key* guide_;
  Beside beside_[8] = {};
  std::size_t neighbours_ = 0;
  bool diagonal_planes_ = false;
  RowBits dirty_[kWindowPlanes + 2] = {};
  RowBits changed_[kWindowPlanes] = {};
};

template <class Key, Rule kRule>
Offers settle_window(const Wave& wave, const Box& tile, const Box& box) {
  Window<Key, kRule> window(wave, box);
  Offers offers;
  offers.pixels_processed = window.settle();
  window.write(tile, offers);
  return offers;
}

Offers settle(const Wave& wave, const Box& tile, const Box& box) {
  switch (wave.rule) {
    case Rule::along_links: return settle_window<std::uint32_t, Rule::along_links>(wave, tile, box);
    case Rule::down_along_links: return settle_window<std::uint32_t, Rule::down_along_links>(wave, tile, box);
    default:
      return visit_bits(
          wave.type, [&]<class Key>(Key) { return settle_window<Key, Rule::under_mask>(wave, tile, box); });
  }
}

double strongest(const Wave& wave, const Box& tile) {
  return visit_bits(wave.type, [&]<class Key>(Key) {
    const Keys<Key> keys(wave.code);
    Vector<Key> best = splat<Key>(0);
    for (Index z = tile.begin[0]; z < tile.end[0]; ++z) {
      for (Index y = tile.begin[1]; y < tile.end[1]; ++y) {
        const Key* row = static_cast<const Key*>(wave.values) + (z * wave.extent.ny + y) * wave.extent.nx;
        for (Index x = tile.begin[2]; x < tile.end[2]; x += kLanes<Key>)
          best = hn::Max(best, keys.read(row + x, tile.end[2] - x));
      }
    }
    const Key greatest = greatest_lane<Key>(best);
    return greatest == 0 ? kIdle : static_cast<double>(greatest);
  });
}

}  // namespace

const SpreadKernels& spread_kernels() {
  static constexpr SpreadKernels kKernels{strongest, settle};
  return kKernels;
}

}  // namespace voxtide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxtide {
VOXTIDE_EXPORT_KERNELS(spread_kernels)
}
#endif
