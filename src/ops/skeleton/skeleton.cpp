#include "cpu/parallel.hpp"
#include "cpu/run_groups.hpp"
#include "ops/extrema/kernels.hpp"
#include "ops/inputs.hpp"
#include "ops/skeleton/thinning.hpp"
#include "voxtide/distance.hpp"
#include "voxtide/morphology.hpp"

namespace voxtide {
namespace {

BitImage centres_of_maximal_cubes(const ImageView& mask, const Context& context) {
  const Dense depths(distance(mask, {.metric = Metric::chessboard, .border = true}, context));
  const Extent& extent = depths.extent();
  BitImage centres(extent);
  parallel_for(context, extent.rows(), rows_per_task(extent.nx), [&](Index first, Index last) {
    extrema_kernels().find_crests(depths, Polarity::bright, Neighbourhood(extent, 3), first, last, centres);
  });
  return centres;
}

void mark_edge(const BitImage& removable, std::uint8_t* states, const Context& context) {
  const Extent& extent = removable.extent();
  BitImage edge = BitImage::border(extent);
  // A line has no border along its length, but no neighbours there either.
  if (extent.ny == 1) edge.unite(removable);
  edge.intersect(removable);
  parallel_rows(context, extent, [&](Index row) {
    edge.for_each_run(row, [&](Index begin, Index end) {
      std::fill_n(states + row * extent.nx + begin, end - begin, kObject | kAtEdge);
    });
  });
}

// The centres never change, so the components of the rest thin independently. Small ones that are near in
// raster order share a task.
RunGroups group_components(const Components& components, const Context& context) {
  const std::vector<Index> sizes = components.sizes(components.no_flags(), context);
  std::vector<std::uint32_t> group_of(sizes.size());
  std::uint32_t groups = 0;
  Index room = 0;
  for (std::size_t k = 1; k < sizes.size(); room -= sizes[k++]) {
    if (room < sizes[k]) std::tie(groups, room) = std::pair(groups + 1, kTaskPixels / 32);
    group_of[k] = groups;
  }
  return {components, group_of, groups, context};
}

// Axes of length 1 have no border, and so do not count.
ImageView squeezed(ImageView image) {
  for (int axis = image.rank() - 1; axis >= 0 && image.rank() > 1; --axis) {
    if (image.shape()[axis] == 1) image = image.slice(axis, 0);
  }
  return image;
}

}  // namespace

Image skeleton(const ImageView& mask, const Context& context) {
  require_cpu_and_memory("skeleton", context);
  require_spatial("mask", mask);
  const ImageView pixels = squeezed(mask);
  const Context start = context.part(0, 0.3);
  BitImage removable = mask_input("mask", pixels, context);
  const Extent extent = removable.extent();
  // The states lie in the result.
  Image result = removable.unpack(mask.shape(), start);
  std::uint8_t* states = result.pixels<std::uint8_t>().data();

  BitImage others = centres_of_maximal_cubes(pixels, start);
  others.invert();
  removable.intersect(others);
  mark_edge(removable, states, start);
  const RunGroups groups = group_components(Components(std::move(removable), pixels.rank(), start), start);

  const Image depths = distance(pixels, {.border = true}, start);
  parallel_for_long_tasks(context.part(0.3, 1), groups.size(), [&](Index group, Callback<> poll) {
    thin(extent, groups[group], depths.pixels<float>().data(), states, poll);
  });
  return result;
}

}  // namespace voxtide
