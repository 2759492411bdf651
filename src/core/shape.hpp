#pragma once

#include "voxtide/image.hpp"

// Shapes and boxes of any rank.
namespace voxtide {

/// Throws InvalidArgument for a negative length, or more pixels than any memory holds.
Index pixel_count(const Shape& shape);

/// Throws InvalidArgument unless the box lies within the image.
void require_inside(const Shape& origin, const Shape& shape, const Shape& image);

}  // namespace voxtide
