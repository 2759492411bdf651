#include <numeric>

#include "ops/fill_holes/steps.hpp"

namespace voxtide::filling {
namespace {

// Spreads `reached` along the runs of `open` that it touches.
void close_row(const Word* open, Index words, Word* reached) {
  const auto spread = [&](Index w, Word seeds, const auto& shifted) {
    Word through = open[w];
    seeds &= through;
    for (int shift = 1; shift < 64 && seeds != 0; shift *= 2) {
      seeds |= through & shifted(seeds, shift);
      through &= shifted(through, shift);
    }
    return reached[w] = seeds;
  };
  Word last = 0;
  for (Index w = 0; w < words; ++w)
    last = spread(w, reached[w] | last >> 63, [](Word bits, int by) { return bits << by; });
  last = 0;
  for (Index w = words - 1; w >= 0; --w)
    last = spread(w, reached[w] | last << 63, [](Word bits, int by) { return bits >> by; });
}

// Returns whether `reached` grew.
bool offer(const Word* from, bool wide, const Word* open, Index words, Word* reached) {
  Word gained = 0;
  for (Index w = 0; w < words; ++w) {
    Word offered = from[w];
    if (wide)
      offered |= from[w] << 1 | from[w] >> 1 | (w > 0 ? from[w - 1] >> 63 : 0) |
                 (w + 1 < words ? from[w + 1] << 63 : 0);
    gained |= offered & open[w] & ~reached[w];
    reached[w] |= offered & open[w];
  }
  return gained != 0;
}

bool is_speckled(const BitImage& mask) {
  constexpr Index kRowGap = 17;
  const Extent& extent = mask.extent();
  Index runs = 0;
  for (Index row = 0; row < extent.rows(); row += kRowGap)
    runs += component_kernels().count_runs(mask.row(row), mask.words());
  return runs * kRowGap > extent.size() / 12;
}

}  // namespace

std::optional<BitImage> drain_quickly(const BitImage& zeros, const Drains<BitImage>& drains) {
  constexpr Index kVisits = 4;
  const Extent& extent = zeros.extent();
  if (!is_speckled(zeros)) return std::nullopt;
  BitImage reached(extent, Fill::zeros);
  reached.unite(drains.border);
  reached.intersect(zeros);
  std::vector<Index> waiting(extent.rows());
  std::iota(waiting.rbegin(), waiting.rend(), 0);
  std::vector<bool> is_waiting(extent.rows(), true);
  for (Index budget = kVisits * extent.rows(); !waiting.empty(); --budget) {
    if (budget == 0) return std::nullopt;
    const Index row = waiting.back();
    waiting.pop_back();
    is_waiting[row] = false;
    close_row(zeros.row(row), zeros.words(), reached.row(row));
    for (const RowStep& step : drains.neighbourhood.rows()) {
      const Index other = row_beside(extent, row, step.dz, step.dy);
      if (other < 0 ||
          !offer(reached.row(row), step.wide, zeros.row(other), zeros.words(), reached.row(other)) ||
          is_waiting[other])
        continue;
      is_waiting[other] = true;
      waiting.push_back(other);
    }
  }
  return reached;
}

}  // namespace voxtide::filling
