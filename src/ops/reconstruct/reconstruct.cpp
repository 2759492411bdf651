#include "core/checks.hpp"
#include "cpu/components.hpp"
#include "cpu/values.hpp"
#include "ops/reconstruct/grow.hpp"
#include "voxtide/convert.hpp"
#include "voxtide/morphology.hpp"

namespace voxtide {
namespace {

Image reconstruct_binary(const ImageView& marker, const ImageView& mask, Polarity polarity, int connectivity,
                         const Context& context) {
  BitImage seeds = mask_input("marker", marker, context);
  BitImage bits = mask_input("mask", mask, context);
  if (polarity == Polarity::dark) {
    seeds.invert();
    bits.invert();
  }
  const Components regions(std::move(bits), connectivity, context);
  BitImage reached = regions.select(regions.holding(seeds, context), true, context);
  if (polarity == Polarity::dark) reached.invert();
  return reached.unpack(mask.shape(), context);
}

Image grow(Image values, const Dense& mask, Polarity polarity, int connectivity,
           Callback<Index, Index, void*> prepare, const Context& context) {
  const Extent& extent = mask.extent();
  const wavefront::Wave wave{wavefront::Rule::under_mask,
                             mask.type(),
                             KeyCode::of(mask.type(), polarity),
                             extent,
                             Neighbourhood(extent, connectivity),
                             values.data(),
                             mask.at(0)};
  const auto prepare_rows = [&](Index first, Index last) {
    prepare(first * extent.nx, (last - first) * extent.nx, pixel_at(values, first * extent.nx));
  };
  wavefront::spread(wave, prepare_rows, context);
  return values;
}

Image filter_by_reconstruction(const ImageView& image, const std::vector<double>& radius, Polarity polarity,
                               const ByReconstructionOptions& options, const Context& context) {
  const Dense source = grey_input("image", image, context);
  const int connectivity = checked_connectivity(options.connectivity, image.rank());
  Image marker = (polarity == Polarity::bright ? erode : dilate)(source.view(), radius, {options.shape},
                                                                 context.part(0, 0.3));
  if (image.type() == PixelType::boolean)
    return reconstruct_binary(marker, source.view(), polarity, connectivity, context.part(0.3, 1));
  return grow(
      std::move(marker), source, polarity, connectivity, [](Index, Index, void*) {}, context.part(0.3, 1));
}

}  // namespace

Image grow_marker(const Dense& mask, Polarity polarity, int connectivity,
                  Callback<Index, Index, void*> write_marker, const Context& context) {
  return grow(Image(mask.type(), mask.shape()), mask, polarity, connectivity, write_marker, context);
}

Image reconstruct(const ImageView& marker, const ImageView& mask, const ReconstructOptions& options,
                  const Context& context) {
  require_grey("mask", mask);
  require_same_shape("marker", marker, "mask", mask);
  const int connectivity = checked_connectivity(options.connectivity, mask.rank());
  const Polarity polarity = options.method == ReconstructMethod::dilation ? Polarity::bright : Polarity::dark;
  if (mask.type() == PixelType::boolean)
    return reconstruct_binary(marker, mask, polarity, connectivity, context);

  const Dense limit = grey_input("mask", mask, context);
  Dense start = grey_input("marker", marker, context);
  if (marker.type() != mask.type()) start = Dense(convert(start.view(), mask.type(), context.part(0, 0)));
  const auto clip = [&](Index first, Index count, void* out) {
    strongest_of(mask.type(), opposite(polarity), start.at(first), limit.at(first), count, out);
  };
  return grow_marker(limit, polarity, connectivity, clip, context);
}

Image opening_by_reconstruction(const ImageView& image, const std::vector<double>& radius,
                                const ByReconstructionOptions& options, const Context& context) {
  return filter_by_reconstruction(image, radius, Polarity::bright, options, context);
}

Image closing_by_reconstruction(const ImageView& image, const std::vector<double>& radius,
                                const ByReconstructionOptions& options, const Context& context) {
  return filter_by_reconstruction(image, radius, Polarity::dark, options, context);
}

}  // namespace voxtide
