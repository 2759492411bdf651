#include "ops/watershed/masked.hpp"

#include "cpu/components.hpp"
#include "ops/watershed/flood.hpp"

namespace voxtide {
namespace {

using Label = std::uint32_t;
using wavefront::Box;

// The least and greatest marker of some pixels. Less 1, the label 0 wraps round and never is the least.
struct MarkerRange {
  Label least_less_one = UINT32_MAX;
  Label greatest = 0;

  void add(const MarkerRange& other) {
    least_less_one = std::min(least_less_one, other.least_less_one);
    greatest = std::max(greatest, other.greatest);
  }
  bool is_contested() const { return least_less_one + 1 != greatest; }
};

std::vector<MarkerRange> markers_of_components(const Components& components, const Label* markers,
                                               const BitImage& marked, const Context& context) {
  const Extent& extent = components.mask().extent();
  Buffer<MarkerRange> of_run(components.runs());
  parallel_rows(context, extent, [&](Index row) {
    const Label* pixels = markers + row * extent.nx;
    components.for_each_run(row, [&](Index run, Index begin, Index end) {
      MarkerRange range;
      if (marked.any(row, begin, end)) {
        for (Index x = begin; x < end; ++x) range.add({pixels[x] - 1, pixels[x]});
      }
      of_run[run] = range;
    });
  });
  std::vector<MarkerRange> ranges(components.count() + 1);
  for (Index run = 0; run < components.runs(); ++run) ranges[components.component_of(run)].add(of_run[run]);
  return ranges;
}

Box box_around(std::span<const Run> runs, const Extent& extent) {
  Box box{{runs.front().row / extent.ny, extent.ny, extent.nx}, {runs.back().row / extent.ny + 1, 0, 0}};
  for (const Run& run : runs) {
    const Index y = run.row % extent.ny;
    box = {{box.begin[0], std::min(box.begin[1], y), std::min<Index>(box.begin[2], run.begin)},
           {box.end[0], std::max(box.end[1], y + 1), std::max<Index>(box.end[2], run.end)}};
  }
  return box;
}

// The contested components, each as a basin of its own or all as one.
struct Basins {
  RunGroups runs;
  std::vector<Basin> list;

  static Basins gather(const Components& components, const std::vector<MarkerRange>& ranges, bool apart,
                       const Context& context) {
    std::vector<std::uint32_t> group_of(ranges.size());
    std::uint32_t groups = 0;
    for (std::size_t k = 1; k < ranges.size(); ++k) {
      if (ranges[k].is_contested()) group_of[k] = groups = apart ? groups + 1 : 1;
    }
    Basins basins{RunGroups(components, group_of, groups, context)};
    for (Index k = 0; k < groups; ++k)
      basins.list.push_back({basins.runs[k], box_around(basins.runs[k], components.mask().extent())});
    return basins;
  }

  // In pixels of one large flood.
  Index cost() const {
    constexpr Index kFixedCost = 2048;
    Index total = 0;
    for (const Basin& basin : list) total += basin.box.size() + kFixedCost;
    return total;
  }
};

}  // namespace

void flood_in_mask(const Dense& image, const Label* markers, const BitImage& marked, BitImage mask,
                   int connectivity, Label* labels, const Context& context) {
  const Context start = context.part(0, 0.1);
  const Components components(std::move(mask), connectivity, start);
  const std::vector<MarkerRange> ranges = markers_of_components(components, markers, marked, start);
  Basins basins = Basins::gather(components, ranges, true, start);
  // Boxes that overlap much, or very many small ones, cost more than one flood of everything.
  if (basins.list.size() > 1 && basins.cost() > image.extent().size())
    basins = Basins::gather(components, ranges, false, start);

  const Context middle = context.part(0.1, 0.9);
  const auto is_large = [](const Basin& basin) { return basin.box.size() > 2 * kTaskPixels; };
  for (const Basin& basin : basins.list) {
    if (is_large(basin)) flood(image, {markers}, basin, connectivity, labels, middle);
  }
  parallel_for(middle, std::ssize(basins.list), 1, [&](Index index, Index) {
    const Basin& basin = basins.list[index];
    if (!is_large(basin)) flood(image, {markers}, basin, connectivity, labels, {.threads = 1});
  });

  const Index width = image.extent().nx;
  parallel_rows(context.part(0.9, 1), image.extent(), [&](Index row) {
    Label* out = labels + row * width;
    components.for_each_run(row, [&](Index run, Index begin, Index end) {
      const MarkerRange& range = ranges[components.component_of(run)];
      if (!range.is_contested()) std::fill(out + begin, out + end, range.greatest);
    });
  });
}

}  // namespace voxtide
