#include "support/testing.hpp"
#include "voxtide/convert.hpp"

namespace voxtide::test {
namespace {

TEST(Image, CopiesTransposedAndReversedViews) {
  const std::vector<std::uint16_t> pixels{1, 2, 3, 4, 5, 6};
  EXPECT_TRUE(
      same(copy({pixels.data(), PixelType::uint16, {3, 2}, {2, 6}}), Grid({3, 2}, {1, 4, 2, 5, 3, 6})));
  EXPECT_TRUE(
      same(copy({&pixels[5], PixelType::uint16, {2, 3}, {-6, -2}}), Grid({2, 3}, {6, 5, 4, 3, 2, 1})));
}

TEST(Image, SlicesAndCrops) {
  const Image image = Grid({2, 3}, {1, 2, 3, 4, 5, 6}).as(PixelType::int8);
  EXPECT_TRUE(same(image.view().slice(1, 2), Grid({2}, {3, 6})));
  EXPECT_TRUE(same(image.view().crop({0, 1}, {2, 2}), Grid({2, 2}, {2, 3, 5, 6})));
  EXPECT_TRUE(fails_with("outside", [&] { image.view().crop({1, 1}, {2, 2}); }));
  EXPECT_TRUE(fails_with("outside", [&] { image.view().crop({1, 1}, {-1, 1}); }));
  EXPECT_TRUE(fails_with("outside", [&] { image.view().slice(0, 2); }));
}

TEST(Image, RefusesImpossibleShapesAndWrongTypes) {
  EXPECT_TRUE(fails_with("impossible", [] {
    return Image(PixelType::uint8, {Index{1} << 40, Index{1} << 40});
  }));
  EXPECT_TRUE(fails_with("impossible", [] { return Image(PixelType::uint8, {-1, 2}); }));
  EXPECT_TRUE(fails_with("holds uint8, not float32", [] { Image(PixelType::uint8, {1}).pixels<float>(); }));
}

}  // namespace
}  // namespace voxtide::test
