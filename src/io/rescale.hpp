#pragma once

#include <span>

#include "voxtide/image.hpp"

namespace voxtide::io {

/// From stored values to those that a scanner means, as NIfTI and DICOM state it.
struct Rescale {
  double slope = 1;
  double intercept = 0;

  bool changes_values() const { return slope != 1 || intercept != 0; }
};

/// The type that holds what any of these make of values of so many bits: the stored type if none changes
/// them, int16 or int32 for whole numbers, and otherwise float32, or float64 where that would lose stored
/// bits.
PixelType rescaled_type(PixelType stored, Index bits, std::span<const Rescale> rescales);

/// `type` is from `rescaled_type`. The two ranges must not overlap.
void apply(const Rescale& rescale, const ImageView& stored, PixelType type, void* out);

}  // namespace voxtide::io
