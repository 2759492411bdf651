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

struct HysteresisOptions {
  /// 1 to the rank; no value is the rank.
  std::optional<int> connectivity = 1;
};

/// True on the regions of image > low that hold a pixel above `high`.
Image hysteresis(const ImageView& image, double low, double high, const HysteresisOptions& options = {},
                 const Context& context = {});

struct TwoPhaseOptions {
  /// Without a value, the least values of the middle and of the upper class of `two_level_otsu`.
  std::optional<double> low;
  std::optional<double> high;
};

/// The options with both thresholds filled in.
TwoPhaseOptions choose_phase_levels(const ImageView& image, const TwoPhaseOptions& options = {},
                                    const Context& context = {});

/// Parts a material into two phases: false below `low`, and true from `high` up. The pixels between are
/// decided in synchronous rounds: first by more than half of their face neighbours; once that changes
/// nothing, by the greater number of decided neighbours; and what is then left by the nearer threshold, the
/// upper at a tie.
Image two_phase(const ImageView& image, const TwoPhaseOptions& options = {}, const Context& context = {});

}  // namespace voxtide
