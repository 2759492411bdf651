#pragma once

#include <optional>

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

struct NearestOptions {
  Spacing spacing;
};

/// For each pixel, the raster index of the nearest zero pixel, the lowest at a tie, as int64; -1 where there
/// is none.
Image nearest(const ImageView& mask, const NearestOptions& options = {}, const Context& context = {});

struct ExpandOptions {
  /// In units of the spacing. Without it, the labels share the whole image.
  std::optional<double> distance;
  Spacing spacing;
};

/// Gives each pixel the label of the nearest labelled pixel within the distance, the one of lowest raster
/// index at a tie. Gives uint32.
Image expand_labels(const ImageView& labels, const ExpandOptions& options = {}, const Context& context = {});

}  // namespace voxtide
