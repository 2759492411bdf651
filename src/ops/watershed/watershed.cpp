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

void flood_everything(const Dense& image, const Label* markers, int connectivity, Label* labels,
                      const Context& context) {
  const Extent& extent = image.extent();
  std::vector<Run> rows(extent.rows());
  for (Index row = 0; row < extent.rows(); ++row) rows[row] = {row, 0, static_cast<std::int32_t>(extent.nx)};
  flood(image, markers, {rows, {{}, extent.lengths()}}, connectivity, labels, context);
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

}  // namespace

Image watershed(const ImageView& image, const WatershedOptions& options, const Context& context) {
  const Dense relief = grey_input("image", image, context);
  const int connectivity = checked_connectivity(options.connectivity, image.rank());
  if (options.markers) require_same_shape("markers", *options.markers, "image", image);
  if (options.mask) require_same_shape("mask", *options.mask, "image", image);
  const Context start = context.part(0, 0.1);
  std::optional<BitImage> mask;
  if (options.mask) mask = mask_input("mask", *options.mask, start);

  // Markers that are labelled here are flooded in place.
  Image result;
  std::optional<Dense> given;
  std::optional<BitImage> marked;
  if (options.markers && options.markers->type() != PixelType::boolean) {
    given = Dense::labels("markers", *options.markers, start);
    if (mask) marked = BitImage::nonzero(*given, start);
    result = Image::zeros(PixelType::uint32, image.shape());
  } else {
    BitImage seeds = options.markers ? mask_input("markers", *options.markers, start)
                                     : regional_extrema(relief, Polarity::dark, connectivity, start);
    if (mask && !options.markers) seeds.intersect(*mask);
    Components regions(std::move(seeds), options.markers ? image.rank() : connectivity, start);
    result = regions.paint(image.shape(), start);
    marked = std::move(regions).take_mask();
    if (mask) clear_outside(*mask, *marked, result, start);
  }
  if (result.size() == 0) return result;
  Label* labels = result.pixels<Label>().data();
  const Label* markers = given ? given->data<Label>() : labels;

  if (mask) {
    flood_in_mask(relief, markers, *marked, std::move(*mask), connectivity, labels, context.part(0.1, 1));
  } else {
    flood_everything(relief, markers, connectivity, labels, context.part(0.1, 1));
  }
  if (options.lines) clear_lines(relief.extent(), connectivity, labels, context.part(1, 1));
  return result;
}

}  // namespace voxtide
