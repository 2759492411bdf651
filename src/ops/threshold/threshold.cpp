#include "voxtide/threshold.hpp"

#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "core/pixel_type.hpp"
#include "cpu/bit_image.hpp"
#include "cpu/parallel.hpp"
#include "cpu/values.hpp"
#include "ops/threshold/levels.hpp"

namespace voxtide {
namespace {

void require_pixels(const ImageView& image) {
  if (image.size() == 0) reject_image("image has no pixels: its shape is {}", to_string(image.shape()));
}

// Sums in fixed blocks and lanes, so the result does not depend on the threads.
double exact_mean(const Dense& image, const Context& context) {
  const ValueRange range = finite_range("image", image, context);
  const Index size = image.view().size();
  std::vector<double> sums(divide_up(size, kTaskPixels));
  parallel_for(context, size, kTaskPixels, [&](Index first, Index last) {
    std::array<double, 512> values{};
    std::array<double, 512> lanes{};
    for (Index start = first; start < last; start += std::ssize(values)) {
      const Index count = std::min(std::ssize(values), last - start);
      read_pixels(image.type(), image.at(start), count, values.data());
      for (Index i = 0; i < count; ++i) lanes[i] += values[i];
    }
    sums[first / kTaskPixels] = std::accumulate(lanes.begin(), lanes.end(), 0.0);
  });
  return std::clamp(std::accumulate(sums.begin(), sums.end(), 0.0) / static_cast<double>(size), range.low,
                    range.high);
}

}  // namespace

double threshold(const ImageView& image, ThresholdMethod method, const Context& context) {
  validate(context);
  require_grey_type("image", image.type());
  require_pixels(image);
  if (method == ThresholdMethod::mean) return exact_mean(Dense(image, context), context);
  // Li's method is defined on the values themselves, so floats get fine bins.
  const bool fine = method == ThresholdMethod::li && is_float(image.type());
  return threshold(histogram(image, fine ? HistogramOptions{65536} : HistogramOptions{}, context), method);
}

std::pair<double, double> two_level_otsu(const ImageView& image, const Context& context) {
  require_pixels(image);
  return two_otsu_levels(histogram(image, {}, context));
}

Image binarize(const ImageView& image, const Bounds& bounds, const Context& context) {
  require_ordered("lower", bounds.lower, "upper", bounds.upper);
  const Dense source = grey_input("image", image, context);
  return BitImage::between(source, bounds.lower, bounds.upper, context.part(0, 0.5))
      .unpack(image.shape(), context.part(0.5, 1));
}

}  // namespace voxtide
