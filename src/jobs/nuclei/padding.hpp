#pragma once

#include "jobs/nuclei/steps.hpp"

namespace voxtide::nuclei_job {

/// The recorded part of an image that registration or stitching has padded with its least value. Beside such
/// a margin, the camera's own offset would look like one huge object.
struct Unpadded {
  Shape origin;
  /// Corners that a rotation left empty hold the level of the background.
  Image pixels;

  /// No value for an image without padding.
  static std::optional<Unpadded> find(const Field& field, const Context& context);
};

}  // namespace voxtide::nuclei_job
