#include <cmath>

#include "cpu/components.hpp"
#include "cpu/values.hpp"
#include "jobs/nuclei/steps.hpp"
#include "ops/gaussian/blur.hpp"
#include "voxtide/convert.hpp"
#include "voxtide/distance.hpp"
#include "voxtide/labels.hpp"
#include "voxtide/morphology.hpp"

namespace voxtide::nuclei_job {
namespace {

// The negated distance map, and its minima.
struct Basins {
  Image relief;
  BitImage seeds;
};

Basins exact_basins(Image depth, const Field& field, const NucleiOptions& options, const Context& context) {
  Image relief = blur(Dense(std::move(depth)), field.across(*options.distance_smoothing),
                      {.type = PixelType::float32, .gain = -1}, context.part(0, 0.3));
  BitImage seeds =
      mask_input("seeds", h_minima(relief, *options.split_depth, {}, context.part(0.3, 1)), context);
  return {std::move(relief), std::move(seeds)};
}

// The smoothed map has no detail finer than its sigma, so it is computed in blocks, and kept in 16 bits.
Basins weighted_basins(Image depth, Image brightness, const Field& field, const NucleiOptions& options,
                       const Context& context) {
  const double smoothing = *options.distance_smoothing;
  const Blocks blocks = field.blocks(smoothing < 0.6 ? 1 : std::max(smoothing, 2.0));
  const Index width = blocks.full().nx;
  const auto weigh = [&](Index row, float* out) {
    nuclei_kernels().weigh(&depth.pixels<float>()[row * width],
                           &brightness.pixels<std::uint8_t>()[row * width],
                           static_cast<float>(*options.valley_weight), width, out);
  };
  Image small = shrink(blocks, field.rank(), weigh, context.part(0, 0.2));
  depth = Image();
  brightness = Image();

  // The background gets the greatest value, where the search for minima has nothing to do.
  const double levels_per_pixel = 2048 / *options.diameter;
  const BlurOutput inverted{PixelType::float32, UINT16_MAX / levels_per_pixel, -levels_per_pixel};
  small = blur(Dense(std::move(small)), field.across(smoothing, blocks.factors()), inverted,
               context.part(0.2, 0.4));
  const Context search = context.part(0.4, 0.8);
  const BitImage minima = mask_input("seeds",
                                     h_minima(convert(small, PixelType::uint16, search),
                                              *options.split_depth * levels_per_pixel, {}, search),
                                     search);

  Basins basins{Image(PixelType::uint16, field.image.shape()), BitImage(blocks.full(), Fill::zeros)};
  const Index factor = blocks.factors()[2];
  parallel_for(
      context.part(0.8, 1), blocks.full().rows(), blocks.rows_per_task(), [&](Index first, Index last) {
        Enlarger enlarger(blocks, small.pixels<float>().data());
        for (Index row = first; row < last; ++row) {
          write_pixels(enlarger.row(row), width, PixelType::uint16, pixel_at(basins.relief, row * width));
          Word* bits = basins.seeds.row(row);
          minima.for_each_run(blocks.small_row(row), [&](Index begin, Index end) {
            for (Index x = begin * factor; x < std::min(end * factor, width); ++x)
              bits[x >> 6] |= Word{1} << (x & 63);
          });
        }
      });
  return basins;
}

// An object too thin for a seed of its own becomes one, so that every pixel of the mask gets a label.
Image complete_seeds(BitImage seeds, const Image& mask, int connectivity, const Context& context) {
  const Components objects(mask_input("mask", mask, context), connectivity, context);
  seeds.intersect(objects.mask());
  seeds.unite(objects.select(objects.holding(seeds, context), false, context));
  return seeds.unpack(mask.shape(), context);
}

}  // namespace

Image split(Foreground foreground, const Field& field, const NucleiOptions& options, const Context& context) {
  Image depth = distance(foreground.mask, {field.spacing()}, context.part(0, 0.2));
  const Context middle = context.part(0.2, 0.6);
  Basins basins = options.lower ? exact_basins(std::move(depth), field, options, middle)
                                : weighted_basins(std::move(depth), std::move(foreground.brightness), field,
                                                  options, middle);
  // As in ImageJ, the published pipeline joins pixels at their corners.
  const int connectivity = options.lower ? field.rank() : 1;
  const Image seeds =
      complete_seeds(std::move(basins.seeds), foreground.mask, connectivity, context.part(0.6, 0.6));
  return watershed(basins.relief, {.markers = seeds, .mask = foreground.mask, .connectivity = connectivity},
                   context.part(0.6, 1));
}

}  // namespace voxtide::nuclei_job
