#pragma once

#include "voxtide/threshold.hpp"

namespace voxtide {

/// Two-level Otsu on a histogram. With fewer than three occupied bins, both levels are the first of them.
std::pair<double, double> two_otsu_levels(const Histogram& histogram);

}  // namespace voxtide
