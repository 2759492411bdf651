#pragma once

#include <numbers>

#include "ops/inputs.hpp"
#include "voxtide/tomo.hpp"

// Checks and small measures that the parts of tomosynthesis share.
namespace voxtide::tomo {

/// No count above the noise is this low, and no line integral that a detector could measure is this high.
constexpr double kCountsFrom = 30;

inline double radians(double degrees) { return degrees * std::numbers::pi / 180; }

inline double height_of_detector(const Geometry& geometry) {
  return static_cast<double>(geometry.detector_shape[0]) * geometry.pixel_size;
}
inline double width_of_detector(const Geometry& geometry) {
  return static_cast<double>(geometry.detector_shape[1]) * geometry.pixel_size;
}

/// Of rank 3, with pixels, and of a grey type.
void require_stack(std::string_view name, const ImageView& image);

void require_views(std::string_view name, const ImageView& views, const Geometry& geometry);
void require_volume(std::string_view name, const ImageView& volume, const Geometry& geometry);

/// Float32 on the context's device, with values that no sum makes infinite.
struct Floats {
  Dense pixels;
  ValueRange range;
};
Floats float_input(std::string_view name, const ImageView& image, const Context& context);

/// Weights keep a type that float32 holds, since a float for each ray of a full scan takes a gigabyte.
std::optional<Dense> weights_input(const std::optional<ImageView>& weights, const ImageView& views,
                                   const Context& context);

inline std::optional<ImageView> view_of(const std::optional<Dense>& image) {
  return image ? std::optional(image->view()) : std::nullopt;
}

/// For steps that only the CPU has: a dense image of the current call in the CPU's memory, and back.
Dense on_host(const Dense& image);
Image from_host(Image image, const Context& context);

}  // namespace voxtide::tomo
