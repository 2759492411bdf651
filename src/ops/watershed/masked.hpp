#pragma once

#include "cpu/bit_image.hpp"

namespace voxtide {

/// The watershed within a mask. Its components are independent, and one with a single marker label needs no
/// flood. `marked` has the nonzero markers. `labels` is 0 outside the mask, and may be the same array as
/// `markers`.
void flood_in_mask(const Dense& image, const std::uint32_t* markers, const BitImage& marked, BitImage mask,
                   int connectivity, std::uint32_t* labels, const Context& context);

}  // namespace voxtide
