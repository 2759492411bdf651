#include <algorithm>

#include "reference/operations.hpp"
#include "support/testing.hpp"
#include "voxtide/labels.hpp"

namespace voxtide::test {
namespace {

TEST(Label, EqualsTheReference) {
  const auto check = [](const Shape& shape, unsigned seed) {
    for (int connectivity = 1; connectivity <= std::ssize(shape); ++connectivity) {
      const Grid pixels = seed % 2 == 0
                              ? blobs(shape, 0.45, seed)
                              : noise(shape, -1, 2, seed).map([](double v) { return std::max(v, 0.0); });
      const Image mask = pixels.as(grey_type(seed));
      expect_everywhere(reference::label(mask, connectivity),
                        [&](const Context& context) { return label(mask, {connectivity}, context); });
    }
  };
  for_each_shape(check);
  check({700, 400}, 1);
  check({40, 64, 129}, 2);
}

TEST(Label, CountsPastSixteenBits) {
  Grid dots({600, 600});
  for (Index i = 0; i < dots.size(); ++i) dots[i] = i % 2 == 0 && i / 600 % 2 == 0 ? 1 : 0;
  EXPECT_EQ(std::ranges::max(Grid(label(dots.as(PixelType::boolean))).values), 90000);
}

TEST(ClearBorder, EqualsTheReference) {
  for_each_shape([](const Shape& shape, unsigned seed) {
    const Grid mask = blobs(shape, 0.3, seed);
    const Grid labels = reference::label(mask, mask.rank());
    std::vector<bool> touches(labels.size() + 1);
    for (Index i = 0; i < labels.size(); ++i) {
      if (labels.on_border(i)) touches[static_cast<Index>(labels[i])] = true;
    }
    const Grid inner =
        labels.map([&](double value) { return touches[static_cast<Index>(value)] ? 0 : value; });
    expect_everywhere(
        inner, [&](const Context& context) { return clear_border(labels.as(PixelType::int32), context); });
    EXPECT_TRUE(
        same(clear_border(mask.as(PixelType::boolean)), inner.map([](double value) { return value != 0; })));
    EXPECT_TRUE(same(clear_border(spread_over(PixelType::uint8, mask, 1)),
                     inner.map([](double value) { return value != 0 ? 255 : 0; })));
  });
}

TEST(ClearBorder, KeepsATouchingNeighbourAndRefusesOtherValues) {
  EXPECT_TRUE(same(clear_border(Grid({4}, {7, 4e9, 0, 0}).as(PixelType::int64)), Grid({4}, {0, 4e9, 0, 0})));
  EXPECT_TRUE(fails_with("labels must be 0 to", [] { clear_border(Grid({1}, -1).as(PixelType::int8)); }));
  EXPECT_TRUE(
      fails_with("labels must hold integers", [] { clear_border(Grid({1}, 0.5).as(PixelType::float32)); }));
  EXPECT_TRUE(same(clear_border(Grid({3}, {7, 9, 0}).as(PixelType::float32)), Grid({3}, {0, 9, 0})));
}

}  // namespace
}  // namespace voxtide::test
