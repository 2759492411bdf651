#include "voxtide/nuclei.hpp"

#include "jobs/nuclei/binned.hpp"
#include "jobs/nuclei/limits.hpp"
#include "jobs/nuclei/padding.hpp"
#include "jobs/nuclei/passes.hpp"
#include "jobs/nuclei/steps.hpp"
#include "ops/inputs.hpp"
#include "voxtide/convert.hpp"
#include "voxtide/filters.hpp"
#include "voxtide/io.hpp"
#include "voxtide/labels.hpp"
#include "voxtide/measure.hpp"
#include "voxtide/threshold.hpp"

namespace voxtide {
namespace {

using namespace nuclei_job;

Dense grey_image(const ImageView& image, const NucleiOptions& options, const Context& context) {
  const bool colour =
      image.rank() == 3 && (image.shape()[2] == 3 || image.shape()[2] == 4) && options.spacing.size() != 3;
  if (colour) {
    Image grey = select_channel({to_device(image, on_cpu(context)), {.axes = "YXS"}}, options.channel).image;
    return context.is_cpu() ? Dense(std::move(grey)) : placed("image", grey, context);
  }
  if (image.rank() < 2 || image.rank() > 3)
    reject_image("image must have 2 or 3 dimensions, but its shape is {}", to_string(image.shape()));
  if (options.channel.value_or(0) != 0)
    reject("channel is {}, but an array of shape {} has no colours", *options.channel,
           to_string(image.shape()));
  return placed("image", image, context);
}

PerAxis aspect_of(const Spacing& spacing, int rank) {
  PerAxis aspect = checked_spacing(spacing, rank);
  const double finest = *std::min_element(aspect.end() - rank, aspect.end());
  for (int axis = 3 - rank; axis < 3; ++axis) aspect[axis] /= finest;
  return aspect;
}

void choose_scale(const Field& field, NucleiOptions& options, const Context& context) {
  if (!options.diameter)
    choose(options.diameter, estimate_diameter(field, context.part(0, 0)).value_or(kUsualDiameter));
  choose_sizes(options, field);
}

Image published_mask(const Field& field, const NucleiOptions& options, const Context& context) {
  Image corrected = subtract_background(field.image.view(), {*options.ball_radius}, context.part(0, 0.8));
  if (options.smoothing > 0)
    corrected = gaussian(corrected, field.along_axes(*options.smoothing), context.part(0.8, 1));
  return binarize(corrected, {*options.lower, options.upper.value_or(Bounds().upper)}, context.part(1, 1));
}

std::optional<double> diameter_in_mask(const Image& mask, const Field& field, const Context& context) {
  const std::optional<Depth> depth = typical_depth(label(mask, {}, context), mask, field, context);
  return depth ? std::optional(2 * depth->radius) : std::nullopt;
}

// The published pipeline needs no scale for its mask once it has a ball.
bool is_scaled_by_mask(const NucleiOptions& options) {
  return options.lower && options.ball_radius && !options.diameter;
}

Image label_foreground(Foreground foreground, const Field& field, const NucleiOptions& options,
                       const Context& context) {
  foreground.mask = tidy_mask(std::move(foreground.mask), field, options, context.part(0, 0.15));
  return split(std::move(foreground), field, options, context.part(0.15, 1));
}

Image segment_published(const Field& field, NucleiOptions& options, const Context& context) {
  if (!is_scaled_by_mask(options)) choose_scale(field, options, context);
  Image mask = published_mask(field, options, context.part(0, 0.4));
  if (!options.diameter)
    choose(options.diameter, diameter_in_mask(mask, field, context.part(0.4, 0.4)).value_or(kUsualDiameter));
  choose_sizes(options, field);
  return label_foreground({std::move(mask)}, field, options, context.part(0.4, 1));
}

struct Segmented {
  Image labels;
  std::optional<Heights> heights;
};

Segmented segment_pixels(const Field& field, NucleiOptions& options, const Context& context) {
  Foreground foreground = find_foreground(field, options, Faint::included, context.part(0, 0.4));
  Heights heights = std::move(foreground.heights);
  return {label_foreground(std::move(foreground), field, options, context.part(0.4, 1)), std::move(heights)};
}

Segmented segment(const Field& field, NucleiOptions& options, const Context& context) {
  if (options.lower) return {segment_published(field, options, context)};
  choose_scale(field, options, context);
  // Bins must be about as fine as the blur.
  const double bin =
      bin_for(std::min(*options.diameter / 2, 14 * options.smoothing.value_or(kLargestRadius)));
  if (bin == 1) return segment_pixels(field, options, context);
  const Blocks bins = field.blocks(bin);
  const Binned binned(field, bins, context.part(0, 0.2));
  Segmented found = segment_pixels(binned.field(), options, context.part(0.2, 0.7));
  found.labels = binned.enlarge_labels(found.labels, context.part(0.7, 1));
  for (int axis = 0; axis < 3; ++axis) found.heights->factors[axis] *= bins.factors()[axis];
  return found;
}

// An image, checked and where the context runs, and the pixels in which nuclei are sought.
class Input {
 public:
  Input(const ImageView& image, const NucleiOptions& options, const Context& context)
      : grey_(grey_image(image, options, context)) {
    require_grey("image", grey_.view());
    ValueRange range = moderate_range("image", grey_, context);
    offset_ = range.low;
    aspect_ = aspect_of(options.spacing, grey_.view().rank());
    if (is_empty()) return;
    if (auto part = options.lower ? std::nullopt : Unpadded::find(field(), context)) {
      origin_ = part->origin;
      mended_.emplace(std::move(part->pixels));
      range = finite_range("image", *mended_, context);
      offset_ = range.low;
    }
    const std::vector<float> bends = sample_bends(field());
    const auto step = std::ranges::upper_bound(bends, 1e-5 * (range.high - range.low));
    grey_step_ = step == bends.end() ? 0 : *step;
    // Whoever asks for smaller objects than are ever chosen may mean single pixels.
    if (options.lower || options.diameter.value_or(kUsualDiameter) < 2 * kLeastRadius) return;
    std::optional<Image> pixels = without_hot_pixels(field(), range.high, context);
    if (!pixels) return;
    if (pixels->type() != grey_.type()) offset_ = 0;
    mended_.emplace(std::move(*pixels));
  }

  const ImageView& grey() const { return grey_.view(); }
  bool is_empty() const { return grey().size() == 0; }
  Field field() const {
    return {mended_ ? *mended_ : grey_, offset_, aspect_, 1, grey_step_, !is_float(grey_.type())};
  }

  Segmented find(NucleiOptions& options, const Context& context) const {
    if (is_empty()) return {new_image(PixelType::uint32, grey_.shape(), context)};
    Segmented found = segment(field(), options, context);
    if (found.labels.shape() == grey_.shape()) return found;
    Image whole = new_image(PixelType::uint32, grey_.shape(), context, Fill::zeros);
    Passes::of(context).paste(found.labels, origin_, whole);
    std::ranges::copy_backward(origin_, found.heights->origin.end());
    return {std::move(whole), std::move(found.heights)};
  }

 private:
  Dense grey_;
  double offset_ = 0;
  double grey_step_ = 0;
  PerAxis aspect_{};
  // Without padding and hot pixels, if there are any, and where that part begins.
  std::optional<Dense> mended_;
  Shape origin_;
};

}  // namespace

Nuclei nuclei(const ImageView& image, const NucleiOptions& options, const Context& context) {
  validate(options);
  return dispatch(context, {}, [&] {
    const Input input(image, options, context.part(0, 0));
    Nuclei found{.parameters = options};
    Segmented segmented = input.find(found.parameters, context.part(0, 0.85));
    found.labels = std::move(segmented.labels);
    found.table = measure(found.labels, {{input.grey(), ""}}, {options.spacing}, context.part(0.85, 1));
    apply_limits(found, segmented.heights, context.part(1, 1));
    if (image.device() == nullptr) found.labels = to_host(std::move(found.labels));
    return found;
  });
}

std::optional<double> nuclei_diameter(const ImageView& image, const NucleiOptions& options,
                                      const Context& context) {
  validate(options);
  return dispatch(context, {}, [&] {
    std::optional<double> diameter = options.diameter;
    const Context start = context.part(0, 0);
    const Input input(image, options, start);
    if (diameter || input.is_empty()) return diameter;
    const Field field = input.field();
    const std::optional<double> found =
        is_scaled_by_mask(options) ? diameter_in_mask(published_mask(field, options, start), field, start)
                                   : estimate_diameter(field, start);
    if (found) choose(diameter, *found);
    return diameter;
  });
}

}  // namespace voxtide
