#include "ops/mean_shift_segment/joint.hpp"

#include <cmath>

#include "core/checks.hpp"
#include "cpu/parallel.hpp"
#include "gpu/launch.hpp"
#include "ops/mean_shift/options.hpp"
#include "ops/mean_shift_segment/filter.hpp"
#include "ops/mean_shift_segment/regions.hpp"

namespace voxtide::shifting {
namespace {

// These keep every sum and offset within 31 bits, with 2^12 steps or more to a bandwidth.
constexpr double kWidestBandwidth = 250;
constexpr Index kMostWindowPixels = Index{1} << 18;
constexpr double kLongestWay = 32000;

Joint spatial_window(const Shape& shape, Index channels, const SegmentOptions& options) {
  const int rank = static_cast<int>(shape.size());
  const std::vector<double> given = checked_bandwidth("spatial_bandwidth", options.spatial_bandwidth, rank);
  const auto [narrowest, widest] = std::ranges::minmax(given);
  if (narrowest < 0.01 || widest > kWidestBandwidth)
    reject("spatial_bandwidth must be 0.01 to {} pixels, not {}", kWidestBandwidth,
           narrowest < 0.01 ? narrowest : widest);
  if (std::min(static_cast<double>(options.shift.max_iter) * widest,
               static_cast<double>(std::ranges::max(shape))) > kLongestWay)
    reject("max_iter times spatial_bandwidth must be at most {} in an image that is longer than that",
           kLongestWay);
  const PerAxis pixels = per_axis("spatial_bandwidth", given, rank, given.back());
  const auto reach = [&](int axis) { return static_cast<Index>(pixels[axis] * PIXEL); };
  // An odd number of cache lines keeps the rows of a window out of each other's cache sets.
  const Index pitch = shape.back() < 64 ? shape.back() : (divide_up(shape.back(), 16) | 1) * 16;
  const Joint joint{.extent = gpu::int3(Extent::of(shape)),
                    .channels = static_cast<int>(channels),
                    .pitch = static_cast<int>(pitch),
                    .reach = gpu::int3(reach(0), reach(1), reach(2)),
                    .scale_z = static_cast<float>(pixels[2] / pixels[0]),
                    .scale_y = static_cast<float>(pixels[2] / pixels[1]),
                    .space = static_cast<float>(std::pow(pixels[2] * PIXEL, 2)),
                    .max_iter = static_cast<int>(std::min<Index>(options.shift.max_iter, INT32_MAX - 1))};
  if (window_pixels(joint) > kMostWindowPixels)
    reject("spatial_bandwidth spans {} pixels, and the limit is {}", window_pixels(joint), kMostWindowPixels);
  return joint;
}

Image planes_of(const Joint& joint, const Points& points, const Lattice& lattice, const Context& context) {
  const Index width = joint.extent.x;
  Image planes = Image::zeros(PixelType::int32, {entry_of(joint, joint.extent.z, 0, kPlanePadding)});
  parallel_rows(context, {joint.extent.z, joint.extent.y, width}, [&](Index row) {
    Place* out = &planes.pixels<Place>()[entry_of(joint, 0, static_cast<int>(row), 0)];
    points.for_each(row * width, (row + 1) * width, [&](Index, const double* values) {
      for (Index c = 0; c < joint.channels; ++c) out[c * joint.pitch] = lattice.place_of(c, values[c]);
      ++out;
    });
  });
  return planes;
}

Image values_of(const Image& modes, const Lattice& lattice, PixelType type, const Context& context) {
  const Index channels = modes.shape()[1];
  Image filtered(type, modes.shape());
  parallel_for(context, modes.shape()[0], rows_per_task(8 * channels), [&](Index first, Index last) {
    std::vector<double> values((last - first) * channels);
    const Place* places = &modes.pixels<Place>()[first * channels];
    for (Index k = 0; k < std::ssize(values); k += channels) {
      for (Index c = 0; c < channels; ++c) values[k + c] = lattice.value_at(c, places[k + c]);
    }
    write_pixels(values.data(), std::ssize(values), type, pixel_at(filtered, first * channels));
  });
  return filtered;
}

// A region lies within one stretch of the lattice, so its places can be summed exactly first.
RegionSums sums_of(const Image& labels, const Image& modes, const Lattice& lattice) {
  const Index channels = modes.shape()[1];
  const Index count = std::ranges::max(labels.pixels<std::uint32_t>());
  Rows<Index> places{channels + 1, std::vector<Index>(count * (channels + 1))};
  for (const Place* mode = modes.pixels<Place>().data();
       const std::uint32_t label : labels.pixels<std::uint32_t>()) {
    Index* sum = places[label - 1];
    for (Index c = 0; c < channels; ++c) sum[c] += *mode++;
    ++sum[channels];
  }
  RegionSums sums{channels + 1, {places.values.begin(), places.values.end()}};
  for (Index region = 0; region < count; ++region) {
    double* sum = sums[region];
    for (Index c = 0; c < channels; ++c) sum[c] = sum[channels] * lattice.value_at(c, sum[c] / sum[channels]);
  }
  return sums;
}

}  // namespace

Segments segment_jointly(const Dense& pixels, const Shape& shape, const SegmentOptions& options,
                         const Context& context) {
  const Points points("image", pixels, context.part(0, 0));
  const Index channels = points.dimensions();
  Joint joint = spatial_window(shape, channels, options);
  Segments found{.bandwidth = chosen_bandwidth(pixels, options.shift, context.part(0, 0))};
  const Lattice lattice(
      points, found.bandwidth, 1,
      std::min(22, 30 - static_cast<int>(std::bit_width<std::uint64_t>(window_pixels(joint) - 1))),
      context.part(0, 0));
  const double tolerance = std::pow(std::max(options.shift.tolerance, 1e-9), 2);
  joint.range = static_cast<float>(lattice.squared_reach(1));
  joint.per_space = static_cast<float>(1 / (tolerance * joint.space));
  joint.per_range = static_cast<float>(1 / (tolerance * joint.range));

  const Context last = context.part(0.95, 1);
  const Image modes = (context.is_cpu() ? filter_on_cpu : filter_on_gpu)(
      joint, planes_of(joint, points, lattice, context.part(0, 0)), context.part(0, 0.95));
  found.filtered = values_of(modes, lattice, pixels.type(), last);
  found.labels = join_modes(modes, shape, std::sqrt(lattice.squared_reach(0.5)), last);
  RegionSums sums = sums_of(found.labels, modes, lattice);
  merge_small_regions(found.labels, sums, options.min_size, found.bandwidth, last);
  found.modes = Image(PixelType::float64, {sums.size(), channels});
  double* means = found.modes.pixels<double>().data();
  for (Index region = 0; region < sums.size(); ++region) {
    for (Index c = 0; c < channels; ++c) *means++ = sums[region][c] / sums[region][channels];
  }
  return found;
}

}  // namespace voxtide::shifting
