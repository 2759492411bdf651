#include <algorithm>
#include <cmath>

#include "reference/operations.hpp"
#include "support/testing.hpp"
#include "voxtide/filters.hpp"

namespace voxtide::test {
namespace {

using reference::negated;

bool has_fractions(PixelType type) { return type == PixelType::float32 || type == PixelType::float64; }

TEST(Gaussian, EqualsTheReference) {
  const auto check = [](const Shape& shape, unsigned seed) {
    const PixelType type = grey_type(seed);
    const Image image = noise(shape, 0, 120, seed).as(type);
    const std::vector<double> uneven{0.8, 3, 0};
    for (const auto& sigma :
         {std::vector<double>{1.3}, {uneven.begin(), uneven.begin() + std::ssize(shape)}}) {
      expect_everywhere(
          reference::gaussian(image, sigma),
          [&](const Context& context) { return gaussian(image, sigma, context); },
          has_fractions(type) ? 1e-4 : 0.5001);
    }
  };
  for_each_shape(check);
  check({3, 2100}, 6);
  check({70, 3, 260}, 7);
}

TEST(Gaussian, KeepsAConstantAtTheEndsOfEveryType) {
  for (const PixelType type : grey_types()) {
    for (const double end : {0, 1}) {
      const Image image = spread_over(type, Grid({5, 9}, end), 1);
      EXPECT_TRUE(same(gaussian(image, {20}), image, has_fractions(type) ? 1e-4 : 0));
    }
  }
  EXPECT_TRUE(fails_with("sigma", [] { gaussian(Grid({2}).as(PixelType::uint8), {-1}); }));
}

void check_flat(const Image& image, const std::vector<double>& radius, Footprint shape) {
  expect_everywhere(reference::dilate(image, radius, shape),
                    [&](const Context& context) { return dilate(image, radius, {shape}, context); });
  EXPECT_TRUE(same(erode(image, radius, {shape}), negated(reference::dilate(negated(image), radius, shape))));
}

TEST(FlatMorphology, EqualsTheReference) {
  for_each_shape([](const Shape& shape, unsigned seed) {
    const Image image = spread_over(grey_type(seed), noise(shape, 0, 999, seed), 999);
    const std::vector<double> uneven{1.5, 6, 0};
    for (const Footprint footprint : {Footprint::ball, Footprint::box}) {
      check_flat(image, {1.0 + seed % 5}, footprint);
      check_flat(image, {uneven.begin(), uneven.begin() + std::ssize(shape)}, footprint);
    }
  });
  check_flat(noise({330, 300}, 0, 1'000'000, 1).as(PixelType::float64), {9}, Footprint::ball);
  check_flat(noise({9, 12}, 0, 255, 1).as(PixelType::uint8), {1000}, Footprint::ball);
}

TEST(FlatMorphology, APointGrowsIntoTheExactDisc) {
  Grid point({161, 161});
  point[point.size() / 2] = 1;
  const Image image = point.as(PixelType::boolean);
  for (int halves = 0; halves <= 160; ++halves) {
    Grid disc(point.shape);
    for (Index i = 0; i < disc.size(); ++i)
      disc[i] = 4 * (std::pow(i / 161 - 80, 2) + std::pow(i % 161 - 80, 2)) <= halves * halves ? 1 : 0;
    ASSERT_TRUE(same(dilate(image, {halves / 2.0}), disc)) << halves / 2.0;
  }
}

void check_background(const Image& image, const BackgroundOptions& options) {
  const double sign = options.light_background ? -1 : 1;
  const double low = reference::lowest_of(image.type());
  const double high = reference::highest_of(image.type());
  const double white = options.light_background && low == 0 ? high : 0;
  const Grid heights = Grid(image).map([&](double value) { return sign * value; });
  Grid expected = reference::background(heights, options.radius, options.method);
  for (Index i = 0; i < expected.size(); ++i)
    expected[i] = std::clamp(white + sign * (heights[i] - expected[i]), low, high);
  expect_everywhere(
      expected, [&](const Context& context) { return subtract_background(image, options, context); },
      has_fractions(image.type()) ? 2e-3 : 0.502);
}

TEST(SubtractBackground, EqualsTheReference) {
  for_each_shape([](const Shape& shape, unsigned seed) {
    const Image image = terrain(shape, 120, seed).as(grey_type(seed));
    const std::vector<double> radii{0.5, 4, 11, 25, 50, 110, 7};
    check_background(image, {radii[seed % radii.size()], BackgroundMethod::rolling_ball, seed % 3 == 0});
    if (image.size() > 2000) return;
    check_background(image, {2.0 + seed % 7, BackgroundMethod::exact_ball, seed % 3 == 1});
    check_background(image, {1.0 + seed, BackgroundMethod::paraboloid, seed % 3 == 2});
  });
  const Image wide = terrain({3, 1100}, 4000, 1).as(PixelType::uint16);
  for (const auto method :
       {BackgroundMethod::rolling_ball, BackgroundMethod::exact_ball, BackgroundMethod::paraboloid}) {
    check_background(wide, {method == BackgroundMethod::paraboloid ? 300.0 : 9.0, method});
  }
}

TEST(SubtractBackground, LosesNothingToALargeOffset) {
  const Grid hills = terrain({40, 50}, 100, 1);
  const Image raised = hills.map([](double value) { return value + 2e9; }).as(PixelType::int32);
  EXPECT_TRUE(same(subtract_background(raised), subtract_background(hills.as(PixelType::int32))));
  EXPECT_TRUE(fails_with("radius", [&] { subtract_background(raised, {.radius = 0}); }));
  EXPECT_TRUE(fails_with("image holds an infinite",
                         [] { subtract_background(Grid({2}, INFINITY).as(PixelType::float32)); }));
}

}  // namespace
}  // namespace voxtide::test
