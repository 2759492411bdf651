#include <atomic>

#include "cpu/components.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/components_simd.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxtide::HWY_NAMESPACE {
namespace {

using Label = std::uint32_t;

HWY_INLINE Label ones(Word word) { return static_cast<Label>(__builtin_popcountll(word)); }

// The lowest set bit and all below it.
HWY_INLINE Word up_to_lowest(Word word) { return word ^ (word - 1); }

// Walks along a row word by word.
struct RunCursor {
  explicit RunCursor(RunRow row) : next(row.bits), runs_before(row.first_run) {}

  HWY_INLINE void advance() {
    runs_before += ones(starts);
    const Word carry = bits >> 63;
    bits = *next++;
    after_one = bits << 1 | carry;
    starts = bits & ~after_one;
  }

  // The last run that starts within `prefix` or before.
  HWY_INLINE Label run_at(Word prefix) const { return runs_before + ones(starts & prefix) - 1; }

  const Word* next;
  Label runs_before;
  Word bits = 0;
  Word after_one = 0;
  Word starts = 0;
};

Index count_runs(const Word* bits, Index words) {
  Index count = ones(bits[0] & ~(bits[0] << 1));
  for (Index w = 1; w < words; ++w)
    count += __builtin_popcountll(bits[w] & ~(bits[w] << 1 | bits[w - 1] >> 63));
  return count;
}

// Rem's union with splicing. The lower number becomes the parent.
HWY_INLINE void unite(Label* parent, Label earlier, Label later) {
  Label low = parent[earlier];
  Label high = parent[later];
  while (low != high) {
    if (low > high) {
      std::swap(low, high);
      std::swap(earlier, later);
    }
    parent[later] = low;
    if (later == high) return;
    later = high;
    high = parent[later];
  }
}

// Two runs touch if the one that starts later starts beside the other, so each pair is met once.
void join(RunRow earlier, RunRow later, Index words, bool diagonal, Label* parent) {
  RunCursor a(earlier);
  RunCursor b(later);
  const Word reach = diagonal ? ~Word{0} : 0;
  for (Index w = 0; w < words; ++w) {
    a.advance();
    b.advance();
    Word contacts =
        (a.starts & (b.bits | (b.after_one & reach))) | (b.starts & (a.bits | (a.after_one & reach)));
    for (; contacts != 0; contacts &= contacts - 1) {
      const Word prefix = up_to_lowest(contacts);
      unite(parent, a.run_at(prefix), b.run_at(prefix));
    }
  }
}

void paint(RunRow row, Index width, const Label* component, Label* out) {
  constexpr Index kCount = kLanes<Label>;
  const Tag<Label> d;
  const Vector<Label> lane = hn::Iota(d, 0);
  const Vector<Label> prefixes = hn::Sub(hn::Shl(splat<Label>(2), lane), splat<Label>(1));
  RunCursor cursor(row);
  for (Index x = 0; x < width; x += 64) {
    cursor.advance();
    for (Index i = 0; i < std::min<Index>(64, width - x); i += kCount) {
      const Word bits = cursor.bits >> i;
      // A run that comes in from the left counts as starting in the first lane.
      const Label continued = (cursor.after_one >> i) & bits & 1;
      const Label first = cursor.runs_before + ones(cursor.starts & ((Word{1} << i) - 1)) - continued;
      const Vector<Label> starts = splat(static_cast<Label>(cursor.starts >> i) | continued);
      const Vector<Label> rank = hn::PopulationCount(hn::And(starts, prefixes));
      const Vector<Label> index = hn::And(hn::Sub(rank, splat<Label>(1)), splat<Label>(kCount - 1));
      const Vector<Label> labels =
          hn::TableLookupLanes(load(component + first), hn::IndicesFromVec(d, index));
      store_first(hn::IfThenElseZero(mask_of<Label>(bits), labels), out + x + i, width - x - i);
    }
  }
}

void flag(RunRow row, const Word* seeds, Index words, const Label* component, std::uint8_t* flags) {
  RunCursor cursor(row);
  for (Index w = 0; w < words; ++w) {
    cursor.advance();
    const Word hits = seeds[w] & cursor.bits;
    for (Word firsts = hits & ~(hits << 1); firsts != 0; firsts &= firsts - 1) {
      const std::atomic_ref<std::uint8_t> entry(flags[component[cursor.run_at(up_to_lowest(firsts))]]);
      if (entry.load(std::memory_order_relaxed) == 0) entry.store(1, std::memory_order_relaxed);
    }
  }
}

// Adding 1 at the start of a run clears the run, and carries into the next word with it.
void select(RunRow row, Index words, const Label* component, const std::uint8_t* flags, bool wanted,
            Word* out) {
  RunCursor cursor(row);
  Word carry = 0;
  for (Index w = 0; w < words; ++w) {
    cursor.advance();
    Word chosen = carry & cursor.bits;
    const Label* next = component + cursor.runs_before;
    for (Word starts = cursor.starts; starts != 0; starts &= starts - 1) {
      chosen |= starts & -starts & -Word{(flags[*next++] != 0) == wanted};
    }
    out[w] = cursor.bits & ~(cursor.bits + chosen);
    carry = out[w] >> 63;
  }
}

}  // namespace

const ComponentKernels& component_kernels() {
  static constexpr ComponentKernels kKernels{count_runs, join, paint, flag, select};
  return kKernels;
}

}  // namespace voxtide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxtide {
VOXTIDE_EXPORT_KERNELS(component_kernels)
}
#endif
