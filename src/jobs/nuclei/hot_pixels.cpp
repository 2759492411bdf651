#include <cmath>

#include "jobs/nuclei/passes.hpp"
#include "jobs/nuclei/statistics.hpp"
#include "jobs/nuclei/steps.hpp"
#include "voxtide/convert.hpp"

namespace voxtide::nuclei_job {
namespace {

constexpr Index kRing = 8;

// Bright pixels that are alone or in pairs along their row.
std::vector<Index> lone_pixels(const BitImage& bright) {
  std::vector<Index> pixels;
  for (Index row = 0; row < bright.extent().rows(); ++row) {
    bright.for_each_run(row, [&](Index begin, Index end) {
      for (Index x = begin; x < end && end - begin <= 2; ++x) pixels.push_back(row * bright.extent().nx + x);
    });
  }
  return pixels;
}

// The neighbours of each pixel within its plane, mirrored at the border.
std::vector<Index> rings_of(const std::vector<Index>& pixels, const Extent& extent) {
  const auto step = [](Index place, Index by, Index length) {
    return place + by < 0 || place + by >= length ? -by : by;
  };
  std::vector<Index> rings;
  for (const Index i : pixels) {
    for (Index k = 0; k < 9; ++k) {
      if (k == 4) continue;
      rings.push_back(i + step(i / extent.nx % extent.ny, k / 3 - 1, extent.ny) * extent.nx +
                      step(i % extent.nx, k % 3 - 1, extent.nx));
    }
  }
  return rings;
}

}  // namespace

std::optional<Image> without_hot_pixels(const Field& field, double greatest, const Context& context) {
  const Extent& extent = field.image.extent();
  if (std::min(extent.ny, extent.nx) < 2) return std::nullopt;
  std::vector<double> sample =
      values_at<double>(field.image, sample_places(extent.size(), 2 * kNoiseSamples));
  const double usual = quantile<double>(sample, 0.99) - field.offset;
  // The blur copes with milder ones, and most images are spared the search.
  if (greatest <= field.offset + 3 * usual) return std::nullopt;

  const std::vector<Index> suspects = lone_pixels(pixels_above(field, field.offset + 2 * usual, context));
  const std::vector<double> values = values_at<double>(field.image, suspects);
  const std::vector<Index> places = rings_of(suspects, extent);
  const std::vector<double> rings = values_at<double>(field.image, places);
  std::vector<Index> pairs;
  for (Index k = 0; k < std::ssize(suspects); ++k) {
    const std::span ring(&rings[k * kRing], kRing);
    std::array<Index, kRing> order{0, 1, 2, 3, 4, 5, 6, 7};
    std::ranges::sort(order, {}, [&](Index n) { return std::pair(ring[n], n); });
    // No lens makes so sharp a peak. The two brightest neighbours may be hot as well.
    if (values[k] - field.offset <= 2 * (ring[order[5]] - field.offset) + usual) continue;
    pairs.insert(pairs.end(), {suspects[k], places[k * kRing + order[3]]});
  }
  if (pairs.empty()) return std::nullopt;
  const Dense source = field.image.type() == PixelType::float64
                           ? Dense(shrink(field.blocks(0), field.image, field.offset, context))
                           : Dense::of(field.image);
  Image mended = copy(source, context);
  Passes::of(context).copy_pixels(pairs, source, mended);
  return mended;
}

}  // namespace voxtide::nuclei_job
