#include <algorithm>
#include <cmath>

#include "reference/operations.hpp"
#include "support/testing.hpp"
#include "voxtide/convert.hpp"
#include "voxtide/threshold.hpp"

namespace voxtide::test {
namespace {

// The spread left within the classes that `levels` make.
double scatter(const Grid& image, const std::vector<double>& levels) {
  std::vector<std::array<double, 3>> sums(levels.size() + 1);
  for (const double value : image.values) {
    auto& [count, sum, squares] = sums[std::ranges::lower_bound(levels, value) - levels.begin()];
    count += 1;
    sum += value;
    squares += value * value;
  }
  double total = 0;
  for (const auto& [count, sum, squares] : sums) total += count > 0 ? squares - sum * sum / count : 0;
  return total;
}

double mean_between(const Grid& image, double lower, double upper) {
  double count = 0;
  double sum = 0;
  for (const double value : image.values) {
    count += value > lower && value <= upper ? 1 : 0;
    sum += value > lower && value <= upper ? value : 0;
  }
  return sum / count;
}

TEST(Histogram, CountsEveryValue) {
  for (const PixelType type : grey_types()) {
    const Grid values = noise({700, 801}, 3, 102, 1);
    const Image image = values.as(type);
    std::vector<Index> counts(100);
    for (const double value : values.values) ++counts[static_cast<Index>(value) - 3];
    on_every_backend(
        [&](const Context& context) { EXPECT_EQ(histogram(image, {100}, context).counts, counts); });
    if (type == PixelType::float32 || type == PixelType::float64) continue;
    EXPECT_EQ(histogram(image).counts, counts);
    EXPECT_EQ(histogram(image).values.front(), 3);
  }
  EXPECT_EQ(histogram(Grid({2}, {-2e9, 2e9}).as(PixelType::int32)).counts.size(), 1 << 20);
  EXPECT_EQ(histogram(Grid({3}, {0, 1, 1}).as(PixelType::boolean)).counts, (std::vector<Index>{1, 2}));
}

TEST(Threshold, MeetsEachDefinition) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    const Grid values =
        terrain({20, 30}, 40, seed).map([](double value) { return std::round(value * value / 40); });
    const Image image = values.as(grey_type(seed));
    double least = INFINITY;
    double least_of_two = INFINITY;
    for (int first = 0; first < 40; ++first) {
      least = std::min(least, scatter(values, {1.0 * first}));
      for (int second = first + 1; second < 40; ++second)
        least_of_two = std::min(least_of_two, scatter(values, {1.0 * first, 1.0 * second}));
    }
    on_every_backend([&](const Context& context) {
      const auto level = [&](ThresholdMethod method) { return threshold(image, method, context); };
      const auto below = [&](double at) { return mean_between(values, -1, at); };
      const auto above = [&](double at) { return mean_between(values, at, 99); };
      const auto [low, high] = two_level_otsu(image, context);
      EXPECT_NEAR(scatter(values, {low, high}), least_of_two, 1e-6);
      EXPECT_NEAR(scatter(values, {level(ThresholdMethod::otsu)}), least, 1e-6);
      EXPECT_NEAR(level(ThresholdMethod::mean), below(99), 1e-9);
      const double isodata = level(ThresholdMethod::isodata);
      EXPECT_EQ(isodata, std::floor((below(isodata) + above(isodata)) / 2));
      const double li = level(ThresholdMethod::li);
      EXPECT_NEAR(li, (above(li) - below(li)) / std::log(above(li) / below(li)), 0.5);
    });
  }
}

TEST(Threshold, TriangleFindsTheKneeOfEitherTail) {
  const std::vector<double> values{0, 1, 2, 3, 4, 5};
  EXPECT_EQ(threshold(Histogram{{100, 50, 5, 4, 3, 1}, values}, ThresholdMethod::triangle), 2);
  EXPECT_EQ(threshold(Histogram{{1, 3, 4, 5, 50, 100}, values}, ThresholdMethod::triangle), 3);
}

TEST(Threshold, AConstantImageHasNoForeground) {
  for (int method = 0; method < 5; ++method) {
    EXPECT_EQ(threshold(Grid({3, 3}, 0.1).as(PixelType::float64), static_cast<ThresholdMethod>(method)), 0.1);
  }
  EXPECT_TRUE(fails_with("image has no pixels", [] { threshold(Grid({0, 3}).as(PixelType::uint8)); }));
  EXPECT_TRUE(fails_with("image holds NaN", [] {
    threshold(Grid({3}, {1, NAN, 2}).as(PixelType::float32));
  }));
}

TEST(Binarize, ExcludesTheLowerBoundAndIncludesTheUpper) {
  for_each_shape([](const Shape& shape, unsigned seed) {
    const Image image = noise(shape, -20, 20, seed).as(grey_type(seed));
    for (const Bounds bounds : {Bounds{3, 11}, Bounds{-4.5, 1e30}, Bounds{.upper = 0}, Bounds{1e12}}) {
      expect_everywhere(
          Grid(image).map([&](double value) { return value > bounds.lower && value <= bounds.upper; }),
          [&](const Context& context) { return binarize(image, bounds, context); });
    }
  });
  EXPECT_TRUE(fails_with("upper (1) is below lower (2)", [] {
    binarize(Grid({1}).as(PixelType::uint8), {2, 1});
  }));
}

TEST(Convert, RoundsAndClamps) {
  const Grid values({7}, {-1e12, -1.5, -0.4, 0.5, 254.6, 70000, 1e12});
  for (const PixelType type : grey_types()) {
    expect_everywhere(values.as(type), [&](const Context& context) {
      return convert(values.as(PixelType::float64), type, context);
    });
  }
}

}  // namespace
}  // namespace voxtide::test
