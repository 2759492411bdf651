#pragma once

#include "io/dicom/frames.hpp"
#include "io/metadata.hpp"

namespace voxtide::io::dicom {

/// The frames of a series as one image.
struct Stack {
  /// T, Z and C.
  Axes axes;
  /// In the order of those.
  std::vector<Frame> frames;
  PixelSize size;
  std::optional<Placement::Nifti> place;
  std::vector<std::string> doubts;
};

/// Frames at different places are slices. At one place they are channels if they differ in echo, segment,
/// energy or detector, and times otherwise. Throws FileError, naming `path`, if they make no grid.
Stack stack_of(const Path& path, const std::vector<Frames>& files);

}  // namespace voxtide::io::dicom
