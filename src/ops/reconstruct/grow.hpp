#pragma once

#include "cpu/dense.hpp"
#include "cpu/wavefront/spread.hpp"

namespace voxtide {

/// The grey reconstruction under (or over) `mask`. `write_marker(first, count, out)` writes those pixels of
/// the marker, which are whole rows and nowhere stronger than the mask.
Image grow_marker(const Dense& mask, Polarity polarity, int connectivity,
                  Callback<Index, Index, void*> write_marker, const Context& context);

}  // namespace voxtide
