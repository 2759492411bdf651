#include <cmath>

#include "core/pixel_type.hpp"
#include "jobs/nuclei/steps.hpp"
#include "ops/gaussian/blur.hpp"
#include "voxtide/filters.hpp"
#include "voxtide/morphology.hpp"
#include "voxtide/threshold.hpp"

namespace voxtide::nuclei_job {
namespace {

constexpr double kFloorInDeviations = 5;
constexpr double kFloorInContrasts = 0.25;
constexpr Index kNoiseSamples = 4096;
constexpr Index kBlockSamples = 32768;

float quantile(std::span<float> values, double share) {
  const auto place = values.begin() + static_cast<Index>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

// Visits at most `most` of `count` places, evenly spread but out of step with any row length.
template <class Body>
void for_each_sample(Index count, Index most, const Body& body) {
  if (count <= most) {
    for (Index i = 0; i < count; ++i) body(i);
    return;
  }
  const Index gap = count / most;
  for (Index k = 0; k < most; ++k)
    body(k * count / most +
         static_cast<Index>(static_cast<std::uint32_t>(k * 2654435769U) * static_cast<std::uint64_t>(gap) >>
                            32));
}

struct Noise {
  float level;
  float deviation;
};

// Of the background pixels, which are found by clipping from above. The lower half is free of nuclei.
Noise measure_noise(const Image& smooth, const Blocks& blocks, const Image& background, double object_level) {
  const Extent& full = blocks.full();
  const Factors& factors = blocks.factors();
  const Extent& small = blocks.small();
  const float* values = smooth.pixels<float>().data();
  const float* below = background.pixels<float>().data();
  std::vector<float> heights;
  for_each_sample(small.size(), kNoiseSamples, [&](Index block) {
    const auto centre = [&](Index place, int axis, Index length) {
      return std::min(place * factors[axis] + factors[axis] / 2, length - 1);
    };
    const Index row = centre(block / small.nx / small.ny, 0, full.nz) * full.ny +
                      centre(block / small.nx % small.ny, 1, full.ny);
    heights.push_back(values[row * full.nx + centre(block % small.nx, 2, full.nx)] - below[block]);
  });
  Noise noise{};
  float limit = std::max(static_cast<float>(object_level), quantile(heights, 0.1));
  for (int round = 0; round < 3; ++round) {
    const std::span<float> kept(
        heights.begin(),
        std::partition(heights.begin(), heights.end(), [&](float height) { return height <= limit; }));
    noise.level = quantile(kept, 0.5);
    noise.deviation = noise.level - quantile(kept, 0.16);
    limit = std::max(static_cast<float>(object_level), noise.level + 3 * noise.deviation);
  }
  return noise;
}

Image difference(const Image& a, const Image& b) {
  Image result(PixelType::float32, a.shape());
  std::ranges::transform(a.pixels<float>(), b.pixels<float>(), result.pixels<float>().begin(),
                         std::minus<>());
  return result;
}

void add(Image& image, float amount) {
  for (float& value : image.pixels<float>()) value += amount;
}

void rate_objects(const Image& heights, const Image& peaks, float least, float fraction,
                  Foreground& foreground) {
  const float* height = heights.pixels<float>().data();
  const float* peak = peaks.pixels<float>().data();
  std::vector<float> found;
  for_each_sample(heights.size(), kBlockSamples, [&](Index i) {
    if (height[i] > std::max(fraction * peak[i], least)) found.push_back(peak[i]);
  });
  if (found.empty()) return;
  foreground.contrast = quantile(found, 0.3);
  const auto level = static_cast<float>(fraction * foreground.contrast);
  Index near = 0;
  for_each_sample(heights.size(), kBlockSamples,
                  [&](Index i) { near += std::abs(height[i] - level) < 0.2F * level ? 1 : 0; });
  foreground.softness = static_cast<double>(near) / static_cast<double>(found.size());
}

}  // namespace

Image find_background(const Image& small, const std::vector<double>& radius, const Context& context) {
  std::vector<double> sigma = radius;
  for (double& value : sigma) value /= 5;
  return gaussian(dilate(erode(small, radius, {}, context), radius, {}, context), sigma, context);
}

double robust_level(const Image& heights, const Context& context) {
  const float* height = heights.pixels<float>().data();
  std::vector<float> roots;
  for_each_sample(heights.size(), kBlockSamples,
                  [&](Index i) { roots.push_back(std::sqrt(std::max(height[i], 0.0F))); });
  return std::pow(
      threshold(histogram({roots.data(), {std::ssize(roots)}}, {1024}, context), ThresholdMethod::li), 2);
}

Foreground find_foreground(const Field& field, NucleiOptions& options, const Context& context) {
  const double radius = *options.diameter / 2;
  const auto fraction = static_cast<float>(*options.peak_fraction);
  const Image smooth = blur(field.image, field.across(*options.smoothing), {PixelType::float32, field.offset},
                            context.part(0, 0.5));

  const Context middle = context.part(0.5, 0.5);
  const Blocks blocks = field.blocks(std::max(radius / 3.5, 2.0));
  const auto in_blocks = [&](double length) { return field.along_axes(length, blocks.factors()); };
  Image heights = shrink(blocks, Dense(smooth.view(), middle), 0, middle);
  Image background = find_background(heights, in_blocks(*options.ball_radius), middle);
  heights = difference(heights, background);
  const double object_level = robust_level(heights, middle);
  const Noise noise = measure_noise(smooth, blocks, background, object_level);
  add(background, noise.level);
  add(heights, -noise.level);
  const Image peaks =
      dilate(gaussian(heights, in_blocks(0.15 * radius), middle), in_blocks(0.6 * radius), {}, middle);

  // Rounding alone makes steps of one grey level in a smooth background.
  const double noise_floor =
      std::max(kFloorInDeviations * noise.deviation,
               is_float(field.image.type()) || field.image.type() == PixelType::boolean ? 0 : 1.0);
  Foreground foreground{Image(PixelType::boolean, smooth.shape()), Image(PixelType::uint8, smooth.shape())};
  rate_objects(heights, peaks, static_cast<float>(std::max(noise_floor, object_level - noise.level)),
               fraction, foreground);
  choose(options.floor, std::max(noise_floor, kFloorInContrasts * foreground.contrast));

  const Index width = blocks.full().nx;
  parallel_for(context.part(0.5, 1), blocks.full().rows(), blocks.rows_per_task(),
               [&](Index first, Index last) {
                 Enlarger below(blocks, background.pixels<float>().data());
                 Enlarger peak(blocks, peaks.pixels<float>().data());
                 for (Index row = first; row < last; ++row) {
                   nuclei_kernels().classify(&smooth.pixels<float>()[row * width], below.row(row),
                                             peak.row(row), fraction, static_cast<float>(*options.floor),
                                             width, &foreground.mask.pixels<std::uint8_t>()[row * width],
                                             &foreground.brightness.pixels<std::uint8_t>()[row * width]);
                 }
               });
  return foreground;
}

Image tidy_mask(Image mask, const Field& field, const NucleiOptions& options, const Context& context) {
  if (*options.max_hole_size >= 1)
    mask = fill_holes(mask, {.max_size = static_cast<Index>(*options.max_hole_size)}, context.part(0, 0.5));
  if (*options.opening_radius < 1) return mask;
  const std::vector<double> radius = field.along_axes(*options.opening_radius);
  mask = erode(mask, radius, {}, context.part(0.5, 0.75));
  return dilate(mask, radius, {}, context.part(0.75, 1));
}

}  // namespace voxtide::nuclei_job
