#include "ops/extrema/extrema.hpp"

#include "core/checks.hpp"
#include "cpu/components.hpp"
#include "cpu/values.hpp"
#include "ops/reconstruct/grow.hpp"
#include "voxtide/morphology.hpp"

namespace voxtide {
namespace {

Image h_extrema(const ImageView& image, double h, Polarity polarity, const ExtremaOptions& options,
                const Context& context) {
  require_non_negative("h", h);
  Dense source = grey_input("image", image, context);
  const int connectivity = checked_connectivity(options.connectivity, image.rank());
  const bool is_mask = image.type() == PixelType::boolean;
  if (is_mask && h >= 1) return Image::zeros(PixelType::boolean, image.shape());
  if (h > 0 && !is_mask) {
    const auto weaken = [&](Index first, Index count, void* out) {
      extrema_kernels().weaken(image.type(), polarity, source.at(first), count, h, out);
    };
    source = Dense(grow_marker(source, polarity, connectivity, weaken, context.part(0, 0.7)));
  }
  return regional_extrema(source, polarity, connectivity, context.part(0.7, 1))
      .unpack(image.shape(), context.part(1, 1));
}

}  // namespace

// Neighbouring crest pixels are equal, so a component of them is a whole plateau unless it leaks.
BitImage regional_extrema(const Dense& image, Polarity polarity, int connectivity, const Context& context) {
  const Extent& extent = image.extent();
  const Neighbourhood neighbourhood(extent, connectivity);
  BitImage crests(extent);
  if (image.type() == PixelType::boolean) {
    crests = BitImage::nonzero(image, context);
    if (polarity == Polarity::dark) crests.invert();
  } else {
    parallel_for(context.part(0, 0.5), extent.rows(), rows_per_task(extent.nx), [&](Index first, Index last) {
      extrema_kernels().find_crests(image, polarity, neighbourhood, first, last, crests);
    });
  }
  if (crests.is_full()) return BitImage(extent, Fill::zeros);
  if (image.type() == PixelType::boolean) return crests;

  const Context rest = context.part(0.5, 1);
  BitImage leaks(extent);
  parallel_rows(rest, extent, [&](Index row) {
    extrema_kernels().find_leaks(image, neighbourhood, crests, row, leaks.row(row));
  });
  const Components plateaus(std::move(crests), connectivity, rest);
  return plateaus.select(plateaus.holding(leaks, rest), false, rest);
}

Image h_maxima(const ImageView& image, double h, const ExtremaOptions& options, const Context& context) {
  return h_extrema(image, h, Polarity::bright, options, context);
}

Image h_minima(const ImageView& image, double h, const ExtremaOptions& options, const Context& context) {
  return h_extrema(image, h, Polarity::dark, options, context);
}

Image regional_maxima(const ImageView& image, const ExtremaOptions& options, const Context& context) {
  return h_maxima(image, 0, options, context);
}

Image regional_minima(const ImageView& image, const ExtremaOptions& options, const Context& context) {
  return h_minima(image, 0, options, context);
}

}  // namespace voxtide
