#include "ops/watershed/masked.hpp"

#include <numeric>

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

// The runs of the contested components, and the basins that they form.
class Basins {
 public:
  Basins(const Components& components, const std::vector<MarkerRange>& ranges, const Context& context)
      : components_(components), ranges_(ranges), context_(context) {
    const Extent& extent = components.mask().extent();
    gather([](Label component) { return component; }, components.count() + 1);
    // Boxes that overlap much, or very many small ones, cost more than one flood of everything.
    constexpr Index kFixedCost = 2048;
    Index cost = 0;
    for (const Basin& basin : list_) cost += basin.box.size() + kFixedCost;
    if (cost > extent.size()) gather([](Label) { return 0; }, 1);
  }

  const std::vector<Basin>& list() const { return list_; }

 private:
  template <class BasinOf>
  void gather(const BasinOf& basin_of, Index count) {
    const Extent& extent = components_.mask().extent();
    std::vector<Index> ends(count + 1);
    Buffer<std::uint32_t> place(components_.runs());
    for (Index run = 0; run < components_.runs(); ++run) {
      const Label component = components_.component_of(run);
      if (ranges_[component].is_contested())
        place[run] = static_cast<std::uint32_t>(ends[basin_of(component) + 1]++);
    }
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    runs_ = Buffer<Run>(ends.back());
    parallel_rows(context_, extent, [&](Index row) {
      components_.for_each_run(row, [&](Index run, Index begin, Index end) {
        const Label component = components_.component_of(run);
        if (!ranges_[component].is_contested()) return;
        runs_[ends[basin_of(component)] + place[run]] = {row, static_cast<std::int32_t>(begin),
                                                         static_cast<std::int32_t>(end)};
      });
    });
    list_.clear();
    for (Index basin = 0; basin < count; ++basin) {
      const std::span<const Run> runs(runs_.data() + ends[basin], ends[basin + 1] - ends[basin]);
      if (!runs.empty()) list_.push_back({runs, box_around(runs, extent)});
    }
  }

  const Components& components_;
  const std::vector<MarkerRange>& ranges_;
  const Context& context_;
  Buffer<Run> runs_;
  std::vector<Basin> list_;
};

}  // namespace

void flood_in_mask(const Dense& image, const Label* markers, const BitImage& marked, BitImage mask,
                   int connectivity, Label* labels, const Context& context) {
  const Context start = context.part(0, 0.1);
  const Components components(std::move(mask), connectivity, start);
  const std::vector<MarkerRange> ranges = markers_of_components(components, markers, marked, start);
  const Basins basins(components, ranges, start);

  const Context middle = context.part(0.1, 0.9);
  const auto is_large = [](const Basin& basin) { return basin.box.size() > 2 * kTaskPixels; };
  for (const Basin& basin : basins.list()) {
    if (is_large(basin)) flood(image, markers, basin, connectivity, labels, middle);
  }
  parallel_for(middle, std::ssize(basins.list()), 1, [&](Index index, Index) {
    const Basin& basin = basins.list()[index];
    if (!is_large(basin)) flood(image, markers, basin, connectivity, labels, {.threads = 1});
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
