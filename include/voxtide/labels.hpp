#pragma once

#include <optional>

#include "voxtide/context.hpp"
#include "voxtide/image.hpp"

namespace voxtide {

struct LabelOptions {
  /// 1 to the rank; no value is the rank.
  std::optional<int> connectivity;
};

/// Numbers the connected regions of nonzero pixels from 1, by the raster order of their first pixel. Gives
/// uint32.
Image label(const ImageView& mask, const LabelOptions& options = {}, const Context& context = {});

/// Clears every label that has a pixel on the border, and leaves the others their numbers. In a mask, which
/// is an image with one nonzero value, it clears the fully connected regions that touch the border. Booleans
/// stay booleans; labels come back as uint32. An axis of length 1 has no border.
Image clear_border(const ImageView& labels, const Context& context = {});

struct WatershedOptions {
  /// Integer labels, or booleans, which `label` numbers first. Without them, the labelled regional minima.
  std::optional<ImageView> markers;
  /// Only nonzero pixels are flooded.
  std::optional<ImageView> mask;
  std::optional<int> connectivity = 1;
  /// Clears each pixel that has a neighbour of a smaller nonzero label.
  bool lines = false;
};

/// Floods `image` from the markers, and gives uint32 labels; 0 outside the mask and where no flood arrives.
///
/// The answer does not depend on any order of processing. Each pixel gets the key (level, steps): the lowest
/// level at which a flood reaches it, and the fewest steps taken at that level. It takes the smallest label
/// among its neighbours of least key.
Image watershed(const ImageView& image, const WatershedOptions& options = {}, const Context& context = {});

}  // namespace voxtide
