
#include "reference/operations.hpp"
#include "support/testing.hpp"
#include "voxtide/morphology.hpp"

namespace voxtide::test {
namespace {

TEST(FillHoles, EqualsTheReference) {
  for_each_shape([](const Shape& shape, unsigned seed) {
    for (int connectivity = 1; connectivity <= std::ssize(shape); ++connectivity) {
      const Image grey = spread_over(grey_type(seed + connectivity), terrain(shape, 30, seed), 30);
      const Image mask = blobs(shape, 0.7, seed).as(PixelType::boolean);
      for (const Image* image : {&grey, &mask}) {
        expect_everywhere(reference::fill_holes(*image, connectivity), [&](const Context& context) {
          return fill_holes(*image, {connectivity}, context);
        });
      }
    }
  });
}

TEST(FillHoles, EqualsTheReferenceOnSpeckles) {
  for_each_shape([](const Shape& shape, unsigned seed) {
    const int connectivity = 1 + static_cast<int>(seed % shape.size());
    const Image mask = noise(shape, 0, 1 + seed % 3, seed)
                           .map([](double value) { return value != 0; })
                           .as(PixelType::boolean);
    expect_everywhere(reference::fill_holes(mask, connectivity),
                      [&](const Context& context) { return fill_holes(mask, {connectivity}, context); });
  });
}

TEST(FillHoles, AnAxisOfLengthOneHasNoBorder) {
  const Image ring = Grid({1, 3, 3}, {1, 1, 1, 1, 0, 1, 1, 1, 1}).as(PixelType::boolean);
  EXPECT_TRUE(same(fill_holes(ring), Grid({1, 3, 3}, 1)));
}

TEST(FillHoles, FillsATubeOnlySliceBySlice) {
  Grid tube({3, 3, 3}, 1);
  tube[4] = tube[13] = tube[22] = 0;
  for (const PixelType type : {PixelType::boolean, PixelType::float32}) {
    EXPECT_TRUE(same(fill_holes(tube.as(type)), tube));
    EXPECT_TRUE(same(fill_holes(tube.as(type), {.per_slice = true}), Grid(tube.shape, 1)));
  }
}

TEST(FillHoles, LeavesHolesOverTheSizeLimit) {
  const Grid line({8}, {1, 0, 0, 1, 0, 0, 0, 1});
  for (const PixelType type : {PixelType::boolean, PixelType::int16}) {
    EXPECT_TRUE(same(fill_holes(line.as(type), {.max_size = 2}), Grid({8}, {1, 1, 1, 1, 0, 0, 0, 1})));
    EXPECT_TRUE(same(fill_holes(line.as(type), {.max_size = 1}), line));
    EXPECT_TRUE(fails_with("max_size", [&] { fill_holes(line.as(type), {.max_size = -1}); }));
  }
}

}  // namespace
}  // namespace voxtide::test
