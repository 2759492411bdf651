#pragma once

#include <string>
#include <vector>

#include "voxtide/context.hpp"
#include "voxtide/image.hpp"
#include "voxtide/table.hpp"

namespace voxtide {

/// Grey values to measure within each object.
struct Channel {
  ImageView image;

  /// The columns are `intensity_mean` and so on when this is empty, and `intensity_mean_<name>` otherwise.
  std::string name;
};

struct MeasureOptions {
  /// The unit of every length, area, volume and centroid. Bounding boxes stay in pixels.
  Spacing spacing;
};

/// Size, shape and intensity of each object in a 2-D or 3-D image of labels: one row for each label that is
/// present, in ascending order. 0 is background, labels may be sparse, and an object need not be connected.
/// docs/measurements.md defines the columns. `label` and the bounding box are int64, `touches_border` is
/// boolean, and the rest are doubles.
///
/// Throws InvalidArgument on NaN in a channel, and on two channels with one name.
Table measure(const ImageView& labels, const std::vector<Channel>& intensity = {},
              const MeasureOptions& options = {}, const Context& context = {});

}  // namespace voxtide
