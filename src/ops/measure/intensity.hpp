#pragma once

#include <limits>

#include "ops/measure/exact.hpp"

namespace voxtide::measuring {

/// The values of some pixels. Integer pixels fill the exact sums and float pixels the float ones; the other
/// pair stays 0.
struct IntensitySums {
  Index pixels = 0;
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  Wide exact_sum = 0;
  Wide exact_squares = 0;
  double float_sum = 0;
  double float_deviations = 0;  // squared, from the mean

  void operator+=(const IntensitySums& other);

  double sum() const { return to_double(exact_sum) + float_sum; }
  double mean() const;
  double standard_deviation() const;
};

}  // namespace voxtide::measuring
