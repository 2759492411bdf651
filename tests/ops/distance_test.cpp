#include <cmath>

#include "reference/operations.hpp"
#include "support/testing.hpp"
#include "voxtide/distance.hpp"

namespace voxtide::test {
namespace {

void check(const Grid& pixels, const DistanceOptions& options) {
  const Image mask = pixels.as(PixelType::boolean);
  expect_everywhere(
      reference::distance(pixels, options),
      [&](const Context& context) { return distance(mask, options, context); },
      options.spacing.empty() ? 0 : 2e-4);
}

Grid few_zeros(const Shape& shape, Index one_in, unsigned seed) {
  return noise(shape, 0, one_in, seed).map([](double value) { return value != 0; });
}

TEST(Distance, EqualsTheReference) {
  for_each_shape([](const Shape& shape, unsigned seed) {
    const Spacing uneven{2.5, 0.7, 1.1};
    const Grid mask = Grid(shape).size() > 2000 ? few_zeros(shape, 300, seed) : blobs(shape, 0.9, seed);
    for (const Metric metric : {Metric::euclidean, Metric::cityblock, Metric::chessboard}) {
      check(mask, {{}, metric, seed % 2 == 0});
      check(mask, {{uneven.begin(), uneven.begin() + std::ssize(shape)}, metric, seed % 3 == 0});
    }
  });
}

TEST(Distance, IsExactFarFromAnyZero) {
  for (const Shape& shape : std::vector<Shape>{{9000, 3}, {3, 9000}, {400, 420}, {2, 700, 70}, {300, 2, 3}}) {
    Grid mask = few_zeros(shape, 40000, 5);
    mask[1] = 0;
    for (const Metric metric : {Metric::euclidean, Metric::cityblock, Metric::chessboard})
      check(mask, {.metric = metric});
  }
}

TEST(Distance, IsInfiniteWithoutAZeroUnlessTheBorderCounts) {
  const Image ones = Grid({2, 2}, 1).as(PixelType::uint8);
  EXPECT_TRUE(same(distance(ones), Grid({2, 2}, INFINITY)));
  EXPECT_TRUE(same(distance(ones, {.border = true}), Grid({2, 2}, 1)));
  check(Grid({600, 700}, 1), {.border = true});
  EXPECT_TRUE(fails_with("spacing", [&] { distance(ones, {.spacing = {1, 0}}); }));
  EXPECT_TRUE(fails_with("spacing", [&] { distance(ones, {.spacing = {1, 1, 1}}); }));
}

}  // namespace
}  // namespace voxtide::test
