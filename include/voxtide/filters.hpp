#pragma once

#include <vector>

#include "voxtide/context.hpp"
#include "voxtide/image.hpp"

// Filters keep the pixel type, rounding and clamping integers, and throw InvalidArgument on NaN.
// Sizes are in pixels. Where they are a list, it has one value, or one for each axis.
namespace voxtide {

/// Convolves with a sampled Gaussian that is cut off at 4 sigma, repeating the edge pixels.
Image gaussian(const ImageView& image, const std::vector<double>& sigma, const Context& context = {});

enum class Footprint {
  ball,  ///< The offsets d with sum((d / radius)^2) <= 1.
  box,   ///< The offsets with |d| <= radius along each axis.
};

struct FootprintOptions {
  Footprint shape = Footprint::ball;
};

/// The least value under the footprint. Pixels outside the image are ignored.
Image erode(const ImageView& image, const std::vector<double>& radius, const FootprintOptions& options = {},
            const Context& context = {});

/// The greatest value under the footprint. Pixels outside the image are ignored.
Image dilate(const ImageView& image, const std::vector<double>& radius, const FootprintOptions& options = {},
             const Context& context = {});

enum class BackgroundMethod {
  rolling_ball,  ///< ImageJ's Subtract Background (Sternberg 1983), plane by plane.
  paraboloid,    ///< The true opening by the paraboloid -d^2 / (2 radius).
  exact_ball,    ///< The true opening by a ball. Its time grows with radius^rank.
};

struct BackgroundOptions {
  double radius = 50;
  BackgroundMethod method = BackgroundMethod::rolling_ball;
  /// For dark objects. The background of an unsigned image then becomes the type's greatest value, as in
  /// ImageJ.
  bool light_background = false;
};

/// Subtracts the surface that a ball traces as it rolls under the image.
Image subtract_background(const ImageView& image, const BackgroundOptions& options = {},
                          const Context& context = {});

}  // namespace voxtide
