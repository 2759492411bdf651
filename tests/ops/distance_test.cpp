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

TEST(Distance, CountsStepsAcrossBandsOfRows) {
  for (const Shape& shape : std::vector<Shape>{{700, 401}, {2, 700, 401}}) {
    for (const Metric metric : {Metric::cityblock, Metric::chessboard})
      check(few_zeros(shape, 50000, 3), {{0.5}, metric, shape.size() == 2});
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

void check_nearest(const Grid& pixels, const Spacing& spacing, std::optional<double> limit) {
  const Image mask = pixels.as(PixelType::boolean);
  expect_everywhere(reference::nearest(pixels, spacing, INFINITY),
                    [&](const Context& context) { return nearest(mask, {spacing}, context); });
  Grid labels = noise(pixels.shape, 1, 1000, 1);
  for (Index i = 0; i < labels.size(); ++i) labels[i] *= 1 - pixels[i];
  const Grid expected = reference::nearest(pixels, spacing, limit.value_or(INFINITY)).map([&](double index) {
    return index < 0 ? 0 : labels[static_cast<Index>(index)];
  });
  const Image numbers = labels.as(PixelType::int32);
  expect_everywhere(expected, [&](const Context& context) {
    return expand_labels(numbers, {limit, spacing}, context);
  });
}

TEST(Nearest, AndExpandLabelsEqualTheReferenceWithItsTies) {
  for_each_shape([](const Shape& shape, unsigned seed) {
    const Grid mask = few_zeros(shape, Grid(shape).size() > 2000 ? 300 : 12, seed);
    check_nearest(mask, {}, seed % 3 == 0 ? std::nullopt : std::optional(seed % 7));
    // With the second spacing, only mirror images tie.
    const Spacing uneven = seed % 2 == 0 ? Spacing{0.5, 1.5, 0.5} : Spacing{3.14159, 0.70711, 1.12345};
    check_nearest(mask, {uneven.begin(), uneven.begin() + std::ssize(shape)}, 5);
  });
}

TEST(Nearest, IsExactFarFromAnyZero) {
  for (const Shape& shape : std::vector<Shape>{{9000, 3}, {3, 9000}, {400, 420}, {2, 700, 70}, {300, 2, 3}}) {
    Grid mask = few_zeros(shape, 40000, 5);
    mask[0] = mask[2 * shape.back()] = 0;
    check_nearest(mask, {}, 300);
  }
  for (const Shape& shape : std::vector<Shape>{{301, 150}, {150, 5, 40}, {2500, 20}})
    check_nearest(few_zeros(shape, 3000, 7), {}, 60);
  EXPECT_TRUE(same(nearest(Grid({2, 2}, 1).as(PixelType::uint8)), Grid({2, 2}, -1)));
  EXPECT_TRUE(fails_with("distance", [] { expand_labels(Grid({2}).as(PixelType::uint8), {-1}); }));
}

}  // namespace
}  // namespace voxtide::test
