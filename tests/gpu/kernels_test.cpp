// Small cases that launch every kernel, for checkers that are thousands of times slower than a device.
#include "support/testing.hpp"
#include "voxtide/convert.hpp"
#include "voxtide/device.hpp"
#include "voxtide/distance.hpp"
#include "voxtide/fuzzy.hpp"
#include "voxtide/labels.hpp"
#include "voxtide/mean_shift.hpp"
#include "voxtide/measure.hpp"
#include "voxtide/morphology.hpp"
#include "voxtide/nuclei.hpp"
#include "voxtide/samples.hpp"
#include "voxtide/threshold.hpp"

namespace voxtide::test {
namespace {

using enum PixelType;

// Two tiles along each axis.
const Shape kPlane{35, 67};
const Shape kVolume{9, 17, 17};

void expect_as_on_cpu(const std::function<Image(const Context&)>& compute) {
  const Image expected = compute({});
  on_every_device([&](const Context& context) { EXPECT_TRUE(same(compute(context), expected)); });
}

TEST(Kernels, Filters) {
  for (const PixelType type : {uint16, float64}) {
    const Image image = terrain({4, 5, 9}, 100, 1).as(type);
    expect_as_on_cpu([&](const Context& context) { return gaussian(image, {0.8}, context); });
    expect_as_on_cpu([&](const Context& context) { return erode(image, {1}, {}, context); });
    for (const auto method :
         {BackgroundMethod::rolling_ball, BackgroundMethod::exact_ball, BackgroundMethod::paraboloid}) {
      const double radius = method == BackgroundMethod::rolling_ball ? 11 : 2;
      expect_as_on_cpu([&](const Context& context) {
        return subtract_background(image, {radius, method}, context);
      });
    }
  }
  const Image image = terrain({56, 56}, 100, 1).as(uint8);
  expect_as_on_cpu([&](const Context& context) { return dilate(image, {55}, {Footprint::box}, context); });
}

TEST(Kernels, Thresholds) {
  const Image image = terrain(kPlane, 9000, 1).as(uint16);
  const Image fine = convert(image, float32);
  expect_as_on_cpu([&](const Context& context) { return hysteresis(fine, 4000, 7000, {}, context); });
  on_every_device([&](const Context& context) {
    EXPECT_EQ(histogram(image, {}, context).counts, histogram(image).counts);
    EXPECT_EQ(histogram(fine, {}, context).counts, histogram(fine).counts);
    EXPECT_EQ(threshold(fine, ThresholdMethod::mean, context), threshold(fine, ThresholdMethod::mean));
  });
}

TEST(Kernels, ReconstructionInAPlane) {
  const Image mask = terrain(kPlane, 30, 1).as(uint8);
  const Image marker = terrain(kPlane, 25, 2).as(uint8);
  expect_as_on_cpu([&](const Context& context) { return reconstruct(marker, mask, {}, context); });
  const Image wide = terrain({9, 140}, 30, 1).as(float64);
  expect_as_on_cpu([&](const Context& context) { return fill_holes(wide, {.max_size = 3}, context); });
}

TEST(Kernels, ReconstructionWithMoreTilesThanAreTaken) {
  const Image mask = terrain({2, 2900}, 30, 1).as(uint8);
  const Image marker =
      noise(mask.shape(), -999, 30, 2).map([](double value) { return std::max(value, 0.0); }).as(uint8);
  expect_as_on_cpu(
      [&](const Context& context) { return reconstruct(marker, mask, {.connectivity = 1}, context); });
}

TEST(Kernels, ReconstructionInAVolume) {
  const Image image = terrain(kVolume, 30, 1).as(int16);
  expect_as_on_cpu([&](const Context& context) { return h_maxima(image, 1, {}, context); });
}

TEST(Kernels, Distances) {
  const Image mask = blobs({3, 35, 5}, 0.9, 1).as(boolean);
  const Image labels =
      noise({3, 600}, -200, 3, 1).map([](double value) { return std::max(value, 0.0); }).as(int64);
  expect_as_on_cpu([&](const Context& context) { return distance(mask, {.border = true}, context); });
  expect_as_on_cpu([&](const Context& context) { return nearest(mask, {{1.3, 1, 1}}, context); });
  expect_as_on_cpu([&](const Context& context) { return expand_labels(labels, {20}, context); });
}

TEST(Kernels, Labels) {
  // The thin one has enough words for a scan in two levels.
  for (const Shape& shape : {Shape{5, 6, 40}, Shape{2100, 2}}) {
    const Image mask = noise(shape, 0, 1, 1).as(uint8);
    expect_as_on_cpu([&](const Context& context) { return label(mask, {}, context); });
  }
  const Image mask = blobs({12, 40}, 0.3, 1).as(uint8);
  const Image labels = label(mask);
  const Image intensity = noise(mask.shape(), -9, 9, 1).as(float32);
  expect_as_on_cpu([&](const Context& context) { return clear_border(mask, context); });
  expect_as_on_cpu([&](const Context& context) { return clear_border(labels, context); });
  on_every_device([&](const Context& context) {
    const std::vector<Channel> channels{{intensity, "a"}, {mask, "b"}};
    EXPECT_TRUE(measure(labels, channels, {}, context) == measure(labels, channels));
  });
}

TEST(Kernels, Watershed) {
  const Image image = terrain({9, 300}, 5, 1).as(uint8);
  const Image mask = blobs(image.shape(), 0.8, 2).as(boolean);
  expect_as_on_cpu(
      [&](const Context& context) { return watershed(image, {.mask = mask, .lines = true}, context); });
}

TEST(Kernels, Fuzzy) {
  const Image image = noise({3, 4, 5}, 0, 3, 1).as(uint8);
  Grid marks(image.shape());
  marks[0] = 1;
  marks[47] = marks[59] = 3;
  const Image seeds = marks.as(uint8);
  const Image mask = noise(image.shape(), 0, 9, 5).as(boolean);
  expect_as_on_cpu([&](const Context& context) { return fuzzy_affinities(image, seeds, {}, context); });
  expect_as_on_cpu(
      [&](const Context& context) { return fuzzy_segment(image, seeds, {.mask = mask}, context).members; });
}

TEST(Kernels, MeanShift) {
  const Image points = terrain({280, 2}, 60, 1).as(float32);
  const Image wide = noise({20, 9}, 0, 9, 1).as(uint8);
  const Image image = noise({2, 4, 6, 5}, 0, 9, 1).as(uint8);
  expect_as_on_cpu([&](const Context& context) {
    return mean_shift(points, {.bandwidth = {25}, .bin_seeding = true, .max_iter = 2}, {}, context).modes;
  });
  expect_as_on_cpu([&](const Context& context) {
    return mean_shift(wide, {.bandwidth = {4}, .kernel = ShiftKernel::gaussian, .max_iter = 1}, {}, context)
        .modes;
  });
  expect_as_on_cpu([&](const Context& context) {
    return mean_shift_segment(image, {{.bandwidth = {9}}, {1.5}, -1}, context).modes;
  });
}

TEST(Kernels, Nuclei) {
  Grid field = sample_nuclei({.height = 36, .width = 44, .count = 4, .diameter = 8}).image.view();
  // An empty margin and corner, as a rotation leaves.
  for (Index i = 0; i < field.size(); ++i) {
    if (i % 44 < 2 || i % 44 + i / 44 < 5) field[i] = 0;
  }
  field[20 * 44 + 20] = 60'000;
  const Image image = field.as(uint16);
  const Index all = nuclei(image, {.diameter = 8}).table.rows();
  const NucleiOptions inner{.diameter = 8, .exclude_border = true};
  const NucleiOptions published{
      .ball_radius = 5, .lower = 400, .max_hole_size = 0, .min_size = 1e3, .min_border_size = 1e3};
  EXPECT_GT(all, 1);
  for (const NucleiOptions& options : {inner, published, NucleiOptions{.diameter = 40}})
    expect_as_on_cpu([&](const Context& context) { return nuclei(image, options, context).labels; });
}

}  // namespace
}  // namespace voxtide::test
