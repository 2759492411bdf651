#include "voxtide/threshold.hpp"

#include "core/pixel_type.hpp"
#include "cpu/parallel.hpp"
#include "ops/threshold/levels.hpp"
#include "ops/threshold/mean.hpp"
#include "ops/tiled.hpp"

namespace voxtide {
namespace {

void require_pixels(const Source& image) {
  if (image.size() == 0) reject_image("image has no pixels: its shape is {}", to_string(image.shape()));
}

// In pieces that take no notice of rows, which may be short.
Image between(OnCpu, const Dense& image, const Bounds& bounds, const Context& context) {
  constexpr Index kPiece = 4096;
  const std::pair<double, double> values = values_between(image.type(), bounds.lower, bounds.upper);
  Image mask(PixelType::boolean, image.shape());
  parallel_for(context, mask.size(), kTaskPixels, [&](Index first, Index last) {
    std::array<Word, kPiece / 64 + 1> bits{};
    for (Index start = first; start < last; start += kPiece) {
      const Index count = std::min(kPiece, last - start);
      bit_kernels().pack_between(image.type(), image.at(start), count, values.first, values.second,
                                 bits.data());
      bit_kernels().unpack(bits.data(), count, &mask.pixels<std::uint8_t>()[start]);
    }
  });
  return mask;
}

Image between(OnGpu, const Dense& image, const Bounds& bounds, const Context& context) {
  return gpu::BitImage::between(image, bounds.lower, bounds.upper, context.part(0, 0.5))
      .unpack(image.shape(), context.part(0.5, 1));
}

}  // namespace

double threshold(const Source& image, ThresholdMethod method, const Context& context) {
  require_grey_type("image", image.type());
  require_pixels(image);
  if (method == ThresholdMethod::mean) return exact_mean(image, context);
  // Li's method is defined on the values themselves, so floats get fine bins.
  const bool fine = method == ThresholdMethod::li && is_float(image.type());
  return threshold(histogram(image, fine ? HistogramOptions{65536} : HistogramOptions{}, context), method);
}

std::pair<double, double> two_level_otsu(const Source& image, const Context& context) {
  require_pixels(image);
  return two_otsu_levels(histogram(image, {}, context));
}

void binarize(const Source& image, Sink& out, const Bounds& bounds, const Context& context) {
  require_ordered("lower", bounds.lower, "upper", bounds.upper);
  const auto apply = [&](const ImageView& pixels, const Context& where) {
    return dispatch(where, {pixels.device()}, [&]<class On>(On on) {
      const Dense source = grey_input("image", pixels, where);
      return between(on, source, bounds, where);
    });
  };
  tiles::map_windows(image, out, PixelType::boolean, {size_of(image.type()) + 2, {}}, apply, context);
}

double threshold(const ImageView& image, ThresholdMethod method, const Context& context) {
  return threshold(Source(image), method, context);
}

std::pair<double, double> two_level_otsu(const ImageView& image, const Context& context) {
  return two_level_otsu(Source(image), context);
}

Image binarize(const ImageView& image, const Bounds& bounds, const Context& context) {
  return tiles::gathered([&](Sink& out) { binarize(Source(image), out, bounds, context); });
}

}  // namespace voxtide
