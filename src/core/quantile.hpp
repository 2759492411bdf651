#pragma once

#include <algorithm>
#include <span>

#include "voxtide/image.hpp"

namespace voxtide {

/// Reorders the values, of which there is at least one.
template <class T>
T quantile(std::span<T> values, double share) {
  const auto place = values.begin() + static_cast<Index>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace voxtide
