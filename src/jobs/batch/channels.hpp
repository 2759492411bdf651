#pragma once

#include "jobs/batch/plan.hpp"
#include "voxtide/error.hpp"
#include "voxtide/io.hpp"
#include "voxtide/measure.hpp"

namespace voxtide::batch {

/// What a bare number means: the channel with that number in its name, or the place from 0.
enum class Numbering : std::uint8_t { by_name, by_place };

class UnclearChannel : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

/// The place of the channel that `wanted` names. Where it is empty, there must be one channel, or one that is
/// named after a nuclear stain. Throws UnclearChannel.
std::size_t nuclear_channel(const std::vector<std::string>& names, const std::string& wanted,
                            Numbering numbering);

/// The pixels of a field.
struct FieldImages {
  std::vector<Image> owned;
  /// Grey images of one shape. A lone one has no name.
  std::vector<Channel> channels;
  std::size_t nuclear = 0;
  /// Empty if no pixel size is known.
  Spacing spacing;
  std::string unit;
  std::vector<std::string> warnings;

  const ImageView& nuclear_image() const { return channels[nuclear].image; }

  /// The options with a spacing for each axis, which also says that a narrow volume is not a colour picture.
  NucleiOptions with_spacing(NucleiOptions options) const;
};

/// Reads every channel, or where they have files of their own and `nuclear_only` is set, just that one.
/// Throws Error.
FieldImages read_field(const FieldFiles& field, const Plate& plate, const BatchOptions& options,
                       bool nuclear_only, const Context& context);

}  // namespace voxtide::batch
