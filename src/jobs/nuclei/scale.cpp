#include <cmath>

#include "jobs/nuclei/binned.hpp"
#include "jobs/nuclei/limits.hpp"
#include "jobs/nuclei/passes.hpp"
#include "jobs/nuclei/statistics.hpp"
#include "jobs/nuclei/steps.hpp"
#include "ops/gaussian/blur.hpp"
#include "ops/inputs.hpp"
#include "voxtide/convert.hpp"
#include "voxtide/filters.hpp"
#include "voxtide/labels.hpp"
#include "voxtide/measure.hpp"
#include "voxtide/morphology.hpp"
#include "voxtide/threshold.hpp"

// A rough radius from an overview is improved by segmenting a sample at that scale, and measuring what comes
// out.
namespace voxtide::nuclei_job {
namespace {

constexpr double kOverviewPixels = 160'000;
constexpr double kSamplePixels = 280'000;
constexpr double kGrainRadius = 3.5;  // Noise makes objects of up to this.
constexpr double kSmallRadius = 6;
constexpr double kLargeRadius = 18;
constexpr double kSoft = 0.25;
constexpr double kMuchBorder = 0.3;
constexpr double kCropSide = 400;
constexpr Index kFew = 24;

// The side of the cube that holds about this many pixels.
double side_holding(const Field& field, double pixels) {
  double side = 1;
  while (side < 1e7 && field.pixels_in_cube(side * 1.05) <= pixels) side *= 1.05;
  return side;
}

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
  // Whether the objects stand well above the noise, and are larger than its grain.
  bool clear = false;
  // The share of the objects that lies just above the threshold. Shading has much more than nuclei have.
  double softness = 0;
  // The share of the border that the objects cover.
  double on_border = 0;
  // The median value of the objects, above the least of the image.
  double level = 0;
  // The pixels of the sample, of its objects, and of those that look like nuclei.
  double searched = 0;
  double covered = 0;
  double shapely = 0;
};

struct Sample {
  Trial trial;
  Image labels;
  Image mask;
  Spacing spacing;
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

  // With `is_finer`, the trial is described whatever its radius.
  Trial settle(double radius, bool is_finer) const {
    for (int round = 1;; ++round) {
      Sample sample = segment_sample(radius);
      Trial& trial = sample.trial;
      // Growth is followed further: a scale that is too small cuts textured nuclei into pieces.
      if (round == 6 || (trial.radius > 0.75 * radius && trial.radius < 1.15 * radius)) {
        if (trial.objects > 0 && (is_finer || trial.radius >= kLargeRadius)) describe(sample);
        return trial;
      }
      radius = trial.radius;
    }
  }

  // A nucleus that fills a crop is wider than the survey's ball, which leaves only its spots.
  std::optional<Trial> filling_nucleus(double side) const {
    Sample sample = segment_sample(side / 3);
    const Trial& trial = sample.trial;
    if (trial.objects != 1 || trial.radius < side / 5 || trial.softness > kSoft) return std::nullopt;
    describe(sample);
    return trial.on_border < kMuchBorder && trial.shapely > trial.searched / 5 ? std::optional(trial)
                                                                               : std::nullopt;
  }

 private:
  void survey() {
    const Binned overview(field_, overview_blocks_, context_);
    const Field& small = overview.field();
    const double unit = std::min(small.aspect[1], small.aspect[2]);
    // An opening removes hot pixels, unless binning has already diluted them.
    const std::vector<double> speck = small.along_axes(unit <= 3 ? unit : 0);
    const Dense opened(dilate(erode(small.image.view(), speck, {}, context_), speck, {}, context_));
    Image heights = blur(opened, small.across(unit), {PixelType::float32}, context_);
    const double wide =
        std::max(32.0, static_cast<double>(std::min(small.image.extent().ny, small.image.extent().nx)) / 7);
    Passes::of(context_).subtract(
        heights, find_background(heights, small.along_axes(wide * unit), Steps::shown, context_), context_);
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
    rough_radius_ = depth ? std::clamp(depth->radius, kLeastRadius, kLargestRadius) : kSmallRadius;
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

  Sample segment_sample(double radius) const {
    const double bin = bin_for(radius);
    const Dense box = placed(
        "image", busiest_box(side_holding(field_, kSamplePixels * field_.pixels_in_cube(bin))), context_);
    const Field part = field_.showing(box, field_.offset);
    const Binned sample(part, part.blocks(bin), context_);
    const Field& field = sample.field();
    NucleiOptions options{.diameter = 2 * radius};
    choose_sizes(options, field);
    Foreground foreground = find_foreground(field, options, Faint::left_out, context_);
    Trial trial{.radius = radius,
                .clear = foreground.heights.contrast > 2 * foreground.noise_floor && radius > kGrainRadius};
    foreground.mask = tidy_mask(std::move(foreground.mask), field, options, context_);
    Image mask = copy(foreground.mask, context_);
    const std::vector<Index> inside = sample_within(mask, kNoiseSamples);
    if (!inside.empty()) {
      std::vector<float> values = values_at<float>(field.image, inside);
      const Index soft = std::ranges::count_if(values_at<float>(foreground.brightness, inside),
                                               [](float level) { return level < 64; });
      trial.level = quantile<float>(values, 0.5);
      trial.softness = static_cast<double>(soft) / static_cast<double>(inside.size());
    }
    Image labels = split(std::move(foreground), field, options, context_);
    if (const auto depth = typical_depth(labels, mask, field, context_)) {
      trial.radius = std::clamp(depth->radius, kLeastRadius, kLargestRadius);
      // Anything thinner is noise.
      trial.objects = depth->radius > 2 * bin ? depth->objects : 0;
    }
    return {trial, std::move(labels), std::move(mask), field.spacing()};
  }

  void describe(Sample& sample) const {
    Trial& trial = sample.trial;
    const Table table = measure(sample.labels, {}, {sample.spacing}, context_);
    const std::vector<Looks> looks = looks_of(table, sample.spacing, 2 * trial.radius);
    const auto& sizes = table.values<double>(field_.rank() == 2 ? "area" : "volume");
    for (std::size_t row = 0; row < sizes.size(); ++row) {
      trial.covered += sizes[row];
      if (!looks[row].is_thin && !looks[row].is_ragged) trial.shapely += sizes[row];
    }
    trial.searched = static_cast<double>(sample.labels.size());
    for (const double side : sample.spacing) trial.searched *= side;
    if (trial.objects <= kFew) trial.on_border = share_of_border(sample.mask);
  }

  const Field& field_;
  const Context& context_;
  Blocks overview_blocks_;
  Image mask_;
  double rough_radius_ = 0;
};

// Shapely objects fill much of a colony. A nucleus falls into ragged pieces, or into spots that cover little.
bool are_colonies(const Trial& coarse, const Trial& fine) {
  const bool is_no_nucleus = 2 * coarse.shapely < coarse.covered || fine.objects > 80 * coarse.objects;
  const bool is_plain = fine.shapely > 0.85 * fine.covered && (fine.clear || is_no_nucleus);
  const double least_cover = !is_plain ? 0.33 : is_no_nucleus ? 0.12 : 0.2;
  return fine.radius > kGrainRadius && fine.radius < coarse.radius / 2 &&
         fine.objects >= 5 * coarse.objects && fine.shapely > 0.65 * fine.covered &&
         fine.shapely > least_cover * std::min(coarse.covered, fine.searched);
}

}  // namespace

std::optional<double> estimate_diameter(const Field& field, const Context& context) {
  const ScaleSearch search(field, context);
  const Trial found = search.settle(search.rough_radius(), false);
  const auto diameter = [](const Trial& trial) {
    return trial.objects > 0 ? std::optional(2 * trial.radius) : std::nullopt;
  };
  const auto side = static_cast<double>(std::min(field.image.extent().ny, field.image.extent().nx));
  if (field.rank() == 2 && side < kCropSide && found.objects > 0 && found.objects < 3 * kFew &&
      found.radius < side / 15) {
    const std::optional<Trial> whole = search.filling_nucleus(side);
    if (whole && !are_colonies(*whole, search.settle(found.radius, true))) return diameter(*whole);
  }
  if (found.radius < kLargeRadius || (found.objects > kFew && 2 * found.shapely > found.covered))
    return diameter(found);

  // Large objects that are few or shapeless may be uneven lighting, colonies, or glaring debris.
  const Trial finer = search.settle(kSmallRadius, true);
  const bool shading = found.objects == 0 ||
                       (found.radius > side / 5 && (found.softness > (finer.objects > 0 ? kSoft : 0.15) ||
                                                    found.on_border > kMuchBorder));
  const bool debris = finer.clear && finer.objects >= 10 * found.objects && finer.level < 0.1 * found.level;
  return diameter(
      (finer.radius < found.radius / 3 && (shading || debris)) || are_colonies(found, finer) ? finer : found);
}

}  // namespace voxtide::nuclei_job
