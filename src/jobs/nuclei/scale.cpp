#include <cmath>

#include "jobs/nuclei/passes.hpp"
#include "jobs/nuclei/statistics.hpp"
#include "jobs/nuclei/steps.hpp"
#include "ops/gaussian/blur.hpp"
#include "ops/inputs.hpp"
#include "voxtide/convert.hpp"
#include "voxtide/filters.hpp"
#include "voxtide/labels.hpp"
#include "voxtide/morphology.hpp"
#include "voxtide/threshold.hpp"

// A rough radius from an overview is improved by segmenting a sample at that scale, and measuring what comes
// out.
namespace voxtide::nuclei_job {
namespace {

constexpr double kOverviewPixels = 160'000;
constexpr double kSamplePixels = 280'000;
constexpr double kSampleRadius = 10;  // Larger nuclei are binned down to about this.
constexpr double kLeastRadius = 2.5;
constexpr double kSmallRadius = 6;
constexpr Index kFew = 16;

// The side of the cube that holds about this many pixels.
double side_holding(const Field& field, double pixels) {
  double side = 1;
  while (side < 1e7 && field.pixels_in_cube(side * 1.05) <= pixels) side *= 1.05;
  return side;
}

// An image of block means as a field of its own.
class Binned {
 public:
  Binned(const Field& source, const Blocks& blocks, const Context& context)
      : pixels_(shrink(blocks, source.image, source.offset, context)) {
    for (int axis = 0; axis < 3; ++axis)
      aspect_[axis] = source.aspect[axis] * static_cast<double>(blocks.factors()[axis]);
    unit_ = std::min(aspect_[1], aspect_[2]);
    for (double& value : aspect_) value /= unit_;
  }

  Field field() const { return {pixels_, 0, aspect_}; }
  // The size of its pixels in the source's.
  double unit() const { return unit_; }

 private:
  Dense pixels_;
  PerAxis aspect_{};
  double unit_ = 1;
};

double share_of_border(const Image& mask) {
  Index pixels = 0;
  Index covered = 0;
  for_border_pixels(Extent::of(mask.shape()), [&](const std::vector<Index>& indices) {
    pixels += std::ssize(indices);
    covered += std::ranges::count(values_at<float>(mask, indices), 1);
  });
  return static_cast<double>(covered) / static_cast<double>(pixels);
}

struct Trial {
  double radius;
  Index objects = 0;
  // Groups of touching objects, counted only where the objects are few.
  Index clumps = 0;
  double contrast = 0;
  // Whether the objects stand well above the noise, and are larger than its grain.
  bool clear = false;
  // The share of the objects that lies just above the threshold. Shading has much more than nuclei have.
  double softness = 0;
  // The share of the border that the objects cover, where they are few.
  double on_border = 0;
  // The median value of the objects, above the least of the image.
  double level = 0;
};

class ScaleSearch {
 public:
  ScaleSearch(const Field& field, const Context& context)
      : field_(field),
        context_(context),
        overview_blocks_(field.blocks(
            side_holding(field, static_cast<double>(field.image.view().size()) / kOverviewPixels))) {
    survey();
  }

  double rough_radius() const { return rough_radius_; }

  Trial settle(double radius) const {
    Trial trial{radius};
    for (int round = 0; round < 6; ++round) {
      const double before = trial.radius;
      trial = segment_sample(before);
      // Growth is followed further: a scale that is too small cuts textured nuclei into pieces.
      if (trial.radius > 0.75 * before && trial.radius < 1.15 * before) break;
    }
    return trial;
  }

 private:
  void survey() {
    const Binned overview(field_, overview_blocks_, context_);
    const Field small = overview.field();
    // An opening removes hot pixels, unless binning has already diluted them.
    const std::vector<double> speck = small.along_axes(overview.unit() <= 3 ? 1 : 0);
    const Dense opened(dilate(erode(small.image.view(), speck, {}, context_), speck, {}, context_));
    Image heights = blur(opened, small.across(1), {PixelType::float32}, context_);
    const double wide =
        std::max(32.0, static_cast<double>(std::min(small.image.extent().ny, small.image.extent().nx)) / 7);
    Passes::of(context_).subtract(
        heights, find_background(heights, small.along_axes(wide), Steps::shown, context_), context_);
    // On a device these bins would need float64, which the job otherwise does without.
    const Image on_host = to_device(heights, on_cpu(context_));
    const Histogram spread = histogram(on_host, {4096}, on_cpu(context_));
    double level = threshold(spread, ThresholdMethod::li);
    std::vector<float> samples = values_at<float>(on_host, sample_places(heights.size(), kNoiseSamples));
    // With very few nuclei, Li's level lies in the noise.
    const Noise noise = background_noise(samples, level);
    if (noise.level + 3 * noise.floor() < spread.values.back())
      level = std::max(level, noise.level + noise.floor());
    mask_ = fill_holes(binarize(heights, {level}, context_), {}, context_);
    const std::optional<Depth> depth = typical_depth(label(mask_, {}, context_), mask_, small, context_);
    rough_radius_ =
        depth ? std::clamp(depth->radius * overview.unit(), kLeastRadius, kLargestRadius) : kSmallRadius;
  }

  // The box of this side with the most foreground in the overview, among boxes a quarter of a side apart.
  ImageView busiest_box(double side) const {
    const std::array<Index, 3> length = field_.image.extent().lengths();
    std::array<Index, 3> size{};
    Factors cells{};
    for (int axis = 0; axis < 3; ++axis) {
      size[axis] = std::clamp<Index>(std::lround(side / field_.aspect[axis]), 1, length[axis]);
      cells[axis] = divide_up(size[axis], 4 * overview_blocks_.factors()[axis]);
    }
    if (size == length) return field_.image.view();
    const Blocks grid(overview_blocks_.small(), cells);
    const Image density = to_host(
        blur(Dense(shrink(grid, Dense::of(mask_), 0, context_)), {1, 1, 1}, {PixelType::float32}, context_));
    const Index best = std::ranges::max_element(density.pixels<float>()) - density.pixels<float>().begin();
    const std::array<Index, 3> cell{best / grid.small().nx / grid.small().ny,
                                    best / grid.small().nx % grid.small().ny, best % grid.small().nx};
    Shape origin;
    for (int axis = 3 - field_.rank(); axis < 3; ++axis) {
      const Index centre = (2 * cell[axis] + 1) * cells[axis] * overview_blocks_.factors()[axis] / 2;
      origin.push_back(std::clamp<Index>(centre - size[axis] / 2, 0, length[axis] - size[axis]));
    }
    return field_.image.view().crop(origin, {size.end() - field_.rank(), size.end()});
  }

  Trial segment_sample(double radius) const {
    const double bin = std::max(std::floor(radius / kSampleRadius), 1.0);
    const Dense box = placed(
        "image", busiest_box(side_holding(field_, kSamplePixels * field_.pixels_in_cube(bin))), context_);
    const Field part{box, field_.offset, field_.aspect};
    const Binned sample(part, part.blocks(bin), context_);
    const Field field = sample.field();
    NucleiOptions options{.diameter = 2 * radius / sample.unit()};
    choose_sizes(options, field);
    Foreground foreground = find_foreground(field, options, context_);
    Trial trial{.radius = radius,
                .contrast = foreground.contrast,
                .clear = foreground.contrast > 2 * foreground.noise_floor && radius > 3.5};
    foreground.mask = tidy_mask(std::move(foreground.mask), field, options, context_);
    const Image mask = copy(foreground.mask, context_);
    const std::vector<Index> inside = sample_within(mask, kNoiseSamples);
    if (!inside.empty()) {
      std::vector<float> values = values_at<float>(field.image, inside);
      const Index soft = std::ranges::count_if(values_at<float>(foreground.brightness, inside),
                                               [](float level) { return level < 64; });
      trial.level = quantile<float>(values, 0.5);
      trial.softness = static_cast<double>(soft) / static_cast<double>(inside.size());
    }
    if (const auto depth =
            typical_depth(split(std::move(foreground), field, options, context_), mask, field, context_)) {
      trial.radius = std::clamp(depth->radius * sample.unit(), kLeastRadius, kLargestRadius);
      // Anything thinner is noise.
      trial.objects = depth->radius > 2 ? depth->objects : 0;
      if (trial.objects > kFew) return trial;
      trial.clumps = typical_depth(label(mask, {}, context_), mask, field, context_)->objects;
      trial.on_border = share_of_border(mask);
    }
    return trial;
  }

  const Field& field_;
  const Context& context_;
  Blocks overview_blocks_;
  Image mask_;
  double rough_radius_ = 0;
};

}  // namespace

std::optional<double> estimate_diameter(const Field& field, const Context& context) {
  const ScaleSearch search(field, context);
  const Trial found = search.settle(search.rough_radius());
  const auto diameter = [](const Trial& trial) {
    return trial.objects > 0 ? std::optional(2 * trial.radius) : std::nullopt;
  };
  if (found.objects > kFew || found.radius < 3 * kSmallRadius) return diameter(found);

  // A few large objects may be uneven lighting, colonies whose nuclei are much smaller, or glaring debris.
  const Trial finer = search.settle(kSmallRadius);
  const auto side = static_cast<double>(std::min(field.image.extent().ny, field.image.extent().nx));
  const bool shading =
      found.objects == 0 || (found.radius > side / 5 && (found.softness > 0.15 || found.on_border > 0.3));
  const bool colonies = finer.objects >= std::max(80 * found.clumps, 25 * found.objects) &&
                        finer.contrast >= 0.25 * found.contrast;
  const bool debris = finer.objects >= 10 * found.objects && finer.level < 0.1 * found.level;
  return diameter(
      finer.radius < found.radius / 3 && (shading || (finer.clear && (colonies || debris))) ? finer : found);
}

}  // namespace voxtide::nuclei_job
