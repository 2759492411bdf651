#include <algorithm>

#include "reference/operations.hpp"
#include "support/testing.hpp"
#include "voxtide/morphology.hpp"

namespace voxtide::test {
namespace {

using reference::negated;

Grid reference_h_maxima(const Grid& image, double h, double floor, int connectivity) {
  const Grid lowered = image.map([&](double value) { return std::max(value - h, floor); });
  return reference::regional_maxima(reference::reconstruct_by_dilation(lowered, image, connectivity),
                                    connectivity);
}

TEST(Extrema, RegionalOnesEqualTheReference) {
  for_each_shape([](const Shape& shape, unsigned seed) {
    for (int connectivity = 1; connectivity <= std::ssize(shape); ++connectivity) {
      const PixelType type = seed % 9 == 0 ? PixelType::boolean : grey_type(seed + connectivity);
      const Image image = spread_over(type, terrain(shape, 9, seed), 9);
      expect_everywhere(reference::regional_maxima(image, connectivity), [&](const Context& context) {
        return regional_maxima(image, {connectivity}, context);
      });
      expect_everywhere(
          reference::regional_maxima(negated(image), connectivity),
          [&](const Context& context) { return regional_minima(image, {connectivity}, context); });
    }
  });
}

TEST(Extrema, HOnesEqualTheReferenceAndSaturate) {
  for_each_shape([](const Shape& shape, unsigned seed) {
    const PixelType type = grey_type(seed);
    const Image image = terrain(shape, 127, seed).as(type);
    const int connectivity = 1 + static_cast<int>(seed % shape.size());
    const double h = seed % 3 == 0 ? 60 : 7.5;
    expect_everywhere(reference_h_maxima(image, h, reference::lowest_of(type), connectivity),
                      [&](const Context& context) { return h_maxima(image, h, {connectivity}, context); });
    expect_everywhere(reference_h_maxima(negated(image), h, -reference::highest_of(type), connectivity),
                      [&](const Context& context) { return h_minima(image, h, {connectivity}, context); });
  });
}

TEST(Extrema, KnownCases) {
  EXPECT_TRUE(same(h_maxima(Grid({5}, {0, 3, 2, 3, 0}).as(PixelType::uint8), 2), Grid({5}, {0, 1, 1, 1, 0})));
  EXPECT_TRUE(same(regional_maxima(Grid({3, 3}, 7).as(PixelType::int16)), Grid({3, 3}, 0)));
  EXPECT_TRUE(
      same(regional_maxima(Grid({4}, {-1, 0.0, -0.0, -1}).as(PixelType::float32)), Grid({4}, {0, 1, 1, 0})));
  EXPECT_TRUE(fails_with("h must be", [] { h_maxima(Grid({2}).as(PixelType::uint8), -1); }));
}

}  // namespace
}  // namespace voxtide::test
