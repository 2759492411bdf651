#pragma once

#include "voxtide/context.hpp"
#include "voxtide/image.hpp"

namespace voxtide {

enum class Metric { euclidean, cityblock, chessboard };

struct DistanceOptions {
  Spacing spacing;
  Metric metric = Metric::euclidean;
  /// Counts the outside as zero. An axis of length 1 has no border.
  bool border = false;
};

/// The exact distance from each nonzero pixel to the nearest zero pixel, as float32 in units of the spacing;
/// infinity where there is none. Linear time.
Image distance(const ImageView& mask, const DistanceOptions& options = {}, const Context& context = {});

}  // namespace voxtide
