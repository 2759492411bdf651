#include <algorithm>

#include "core/checks.hpp"
#include "voxtide/tiling.hpp"

namespace voxtide::wavefront {

// The first and last tile of an axis lack one halo, so they are a pixel longer than the step.
Tiling::Tiling(const Triple& image, const Triple& window) : image_(image) {
  for (int axis = 0; axis < 3; ++axis) {
    const bool whole = image[axis] <= window[axis];
    if (!whole && window[axis] < 4)
      reject("window must be at least 4 pixels along each axis, not {}", window[axis]);
    step_[axis] = window[axis] - 2;
    counts_[axis] = whole ? std::min<Index>(image[axis], 1) : divide_up(image[axis] - 2, step_[axis]);
  }
}

Box Tiling::tile(Index index) const {
  const Triple at = position(index);
  Box box{};
  for (int axis = 0; axis < 3; ++axis) {
    box.begin[axis] = at[axis] == 0 ? 0 : at[axis] * step_[axis] + 1;
    box.end[axis] = at[axis] + 1 == counts_[axis] ? image_[axis] : (at[axis] + 1) * step_[axis] + 1;
  }
  return box;
}

Box Tiling::window(const Box& tile) const {
  Box box{};
  for (int axis = 0; axis < 3; ++axis) {
    box.begin[axis] = std::max<Index>(tile.begin[axis] - 1, 0);
    box.end[axis] = std::min(tile.end[axis] + 1, image_[axis]);
  }
  return box;
}

}  // namespace voxtide::wavefront
