#include <cmath>
#include <numbers>

#include "jobs/nuclei/passes.hpp"
#include "jobs/nuclei/statistics.hpp"
#include "jobs/nuclei/steps.hpp"
#include "ops/gaussian/blur.hpp"
#include "ops/inputs.hpp"
#include "voxtide/filters.hpp"
#include "voxtide/morphology.hpp"
#include "voxtide/threshold.hpp"

namespace voxtide::nuclei_job {
namespace {

constexpr Index kBlockSamples = 16384;

std::vector<float> sample_of(const Image& image, Index most) {
  return values_at<float>(image, sample_places(image.size(), most));
}

Image smoothed(const Image& image, const std::vector<double>& sigma, const Context& context) {
  return blur(Dense::of(image), per_axis("sigma", sigma, image.rank(), 0), {PixelType::float32}, context);
}

std::vector<Index> centres_of(const Blocks& blocks, std::vector<Index> places) {
  const Extent& full = blocks.full();
  const Factors& factors = blocks.factors();
  const Extent& small = blocks.small();
  const auto centre = [&](Index place, int axis, Index length) {
    return std::min(place * factors[axis] + factors[axis] / 2, length - 1);
  };
  for (Index& block : places) {
    const Index row = centre(block / small.nx / small.ny, 0, full.nz) * full.ny +
                      centre(block / small.nx % small.ny, 1, full.ny);
    block = row * full.nx + centre(block % small.nx, 2, full.nx);
  }
  return places;
}

Noise measure_noise(const Image& smooth, const Blocks& blocks, const Image& background, double object_level) {
  const std::vector<Index> places = sample_places(background.size(), kNoiseSamples);
  std::vector<float> heights = values_at<float>(smooth, centres_of(blocks, places));
  std::ranges::transform(heights, values_at<float>(background, places), heights.begin(), std::minus<>());
  return background_noise(heights, object_level);
}

// Some of the sampled blocks that lie in objects.
std::vector<Probe> probes_of(const Blocks& blocks, const Image& background, const std::vector<float>& heights,
                             const std::vector<float>& peaks, const Levels& levels) {
  const std::vector<Index> sampled = sample_places(background.size(), kBlockSamples);
  std::vector<Index> inside;
  for (Index k = 0; k < std::ssize(sampled); ++k) {
    if (excess_of(heights[k], 0, peaks[k], levels) > 0) inside.push_back(k);
  }
  std::vector<Index> places;
  std::vector<Probe> probes;
  for (const Index k : sample_places(std::ssize(inside), 512)) {
    places.push_back(sampled[inside[k]]);
    probes.push_back({.level = level_under(peaks[inside[k]], levels)});
  }
  const std::vector<float> grounds = values_at<float>(background, places);
  places = centres_of(blocks, std::move(places));
  for (std::size_t k = 0; k < probes.size(); ++k)
    probes[k] = {places[k], grounds[k] + levels.base, probes[k].level};
  return probes;
}

// What white noise in the raw pixels leaves after the blur. Unlike a spread of values, it holds for noise
// that is clipped at zero, or that consists of single photons.
double blurred_pixel_noise(const std::vector<float>& bends, const Field& field, double sigma) {
  const float edge = bends[bends.size() * 93 / 100];
  double sum = 0;
  for (const float bend : bends) sum += std::pow(std::min(bend, edge), 2);
  const double pixels_averaged = field.pixels_in_cube(2 * std::sqrt(std::numbers::pi) * sigma);
  return std::sqrt(sum / static_cast<double>(bends.size()) / 6 / pixels_averaged);
}

// Rounding turns a smooth background into stairs, as high as the least step between grey levels.
// In a dark image of integers, a patch that rounds up is no object either.
double stair_height(const Field& field, const Image& background, const Context& context) {
  const ValueRange range = value_range("image", Dense::of(background), context);
  return std::max(std::min(field.grey_step, range.high - range.low), field.is_of_integers ? 0.7 : 0);
}

// How much the background typically changes over the ball's radius. An opening falls short by about that much
// where the background rises towards the border, or over a crest.
double shading(const Image& background, const Extent& extent, double radius) {
  const auto step_along = [&](Index length) {
    return std::min(static_cast<Index>(std::ceil(radius)), length / 2);
  };
  const auto further = [&](Index place, Index length) {
    const Index step = step_along(length);
    return place + step < length ? step : -step;
  };
  const auto over_radius = [&](float change, Index length) {
    const float span = std::min(static_cast<float>(radius), static_cast<float>(length));
    return step_along(length) == 0 ? 0 : change * span / static_cast<float>(step_along(length));
  };
  std::vector<Index> triples;
  for (const Index i : sample_places(extent.size(), 512))
    triples.insert(triples.end(), {i, i + further(i % extent.nx, extent.nx),
                                   i + further(i / extent.nx % extent.ny, extent.ny) * extent.nx});
  const std::vector<float> values = values_at<float>(background, triples);
  std::vector<float> changes;
  for (auto at = values.begin(); at != values.end(); at += 3)
    changes.push_back(
        std::hypot(over_radius(at[1] - at[0], extent.nx), over_radius(at[2] - at[0], extent.ny)));
  return quantile<float>(changes, 0.5);
}

// The peak nearby, for those sampled blocks that lie in objects.
std::vector<float> peaks_of_objects(const std::vector<float>& heights, const std::vector<float>& peaks,
                                    const Levels& levels) {
  std::vector<float> found;
  for (std::size_t i = 0; i < heights.size(); ++i) {
    if (excess_of(heights[i], 0, peaks[i], levels) > 0) found.push_back(peaks[i] - levels.base);
  }
  return found;
}

// The height of a rather dim nucleus. Pixels count by their light, so that wide haze counts for little, but
// only up to a cap, so that glare does too.
double dim_contrast(std::vector<float> peaks) {
  std::ranges::sort(peaks);
  const float cap = peaks[(peaks.size() - 1) * 9 / 10];
  std::vector<double> sums(peaks.size());
  double sum = 0;
  for (std::size_t k = 0; k < peaks.size(); ++k)
    sums[k] = sum += std::clamp(peaks[k], 0.0F, std::max(cap, 0.0F));
  return peaks[std::ranges::lower_bound(sums, 0.3 * sum) - sums.begin()];
}

// Smoothing leaves a ridge along a step in the background, such as a well's edge or a seam. Where the
// background rises far more steeply than it usually does, it is lifted to its high side.
void cover_steps(Image& background, std::vector<double> sigma, const Context& context) {
  for (double& value : sigma) value *= 3;
  Image rise = dilate(background, sigma, {}, context);
  Passes::of(context).subtract(rise, background, context);
  std::vector<float> rises = sample_of(rise, 512);
  Passes::of(context).lift(background, rise, 15 * quantile<float>(rises, 0.5), context);
}

// A level that parts objects from the background, and that a few very bright pixels do not drag up.
double robust_level(std::vector<float> heights) {
  for (float& height : heights) height = std::sqrt(std::max(height, 0.0F));
  return std::pow(threshold(histogram({heights.data(), {std::ssize(heights)}}, {1024}, {.threads = 1}),
                            ThresholdMethod::li),
                  2);
}

}  // namespace

Image find_background(const Image& image, const std::vector<double>& radius, Steps steps,
                      const Context& context) {
  const Dense pixels = Dense::of(image);
  Factors factors{1, 1, 1};
  std::vector<double> reach;
  std::vector<double> sigma;
  for (int axis = 3 - image.rank(); axis < 3; ++axis) {
    factors[axis] =
        std::clamp<Index>(std::lround(radius[reach.size()] / 6), 1, pixels.extent().lengths()[axis]);
    reach.push_back(radius[reach.size()] / static_cast<double>(factors[axis]));
    sigma.push_back(reach.back() / 5);
  }
  const Blocks blocks(pixels.extent(), factors);
  Image small =
      smoothed(dilate(erode(shrink(blocks, pixels, 0, context), reach, {}, context), reach, {}, context),
               sigma, context);
  if (steps == Steps::covered) cover_steps(small, sigma, context);
  return enlarge(blocks, small, PixelType::float32, context);
}

Foreground find_foreground(const Field& field, NucleiOptions& options, Faint faint, const Context& context) {
  const double radius = *options.diameter / 2;
  const auto fraction = static_cast<float>(*options.peak_fraction);
  const bool is_smoothing_free = !options.smoothing;
  choose(options.smoothing, std::max(radius / 13, 0.6));
  Image smooth = blur(field.image, field.across(*options.smoothing), {PixelType::float32, field.offset},
                      context.part(0, 0.5));

  const Context middle = context.part(0.5, 0.5);
  const Blocks blocks = field.blocks(std::max(radius / 3, 2.0));
  const auto in_blocks = [&](double length) { return field.along_axes(length, blocks.factors()); };
  Image heights = shrink(blocks, Dense::of(smooth), 0, middle);
  Image background = find_background(heights, in_blocks(*options.ball_radius), Steps::covered, middle);
  Passes::of(context).subtract(heights, background, middle);
  const std::vector<float> some_heights = sample_of(heights, kBlockSamples);
  const double object_level = robust_level(some_heights);
  Noise noise = measure_noise(smooth, blocks, background, object_level);
  const std::vector<float> bends = sample_bends(field);
  noise.deviation =
      std::max(noise.deviation, static_cast<float>(blurred_pixel_noise(bends, field, *options.smoothing)));
  const double uneven = shading(background, blocks.small(), in_blocks(*options.ball_radius).back());
  std::vector<double> reach = in_blocks(0.6 * radius);
  // A microscope smears each nucleus along z, and its dim tails must see its peak.
  if (field.rank() == 3)
    reach[0] = std::max(reach[0], 1.0) + (field.aspect[0] > 1.5 * field.aspect[2] ? 0.5 : 0);
  const Image peaks = dilate(smoothed(heights, in_blocks(0.18 * radius), middle), reach, {}, middle);

  const double rounding = stair_height(field, background, middle);
  const double noise_floor = std::max(noise.floor(), rounding) + 1.3 * uneven;
  const double lowered_floor = std::max(0.6 * noise_floor, rounding);
  const std::vector<float> some_peaks = sample_of(peaks, kBlockSamples);
  const auto objects_above = [&](double least) {
    return peaks_of_objects(
        some_heights, some_peaks,
        {noise.level, fraction, static_cast<float>(std::max(least, object_level - noise.level))});
  };
  std::vector<float> found = objects_above(noise_floor);
  // Noise all but never passes its floor. Where much does, the field is not empty, and dimmer nuclei are
  // likely too.
  const bool occupied = std::ssize(found) * 200 > std::ssize(some_heights);
  if (occupied) found = objects_above(lowered_floor);
  const double contrast = found.empty() ? 0 : dim_contrast(found);
  // Noise that reaches a nucleus's edge frays it, and falls as the blur grows.
  const double wanted = std::min(*options.smoothing * noise.floor() / (0.3 * contrast), radius / 6);
  if (is_smoothing_free && contrast > 0 && wanted > 1.2 * *options.smoothing) {
    smooth = Image();
    options.smoothing.reset();
    choose(options.smoothing, wanted);
    return find_foreground(field, options, faint, context.part(0.5, 1));
  }
  const double needed = occupied ? std::clamp(fraction * contrast, lowered_floor, noise_floor) : noise_floor;
  choose(options.floor, std::max(needed, (faint == Faint::included ? 0.1 : 0.25) * contrast));

  const Levels levels{noise.level, fraction, static_cast<float>(*options.floor)};
  const Creases creases =
      *options.valley_weight > 0 && field.image.extent().nz == 1
          ? measure_creases(smooth, field, radius,
                            probes_of(blocks, background, some_heights, some_peaks, levels))
          : Creases{};
  auto [mask, brightness] =
      Passes::of(context).classify(smooth, blocks, background, peaks, levels, creases, context.part(0.5, 1));
  return {std::move(mask),
          std::move(brightness),
          {std::move(heights), blocks.factors(), {}, noise.level, contrast},
          noise_floor};
}

Image tidy_mask(Image mask, const Field& field, const NucleiOptions& options, const Context& context) {
  if (*options.max_hole_size >= 1)
    mask = fill_holes(mask, {.max_size = static_cast<Index>(*options.max_hole_size / field.pixels_in_bin)},
                      context.part(0, 0.5));
  if (*options.opening_radius < 1) return mask;
  const std::vector<double> radius = field.along_axes(*options.opening_radius);
  mask = erode(mask, radius, {}, context.part(0.5, 0.75));
  return dilate(mask, radius, {}, context.part(0.75, 1));
}

}  // namespace voxtide::nuclei_job
