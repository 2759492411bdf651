#pragma once

#include <cmath>

#include "voxtide/image.hpp"

// Integer arithmetic that keeps sums and hulls free of rounding.
namespace voxtide::measuring {

using Wide = __int128;

inline double to_double(Wide value) {
  // The 128-bit conversion is a library call.
  const auto narrow = static_cast<Index>(value);
  return narrow == value ? static_cast<double>(narrow) : static_cast<double>(value);
}

/// a b - c d, without the cancellation that ruins a variance of values with a large offset.
inline double difference_of_products(Wide a, Wide b, Wide c, Wide d) {
  const double estimate = to_double(a) * to_double(b) - to_double(c) * to_double(d);
  if (std::abs(estimate) >= 0x1p126) return estimate;
  // The products may wrap, but their difference fits.
  using Bits = unsigned __int128;
  return to_double(static_cast<Wide>(Bits(a) * Bits(b) - Bits(c) * Bits(d)));
}

/// Rounds down. `divisor` is positive.
inline Index floor_divide(Index value, Index divisor) { return value / divisor - (value % divisor < 0); }

}  // namespace voxtide::measuring
