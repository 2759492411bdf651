#pragma once

#include "ops/measure/intensity.hpp"
#include "ops/measure/objects.hpp"
#include "tiles/grid.hpp"
#include "voxtide/measure.hpp"

namespace voxtide::measuring {

/// The checked arguments, without their pixels.
struct Setting {
  Shape shape;
  PerAxis spacing;
  std::vector<std::string> names;
};
Setting setting_of(const ImageView& labels, const std::vector<Channel>& intensity,
                   const MeasureOptions& options);

/// Within `dispatch`.
std::vector<Dense> checked_channels(const std::vector<Channel>& intensity, const Context& context);

/// For each channel and each object.
using ChannelSums = std::vector<std::vector<IntensitySums>>;

/// It takes the channels' pixels, or their sums.
Table table_of(const Objects& objects, const Setting& setting, std::vector<Dense> channels, ChannelSums sums,
               const Context& context);

// Across tiles, an object within one tile is measured there. The others send their runs and sums.

using Labels = std::vector<std::uint32_t>;
Labels labels_in(const ImageView& labels, const Context& context);

/// For each tile, its labels that another has too.
std::vector<Labels> shared_labels(std::vector<Labels> of_tiles, const Context& context);

/// Parts of objects. There are sums for each label that the runs have, in order.
struct Fragments {
  std::vector<PlacedRun> runs;
  ChannelSums sums;
};

struct Measured {
  Table table;
  Fragments shared;
};
Measured measure_tile(const Setting& setting, const tiles::Box& box, const ImageView& labels,
                      const std::vector<ImageView>& channels, const Labels& shared, const Context& context);

/// The table of the whole image.
Table join_tiles(const Setting& setting, std::vector<Measured> tiles, const Context& context);

}  // namespace voxtide::measuring
