#pragma once

#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "voxtide/context.hpp"
#include "voxtide/image.hpp"

namespace voxtide {

struct Histogram {
  std::vector<Index> counts;
  /// The centre of each bin.
  std::vector<double> values;
};

struct HistogramOptions {
  /// Equal bins from the least to the greatest value. Without it, floats get 256 bins, and integers one for
  /// each value in their range, or 2^20 bins if the range is wider than that.
  std::optional<Index> bins;
};

/// Throws InvalidArgument on NaN and infinity.
Histogram histogram(const ImageView& image, const HistogramOptions& options = {},
                    const Context& context = {});

enum class ThresholdMethod { otsu, li, triangle, isodata, mean };

/// A level such that the foreground is `image > level`. A constant image gives its value.
double threshold(const ImageView& image, ThresholdMethod method = ThresholdMethod::otsu,
                 const Context& context = {});
double threshold(const Histogram& histogram, ThresholdMethod method = ThresholdMethod::otsu);

/// The two levels that best part the values into three classes: up to the first, up to the second, and above.
std::pair<double, double> two_level_otsu(const ImageView& image, const Context& context = {});

struct Bounds {
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
};

/// True where lower < image <= upper. For float32, the bounds are first rounded to float32, as NumPy does.
Image binarize(const ImageView& image, const Bounds& bounds, const Context& context = {});

}  // namespace voxtide
