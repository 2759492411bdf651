#pragma once

#include "core/neighbourhood.hpp"
#include "cpu/bit_image.hpp"
#include "cpu/order.hpp"

namespace voxtide {

/// The regional maxima (bright) or minima (dark).
BitImage regional_extrema(const Dense& image, Polarity polarity, int connectivity, const Context& context);

struct ExtremaKernels {
  /// Moves `count` pixels by `h` towards the weak end, saturating.
  void (*weaken)(PixelType, Polarity, const void* pixels, Index count, double h, void* out);
  /// For rows `first` to `last`: the pixels that have no stronger neighbour, and are not of the weakest
  /// value.
  void (*find_crests)(const Dense&, Polarity, const Neighbourhood&, Index first, Index last,
                      BitImage& crests);
  /// The crest pixels with an equal neighbour that is not on a crest, and so leads to a stronger pixel.
  void (*find_leaks)(const Dense&, const Neighbourhood&, const BitImage& crests, Index row, Word* leaks);
};
const ExtremaKernels& extrema_kernels();

}  // namespace voxtide
