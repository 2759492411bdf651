#pragma once

#include "voxtide/context.hpp"
#include "voxtide/image.hpp"

namespace voxtide::batch {

/// The pixels that the camera clipped, as a share of those in nuclei, or of a hundredth of the field if that
/// is more. At most 1.
double saturation(const ImageView& image, double nuclear_pixels, const Context& context);

/// How many pixels the image takes to rise at the outlines of the labels: the height of their edges over
/// their slope. NaN without outlines.
double edge_width(const ImageView& image, const Image& labels, double diameter);

}  // namespace voxtide::batch
