#pragma once

#include <array>

#include "ops/flat_morphology/sections.hpp"

namespace voxtide {

/// Whether the footprint is narrow enough to be shifted within vectors, and has few rows. That is quicker
/// than a plan's passes through a buffer.
bool is_small(const Sections& sections, PixelType type);

/// As `filter_on_cpu`, for a small footprint.
Image filter_directly(const Dense& image, const Extent& extent, const Sections& sections, Polarity polarity,
                      const Context& context);

constexpr Index kMostSmallReach = 3;

/// The rows of a footprint by their half-width, as offsets in pixels.
using RowsByReach = std::array<std::vector<Index>, kMostSmallReach + 1>;

struct SmallFilterKernels {
  Index vector_bytes;
  /// Filters `rows` rows in a row, for all of which the footprint's rows exist. Some reach `reach`.
  void (*filter_rows)(PixelType, Polarity, const RowsByReach&, Index reach, const void* in, Index width,
                      Index rows, void* out);
};
const SmallFilterKernels& small_filter_kernels();

}  // namespace voxtide
