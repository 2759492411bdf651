#include "ops/measure/intensity.hpp"

#include <algorithm>

namespace voxtide::measuring {

void IntensitySums::operator+=(const IntensitySums& other) {
  const auto here = static_cast<double>(pixels);
  const auto there = static_cast<double>(other.pixels);
  const double between_means = other.float_sum / there - float_sum / here;
  float_deviations +=
      other.float_deviations + between_means * between_means * (here * there / (here + there));
  float_sum += other.float_sum;
  exact_sum += other.exact_sum;
  exact_squares += other.exact_squares;
  pixels += other.pixels;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
}

// A rounded sum could put the mean of equal values just beside them.
double IntensitySums::mean() const { return std::clamp(sum() / static_cast<double>(pixels), min, max); }

double IntensitySums::standard_deviation() const {
  if (min == max) return 0;
  const auto count = static_cast<double>(pixels);
  const double exact_deviations = difference_of_products(pixels, exact_squares, exact_sum, exact_sum) / count;
  return std::sqrt((exact_deviations + float_deviations) / count);
}

}  // namespace voxtide::measuring
