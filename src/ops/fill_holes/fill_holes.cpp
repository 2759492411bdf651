#include <cstring>

#include "core/checks.hpp"
#include "cpu/components.hpp"
#include "cpu/values.hpp"
#include "ops/reconstruct/grow.hpp"
#include "voxtide/morphology.hpp"

namespace voxtide {
namespace {

void flag_large(const Components& regions, Index max_size, Components::Flags& flags, const Context& context) {
  const std::vector<Index> sizes = regions.sizes(flags, context);
  for (Index region = 1; region <= regions.count(); ++region)
    flags[region] |= sizes[region] > max_size ? 1 : 0;
}

Image fill_binary(const Dense& image, int connectivity, std::optional<Index> max_size,
                  const Context& context) {
  BitImage zeros = BitImage::nonzero(image, context.part(0, 0.1));
  zeros.invert();
  const Components background(std::move(zeros), connectivity, context.part(0.1, 0.7));
  const Context rest = context.part(0.7, 1);
  Components::Flags stays = background.holding(BitImage::border(image.extent()), rest);
  if (max_size) flag_large(background, *max_size, stays, rest);
  BitImage filled = background.select(stays, true, rest);
  filled.invert();
  return filled.unpack(image.shape(), rest);
}

void restore_large_holes(const Dense& image, int connectivity, Index max_size, Image& filled,
                         const Context& context) {
  const Index width = image.extent().nx;
  BitImage raised(image.extent(), Fill::zeros);
  visit_grey(image.type(), [&]<class T>(T) {
    parallel_rows(context, image.extent(), [&](Index row) {
      const T* before = static_cast<const T*>(image.row(row));
      const T* after = static_cast<const T*>(pixel_at(filled, row * width));
      Word* bits = raised.row(row);
      for (Index x = 0; x < width; ++x) bits[x >> 6] |= Word{after[x] > before[x]} << (x & 63);
    });
  });
  const Components holes(std::move(raised), connectivity, context);
  Components::Flags large(holes.count() + 1);
  flag_large(holes, max_size, large, context);
  parallel_rows(context, image.extent(), [&](Index row) {
    holes.for_each_run(row, [&](Index run, Index begin, Index end) {
      if (large[holes.component_of(run)] == 0) return;
      std::memcpy(pixel_at(filled, row * width + begin), image.at(row * width + begin),
                  (end - begin) * size_of(image.type()));
    });
  });
}

Image fill_grey(const Dense& image, int connectivity, std::optional<Index> max_size, const Context& context) {
  const Extent& extent = image.extent();
  const Index bytes = size_of(image.type());
  const auto border_alone = [&](Index first, Index count, void* out) {
    fill_weakest(image.type(), Polarity::dark, out, count);
    const auto keep = [&](Index at, Index pixels) {
      std::memcpy(static_cast<char*>(out) + (at - first) * bytes, image.at(at), pixels * bytes);
    };
    for (Index start = first; start < first + count; start += extent.nx) {
      if (extent.is_border_row(start / extent.nx)) {
        keep(start, extent.nx);
      } else if (extent.row_ends_are_border()) {
        keep(start, 1);
        keep(start + extent.nx - 1, 1);
      }
    }
  };
  Image filled = grow_marker(image, Polarity::dark, connectivity, border_alone, context);
  if (max_size) restore_large_holes(image, connectivity, *max_size, filled, context.part(1, 1));
  return filled;
}

}  // namespace

Image fill_holes(const ImageView& image, const FillHolesOptions& options, const Context& context) {
  const Dense source = grey_input("image", image, context);
  const int connectivity = checked_connectivity(options.connectivity, image.rank());
  if (options.max_size && *options.max_size < 0)
    reject("max_size must be at least 0, not {}", *options.max_size);
  const auto fill = image.type() == PixelType::boolean ? fill_binary : fill_grey;
  if (!options.per_slice || image.rank() < 3) return fill(source, connectivity, options.max_size, context);

  Image result(image.type(), image.shape());
  const Context silent{.threads = context.threads};
  parallel_for(context, source.extent().nz, 1, [&](Index z, Index) {
    const Image plane =
        fill(Dense(source.view().slice(0, z), silent), connectivity, options.max_size, silent);
    std::memcpy(pixel_at(result, z * plane.size()), plane.data(), plane.size() * size_of(image.type()));
  });
  return result;
}

}  // namespace voxtide
