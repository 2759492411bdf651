#pragma once

#include "io/dicom/frames.hpp"
#include "voxtide/tomo_files.hpp"

namespace voxtide::tomo {

using DicomFrame = io::dicom::Frame;

/// Takes from the tags what the settings leave open, and adds a note of where each value came from.
Geometry geometry_from_tags(const std::vector<DicomFrame>& frames, const ScanSettings& settings,
                            std::vector<std::string>& notes);

}  // namespace voxtide::tomo
