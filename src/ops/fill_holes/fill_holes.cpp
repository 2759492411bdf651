#include <cstring>

#include "cpu/parallel.hpp"
#include "ops/fill_holes/steps.hpp"
#include "ops/tiled.hpp"
#include "voxtide/morphology.hpp"

namespace voxtide {
namespace {

using namespace filling;

template <class On, class Bits = typename On::Bits>
Bits staying(Bits zeros, const Drains<Bits>& drains, std::optional<Index> max_size, const Context& context) {
  if constexpr (std::is_same_v<On, OnCpu>) {
    if (auto drained = max_size ? std::nullopt : drain_quickly(zeros, drains)) return std::move(*drained);
  }
  const typename On::Regions background(std::move(zeros), drains.neighbourhood, context.part(0, 0.7));
  const Context rest = context.part(0.7, 1);
  auto stays = background.holding(drains.border, rest);
  if (max_size) background.flag_larger(*max_size, stays, rest);
  return background.select(stays, true, rest);
}

template <class On>
Image fill_binary(const Dense& image, const Drains<typename On::Bits>& drains, std::optional<Index> max_size,
                  const Context& context) {
  auto zeros = On::Bits::nonzero(image, context.part(0, 0.1));
  zeros.invert();
  auto filled = staying<On>(std::move(zeros), drains, max_size, context.part(0.1, 0.9));
  filled.invert();
  return filled.unpack(image.shape(), context.part(0.9, 1));
}

template <class On>
Image fill(On on, const Dense& image, const Drains<typename On::Bits>& drains, std::optional<Index> max_size,
           const Context& context) {
  if (image.type() == PixelType::boolean) return fill_binary<On>(image, drains, max_size, context);
  Image filled = fill_grey(image, drains, context);
  if (!max_size) return filled;
  const Context last = context.part(1, 1);
  const typename On::Regions holes(raised_pixels(on, image, filled, last), drains.neighbourhood, last);
  auto large = holes.no_flags();
  holes.flag_larger(*max_size, large, last);
  restore(image, holes.select(large, true, last), filled, last);
  return filled;
}

Image fill_planes(OnGpu on, const Dense& image, int connectivity, std::optional<Index> max_size,
                  const Context& context) {
  const Extent& extent = image.extent();
  return fill(on, image, {gpu::BitImage::border(extent, true), {{1, extent.ny, extent.nx}, connectivity}},
              max_size, context);
}

Image fill_planes(OnCpu on, const Dense& image, int connectivity, std::optional<Index> max_size,
                  const Context& context) {
  const Extent flat{1, image.extent().ny, image.extent().nx};
  const Drains<BitImage> drains{BitImage::border(flat), {flat, connectivity}};
  Image result(image.type(), image.shape());
  parallel_for(context, image.extent().nz, 1, [&](Index z, Index) {
    const Image plane =
        fill(on, Dense::of(image.view().slice(0, z)), drains, max_size, {.threads = context.threads});
    std::memcpy(pixel_at(result, z * plane.size()), plane.data(), plane.size() * size_of(image.type()));
  });
  return result;
}

}  // namespace

Image fill_holes(const ImageView& image, const FillHolesOptions& options, const Context& context) {
  if (tiles::may_help(image, context))
    return tiles::gathered([&](Sink& out) { fill_holes(Source(image), out, options, context); });
  return dispatch(context, {image.device()}, [&]<class On>(On on) {
    const Dense source = grey_input("image", image, context);
    const int connectivity = checked_connectivity(options.connectivity, image.rank());
    require_max_size(options.max_size);
    if (options.per_slice && image.rank() == 3)
      return fill_planes(on, source, connectivity, options.max_size, context);
    const Extent& extent = source.extent();
    return fill(on, source, {On::Bits::border(extent), {extent, connectivity}}, options.max_size, context);
  });
}

}  // namespace voxtide
