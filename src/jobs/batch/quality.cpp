#include "jobs/batch/quality.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/pixel_type.hpp"
#include "cpu/values.hpp"

namespace voxtide::batch {
namespace {

constexpr Index kSampledRows = 256;

// 255, 4095 and the like, also when shifted up to fill a wider type.
bool is_ceiling(double value) {
  if (value < 255 || value > 0xFFFFFFFF || value != std::floor(value)) return false;
  auto bits = static_cast<std::uint64_t>(value);
  bits >>= std::countr_zero(bits);
  return bits >= 255 && std::has_single_bit(bits + 1);
}

// A correction may have moved the ceiling. Far more pixels then have the top value than the one below it.
template <class T>
bool is_piled_up(std::span<const T> pixels, T top, Index at_top) {
  constexpr Index kLeastPile = 10;
  if (at_top < kLeastPile || at_top == std::ssize(pixels)) return false;
  T next = std::numeric_limits<T>::lowest();
  for (const T value : pixels) next = value < top && value > next ? value : next;
  return at_top > kLeastPile * std::ranges::count(pixels, next);
}

}  // namespace

double saturation(const ImageView& image, double nuclear_pixels, const Context& context) {
  if (image.size() == 0) return 0;
  const Dense grey(image, context);
  const double top = range_of(grey, context).high;
  return visit_grey(grey.type(), [&]<class T>(T) {
    const T* pixels = grey.data<T>();
    const Index width = grey.extent().nx;
    Index clipped = 0;
    for (const T* row = pixels; row != pixels + image.size(); row += width) {
      std::uint32_t in_row = 0;
      for (Index x = 0; x < width; ++x) in_row += row[x] == static_cast<T>(top) ? 1 : 0;
      clipped += in_row;
    }
    if (is_ceiling(top) ? clipped < 2
                        : !is_piled_up(std::span(pixels, image.size()), static_cast<T>(top), clipped))
      return 0.0;
    return std::min(
        static_cast<double>(clipped) / std::max(nuclear_pixels, static_cast<double>(image.size()) / 100),
        1.0);
  });
}

double edge_width(const ImageView& image, const Image& labels, double diameter) {
  const Extent extent = Extent::of(labels.shape());
  const Index reach = std::max<Index>(std::lround(diameter / 2), 3);
  double height = 0;
  double slope = 0;
  visit_grey(image.type(), [&]<class T>(T) {
    const Shape& strides = image.strides();
    for (Index row = 0; row < extent.rows(); row += extent.rows() / kSampledRows + 1) {
      const std::uint32_t* label = &labels.pixels<std::uint32_t>()[row * extent.nx];
      const char* start = static_cast<const char*>(image.data()) + row / extent.ny * strides.front() +
                          row % extent.ny * strides[strides.size() - 2];
      const auto value = [&](Index x) {
        return static_cast<double>(*reinterpret_cast<const T*>(start + x * strides.back()));
      };
      for (Index x = reach; x + reach <= extent.nx; ++x) {
        if ((label[x] == 0) == (label[x - 1] == 0)) continue;
        // Only crossings that lead from the background to deep within a nucleus.
        const Index left = x - reach;
        const Index right = x + reach - 1;
        if (label[left] != label[x - 1] || label[right] != label[x]) continue;
        const double inwards = label[x] != 0 ? 1 : -1;
        height += inwards * (value(right) - value(left));
        // Not the two pixels at the outline, between which the threshold has picked a step of the noise.
        slope += inwards * (value(x + 1) - value(x - 2)) / 3;
      }
    }
  });
  return height > 0 && slope > 0 ? height / slope : NAN;
}

}  // namespace voxtide::batch
