#include "voxtide/nuclei.hpp"

#include <cmath>

#include "jobs/common/rows.hpp"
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

Image segment(const Field& field, NucleiOptions& options, const Context& context) {
  Foreground foreground;
  if (is_scaled_by_mask(options)) {
    foreground.mask = published_mask(field, options, context.part(0, 0.4));
    choose(options.diameter,
           diameter_in_mask(foreground.mask, field, context.part(0.4, 0.4)).value_or(kUsualDiameter));
    choose_sizes(options, field);
  } else {
    choose_scale(field, options, context);
    foreground = options.lower ? Foreground{published_mask(field, options, context.part(0, 0.4))}
                               : find_foreground(field, options, context.part(0, 0.4));
  }
  foreground.mask = tidy_mask(std::move(foreground.mask), field, options, context.part(0.4, 0.5));
  return split(std::move(foreground), field, options, context.part(0.5, 1));
}

// An image, checked and where the context runs, and the part of it that is searched for nuclei.
class Input {
 public:
  Input(const ImageView& image, const NucleiOptions& options, const Context& context)
      : grey_(grey_image(image, options, context)) {
    require_grey("image", grey_.view());
    offset_ = moderate_range("image", grey_, context).low;
    aspect_ = aspect_of(options.spacing, grey_.view().rank());
    if (is_empty() || options.lower) return;
    part_ = Unpadded::find(field(), context);
    if (!part_) return;
    recorded_.emplace(Dense::of(part_->pixels));
    offset_ = finite_range("image", *recorded_, context).low;
  }

  const ImageView& grey() const { return grey_.view(); }
  bool is_empty() const { return grey().size() == 0; }
  Field field() const { return {recorded_ ? *recorded_ : grey_, offset_, aspect_}; }

  Image labels(NucleiOptions& options, const Context& context) const {
    if (is_empty()) return new_image(PixelType::uint32, grey_.shape(), context);
    Image found = segment(field(), options, context);
    return part_ ? part_->pad(found, grey_.shape(), context) : std::move(found);
  }

 private:
  Dense grey_;
  double offset_ = 0;
  PerAxis aspect_{};
  std::optional<Unpadded> part_;
  std::optional<Dense> recorded_;
};

// Drops the objects outside the limits from the table and the labels, and closes the gaps in the numbering.
void apply_limits(Nuclei& found, const Context& context) {
  const NucleiOptions& options = found.parameters;
  const int rank = found.labels.rank();
  const PerAxis spacing = checked_spacing(options.spacing, rank);
  const auto& sizes = found.table.values<double>(rank == 2 ? "area" : "volume");
  const auto& on_border = found.table.values<std::uint8_t>("touches_border");
  const std::vector<std::uint32_t> renumbered = keep_objects(found.table, [&](std::size_t row) {
    const double pixels = std::round(sizes[row] / (spacing[0] * spacing[1] * spacing[2]));
    const bool is_dropped = on_border[row] != 0 ? options.exclude_border || pixels < options.min_border_size
                                                : pixels < options.min_size;
    return !is_dropped && pixels <= options.max_size.value_or(pixels);
  });
  if (found.table.rows() + 1 == std::ssize(renumbered)) return;
  Passes::of(context).renumber(renumbered, found.labels, context);
}

}  // namespace

Nuclei nuclei(const ImageView& image, const NucleiOptions& options, const Context& context) {
  validate(options);
  return dispatch(context, {}, [&] {
    const Input input(image, options, context.part(0, 0));
    Nuclei found{.parameters = options};
    found.labels = input.labels(found.parameters, context.part(0, 0.85));
    found.table = measure(found.labels, {{input.grey(), ""}}, {options.spacing}, context.part(0.85, 1));
    apply_limits(found, context.part(1, 1));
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
