#pragma once

#include "jobs/nuclei/formulas.h"
#include "voxtide/image.hpp"

namespace voxtide {

struct NucleiKernels {
  /// The steps of `creases` are in pixels of the raster.
  void (*classify)(const float* values, const float* background, const float* peak, Levels levels,
                   Creases creases, Index count, std::uint8_t* mask, std::uint8_t* brightness);
  void (*weigh)(const float* depth, const std::uint8_t* brightness, float dark, float per_level, Index count,
                float* out);
  void (*renumber)(const std::uint32_t* table, Index count, std::uint32_t* labels);
};
const NucleiKernels& nuclei_kernels();

}  // namespace voxtide
