#include "ops/tomo/inputs.hpp"

#include "gpu/values.hpp"
#include "ops/tomo/updates.h"
#include "voxtide/convert.hpp"

namespace voxtide::tomo {
namespace {

Dense as_float(Dense image, const Context& context) {
  if (image.type() == PixelType::float32) return image;
  return Dense(convert(image, PixelType::float32, context));
}

}  // namespace

void require_stack(std::string_view name, const ImageView& image) {
  if (image.rank() != 3 || image.size() == 0)
    reject_image("{} must be a stack of 3 axes, but its shape is {}", name, to_string(image.shape()));
  require_grey(name, image);
}

void require_views(std::string_view name, const ImageView& views, const Geometry& geometry) {
  validate(geometry);
  require_stack(name, views);
  const Shape& found = views.shape();
  if (found[0] != geometry.views()) {
    reject_image(
        "{} holds {} views, but the geometry has {} sources; give an angle or a source for each view", name,
        found[0], geometry.views());
  }
  if (found != geometry.shape_of_views()) {
    const auto [rows, columns] = geometry.detector_shape;
    reject_image("{} has {} x {} pixels (y, x), but the geometry's detector_shape is {} x {}; {}", name,
                 found[1], found[2], rows, columns,
                 found[1] == columns && found[2] == rows
                     ? "transpose the views, so that the source moves along y"
                     : "check the preset and the binning");
  }
}

void require_volume(std::string_view name, const ImageView& volume, const Geometry& geometry) {
  validate(geometry);
  require_stack(name, volume);
  if (volume.shape() != geometry.shape_of_volume()) {
    reject_image(
        "{} has the shape {}, but the geometry's volume_shape is {}; check the thickness and the binning",
        name, to_string(volume.shape()), to_string(geometry.shape_of_volume()));
  }
}

Floats float_input(std::string_view name, const ImageView& image, const Context& context) {
  const Context start = context.part(0, 0);
  Dense pixels = placed(name, image, start);
  const ValueRange range = finite_range(name, pixels, start);
  require_within(name, range, MOST_ATTENUATION);
  return {as_float(std::move(pixels), start), range};
}

std::optional<Dense> weights_input(const std::optional<ImageView>& weights, const ImageView& views,
                                   const Context& context) {
  constexpr double kHeaviest = 1e6;
  if (!weights) return std::nullopt;
  require_same_shape("weights", *weights, "views", views);
  const Context start = context.part(0, 0);
  Dense pixels = grey_input("weights", *weights, start);
  const ValueRange range = finite_range("weights", pixels, start);
  require_within("weights", range, kHeaviest);
  if (range.low < 0) reject_image("weights must not be negative, but holds {:g}", range.low);
  if (range.high == 0) reject_image("weights is 0 for every ray");
  return fits_float(pixels.type()) ? std::move(pixels) : as_float(std::move(pixels), start);
}

Dense on_host(const Dense& image) {
  return image.is_on_device() ? Dense(gpu::download(image)) : Dense::of(image);
}

Image from_host(Image image, const Context& context) {
  return context.is_cpu() ? std::move(image) : gpu::upload(image);
}

}  // namespace voxtide::tomo
