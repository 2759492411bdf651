#include <cmath>
#include <limits>

#include "core/checks.hpp"
#include "core/pixel_type.hpp"
#include "cpu/envelope.hpp"
#include "cpu/parallel.hpp"
#include "cpu/values.hpp"
#include "ops/background/surface.hpp"
#include "voxtide/filters.hpp"

namespace voxtide {
namespace {

constexpr double kLargestRadius = 10000;

void negated_paraboloid_erosion(Surface& surface, double radius, const Context& context) {
  const Cone cone{.metric = Metric::euclidean, .weight = 0.5 / radius, .any_sign = true};
  const Extent& extent = surface.extent;
  envelope_of_columns(surface.row(0), extent, 0, cone, context.part(0, 0.2));
  envelope_of_columns(surface.row(0), extent, 1, cone, context.part(0.2, 0.6));
  parallel_for(context.part(0.6, 1), extent.rows(), rows_per_task(extent.nx), [&](Index first, Index last) {
    RowEnvelope envelope(cone, extent.nx);
    for (Index row = first; row < last; ++row) {
      std::copy_n(surface.row(row), extent.nx, envelope.input());
      envelope.solve(surface.row(row));
      background_kernels().negate(surface.row(row), extent.nx, surface.row(row));
    }
  });
}

// The centres stay inside the image: from outside, a ball or paraboloid would climb into objects on the
// border.
void subtract_opening(const Relief& relief, const BackgroundOptions& options, Image& result,
                      const Context& context) {
  const Extent& extent = relief.image.extent();
  Surface surface(extent);
  parallel_rows(context.part(0, 0), extent, [&](Index row) { relief.read_row(row, surface.row(row)); });
  for (const Context& half : {context.part(0, 0.5), context.part(0.5, 1)}) {
    if (options.method == BackgroundMethod::paraboloid) {
      negated_paraboloid_erosion(surface, options.radius, half);
    } else {
      surface =
          negated_erosion(surface, {options.radius, static_cast<Index>(options.radius), false}, 0, half);
    }
  }
  parallel_for(context.part(1, 1), extent.rows(), rows_per_task(extent.nx), [&](Index first, Index last) {
    Buffer<float> scratch(extent.nx);
    for (Index row = first; row < last; ++row)
      relief.write_difference(row, surface.row(row), scratch.data(), result);
  });
}

}  // namespace

void Relief::read_row(Index row, float* out) const {
  read_pixels(image.type(), image.row(row), image.extent().nx, out, offset);
  if (negated) background_kernels().negate(out, image.extent().nx, out);
}

void Relief::write_difference(Index row, const float* background, float* scratch, Image& result) const {
  const Index width = image.extent().nx;
  const PixelType type = image.type();
  const bool whitens = negated && !is_float(type) && !is_signed_integer(type);
  // Float32 cannot count down from 2^32 - 1, so that type is flipped as integers.
  const bool flips = whitens && type == PixelType::uint32;
  const float white = type == PixelType::boolean ? 1 : type == PixelType::uint8 ? 255 : 65535;
  read_row(row, scratch);
  background_kernels().subtract(scratch, background, negated && !flips ? -1 : 1,
                                whitens && !flips ? white : 0, width);
  void* out = pixel_at(result, row * width);
  write_pixels(scratch, width, type, out);
  auto* wide = static_cast<std::uint32_t*>(out);
  if (flips) std::transform(wide, wide + width, wide, std::bit_not<>());
}

Image subtract_background(const ImageView& image, const BackgroundOptions& options, const Context& context) {
  validate(context);
  require_grey("image", image);
  require_positive("radius", options.radius);
  if (options.radius > kLargestRadius)
    reject("radius must be at most {}, not {}", kLargestRadius, options.radius);
  const Dense source(image, context.part(0, 0));
  const double least = size_of(image.type()) >= 4 ? moderate_range("image", source, context).low : 0;
  const Relief relief{source, fits_float(image.type()) ? 0 : least, options.light_background};
  Image result(image.type(), image.shape());
  if (result.size() == 0) return result;
  if (options.method == BackgroundMethod::rolling_ball) {
    subtract_rolling_ball(relief, options.radius, result, context);
  } else {
    subtract_opening(relief, options, result, context);
  }
  return result;
}

}  // namespace voxtide
