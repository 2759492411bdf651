#include "core/shape.hpp"

#include <algorithm>

#include "core/checks.hpp"

namespace voxtide {

Index pixel_count(const Shape& shape) {
  constexpr Index kMostPixels = Index{1} << 56;  // Byte counts and strides then cannot overflow.
  Index bound = 1;
  bool empty = false;
  for (const Index length : shape) {
    if (length < 0 || length > kMostPixels / bound) reject("shape {} is impossible", to_string(shape));
    bound *= std::max<Index>(length, 1);
    empty |= length == 0;
  }
  return empty ? 0 : bound;
}

void require_inside(const Shape& origin, const Shape& shape, const Shape& image) {
  bool inside = origin.size() == image.size() && shape.size() == image.size();
  for (std::size_t axis = 0; inside && axis < image.size(); ++axis)
    inside = origin[axis] >= 0 && shape[axis] >= 0 && shape[axis] <= image[axis] - origin[axis];
  if (!inside)
    reject("a box of {} at {} is outside shape {}", to_string(shape), to_string(origin), to_string(image));
}

}  // namespace voxtide
