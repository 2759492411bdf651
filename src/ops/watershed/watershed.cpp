#include "core/checks.hpp"
#include "cpu/components.hpp"
#include "cpu/values.hpp"
#include "ops/extrema/extrema.hpp"
#include "ops/watershed/flood.hpp"
#include "ops/watershed/masked.hpp"
#include "voxtide/labels.hpp"

namespace voxtide {
namespace {

using Label = std::uint32_t;

Image flood_everything(const Dense& image, const Markers& markers, int connectivity, const Context& context) {
  const Extent& extent = image.extent();
  std::vector<Run> rows(extent.rows());
  for (Index row = 0; row < extent.rows(); ++row) rows[row] = {row, 0, static_cast<std::int32_t>(extent.nx)};
  // It is written last, when most of the flood's own arrays are gone.
  Image labels(PixelType::uint32, image.shape());
  flood(image, markers, {rows, {{}, extent.lengths()}}, connectivity, labels.pixels<Label>().data(), context);
  return labels;
}

void clear_pixels(const BitImage& pixels, Label* labels, const Context& context) {
  parallel_rows(context, pixels.extent(), [&](Index row) {
    pixels.for_each_run(row, [&](Index begin, Index end) {
      std::fill_n(labels + row * pixels.extent().nx + begin, end - begin, 0);
    });
  });
}

void clear_outside(const BitImage& mask, const BitImage& marked, Image& labels, const Context& context) {
  BitImage strays(mask.extent(), Fill::zeros);
  strays.unite(mask);
  strays.invert();
  strays.intersect(marked);
  clear_pixels(strays, labels.pixels<Label>().data(), context);
}

void clear_lines(const Extent& extent, int connectivity, Label* labels, const Context& context) {
  const Neighbourhood neighbourhood(extent, connectivity);
  BitImage lines(extent);
  parallel_for(context, extent.rows(), rows_per_task(extent.nx), [&](Index first, Index last) {
    std::vector<std::uint8_t> marks;
    for (Index row = first; row < last; ++row) {
      marks.assign(extent.nx, 0);
      neighbourhood.for_each([&](int dz, int dy, int dx) {
        const Index other = row_beside(extent, row, dz, dy);
        if (other < 0) return;
        const Index x = dx < 0 ? 1 : 0;
        flood_kernels().mark_lines(labels + row * extent.nx + x, labels + other * extent.nx + x + dx,
                                   extent.nx - std::abs(dx), marks.data() + x);
      });
      bit_kernels().pack_nonzero(PixelType::uint8, marks.data(), extent.nx, lines.row(row));
    }
  });
  clear_pixels(lines, labels, context);
}

Image flood_from_labels(const Dense& image, const Dense& markers, std::optional<BitImage> mask,
                        int connectivity, const Context& context) {
  if (!mask) return flood_everything(image, {markers.data<Label>()}, connectivity, context);
  Image labels = Image::zeros(PixelType::uint32, image.shape());
  const BitImage marked = BitImage::nonzero(markers, context.part(0, 0));
  flood_in_mask(image, markers.data<Label>(), marked, std::move(*mask), connectivity,
                labels.pixels<Label>().data(), context);
  return labels;
}

Image flood_from_regions(const Dense& image, const Components& regions, std::optional<BitImage> mask,
                         int connectivity, const Context& context) {
  if (!mask) return flood_everything(image, {.regions = &regions}, connectivity, context);
  Image labels = regions.paint(image.shape(), context.part(0, 0));
  clear_outside(*mask, regions.mask(), labels, context.part(0, 0));
  Label* in_place = labels.pixels<Label>().data();
  flood_in_mask(image, in_place, regions.mask(), std::move(*mask), connectivity, in_place, context);
  return labels;
}

}  // namespace

Image watershed(const ImageView& image, const WatershedOptions& options, const Context& context) {
  const Dense relief = grey_input("image", image, context);
  const int connectivity = checked_connectivity(options.connectivity, image.rank());
  if (options.markers) require_same_shape("markers", *options.markers, "image", image);
  if (options.mask) require_same_shape("mask", *options.mask, "image", image);
  if (image.size() == 0) return {PixelType::uint32, image.shape()};
  const Context start = context.part(0, 0.1);
  const Context rest = context.part(0.1, 1);
  std::optional<BitImage> mask;
  if (options.mask) mask = mask_input("mask", *options.mask, start);

  Image labels;
  if (!options.markers) {
    BitImage minima = regional_extrema(relief, Polarity::dark, connectivity, start);
    if (mask) minima.intersect(*mask);
    labels = flood_from_regions(relief, Components(std::move(minima), connectivity, start), std::move(mask),
                                connectivity, rest);
  } else if (options.markers->type() == PixelType::boolean) {
    const Components regions(mask_input("markers", *options.markers, start), image.rank(), start);
    labels = flood_from_regions(relief, regions, std::move(mask), connectivity, rest);
  } else {
    labels = flood_from_labels(relief, Dense::labels("markers", *options.markers, start), std::move(mask),
                               connectivity, rest);
  }
  if (options.lines)
    clear_lines(relief.extent(), connectivity, labels.pixels<Label>().data(), context.part(1, 1));
  return labels;
}

}  // namespace voxtide
