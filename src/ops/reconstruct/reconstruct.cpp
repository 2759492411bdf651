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

}  // namespace

Image grow_marker(const Dense& mask, Polarity polarity, int connectivity,
                  Callback<Index, Index, void*> write_marker, const Context& context) {
  Image result(mask.type(), mask.shape());
  const Extent& extent = mask.extent();
  const wavefront::Wave wave{wavefront::Rule::under_mask,
                             mask.type(),
                             KeyCode::of(mask.type(), polarity),
                             extent,
                             Neighbourhood(extent, connectivity),
                             result.data(),
                             mask.at(0)};
  const auto prepare = [&](Index first, Index last) {
    write_marker(first * extent.nx, (last - first) * extent.nx, pixel_at(result, first * extent.nx));
  };
  wavefront::spread(wave, prepare, context);
  return result;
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

}  // namespace voxtide
