#include <cmath>

#include "reference/operations.hpp"
#include "support/testing.hpp"
#include "voxtide/labels.hpp"

namespace voxtide::test {
namespace {

Grid scattered_markers(const Shape& shape, Index one_in, unsigned seed) {
  return noise(shape, -20 * one_in, 20, seed).map([](double value) {
    return value == 20 ? 4294967295.0 : std::max(value, 0.0);
  });
}

void check(const Image& image, const Grid& markers, const std::optional<Grid>& mask, int connectivity,
           bool lines) {
  const Image seeds = markers.as(PixelType::uint32);
  const Grid inside = mask.value_or(Grid(image.shape(), 1));
  const Image bits = inside.as(PixelType::boolean);
  expect_everywhere(
      reference::watershed(image, markers, inside, connectivity, lines), [&](const Context& context) {
        return watershed(
            image, {seeds, mask ? std::optional(bits.view()) : std::nullopt, connectivity, lines}, context);
      });
}

Grid flooded(const std::vector<double>& image, const std::vector<double>& markers, bool lines = false) {
  const Shape shape{1, std::ssize(image)};
  const Image seeds = Grid(shape, markers).as(PixelType::int64);
  return watershed(Grid(shape, image).as(PixelType::float32), {.markers = seeds, .lines = lines});
}

TEST(Watershed, EqualsTheReference) {
  for_each_shape([](const Shape& shape, unsigned seed) {
    for (int connectivity = 1; connectivity <= std::ssize(shape); ++connectivity) {
      const Index levels = seed % 2 == 0 ? 4 : 100;
      const Image image = spread_over(grey_type(seed + connectivity), terrain(shape, levels, seed), levels);
      const Grid markers = scattered_markers(shape, image.size() > 1000 ? 200 : 10, seed);
      check(image, markers, seed % 3 == 0 ? std::nullopt : std::optional(blobs(shape, 0.6, seed + 50)),
            connectivity, seed % 5 == 0);
    }
  });
}

TEST(Watershed, FloodsSeparateComponentsAndWidePlateaus) {
  const Shape shape{300, 330};
  check(terrain(shape, 6, 1).as(PixelType::float32), scattered_markers(shape, 150, 2), blobs(shape, 0.12, 3),
        1, false);
  check(Grid(shape).as(PixelType::uint8), scattered_markers(shape, 20000, 4), std::nullopt, 2, false);
}

TEST(Watershed, LabelsMinimaOrBooleanMarkersFirst) {
  for_each_shape([](const Shape& shape, unsigned seed) {
    const Image image = terrain(shape, 40, seed).as(grey_type(seed));
    const Grid mask = blobs(shape, 0.4, seed + 1);
    const Grid peaks = blobs(shape, 0.05, seed + 2);
    const Grid minima = reference::label(reference::regional_maxima(reference::negated(image), 1), 1);
    EXPECT_TRUE(same(watershed(image), reference::watershed(image, minima, Grid(shape, 1), 1, false)));
    EXPECT_TRUE(
        same(watershed(image, {.markers = peaks.as(PixelType::boolean), .mask = mask.as(PixelType::uint8)}),
             reference::watershed(image, reference::label(peaks, peaks.rank()), mask, 1, false)));
  });
}

TEST(Watershed, KnownCases) {
  EXPECT_TRUE(same(flooded({0, 0, -0.0, 0, -0.0, 0}, {1, 0, 0, 0, 0, 2}), Grid({1, 6}, {1, 1, 1, 2, 2, 2})));
  EXPECT_TRUE(same(flooded({0, 1, 2, 3, 4, 5}, {1, 0, 0, 0, 0, 2}), Grid({1, 6}, {1, 1, 1, 1, 1, 2})));
  EXPECT_TRUE(same(flooded({0, 0, 0}, {1, 0, 2}), Grid({1, 3}, {1, 1, 2})));
  EXPECT_TRUE(same(flooded({0, 0, 0, 0, 0}, {1, 0, 2, 0, 3}), Grid({1, 5}, {1, 1, 2, 2, 3})));
  EXPECT_TRUE(same(flooded({0, 0, 0}, {1, 2, 2}, true), Grid({1, 3}, {1, 0, 2})));
  EXPECT_TRUE(same(flooded({0, INFINITY, 0}, {5, 0, 0}), Grid({1, 3}, 5)));
  EXPECT_TRUE(fails_with("image holds NaN", [] { flooded({0, NAN}, {1, 0}); }));
  EXPECT_TRUE(fails_with("markers must be 0 to", [] { flooded({0, 0}, {1, -1}); }));
}

}  // namespace
}  // namespace voxtide::test
