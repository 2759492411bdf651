#include <charconv>
#include <cmath>
#include <limits>

#include "core/checks.hpp"
#include "jobs/nuclei/steps.hpp"

namespace voxtide {
namespace {

constexpr double kAny = std::numeric_limits<double>::max();
using Options = NucleiOptions;

constexpr NucleiParameter kParameters[] = {
    {"diameter", &Options::diameter, 2, 2000,
     "Width of a typical nucleus across its short axis, from which the other sizes follow"},
    {"ball_radius", &Options::ball_radius, 1, 10000, "Radius of the ball that finds the background"},
    {"lower", &Options::lower, -kAny, kAny,
     "Runs the published pipeline: nuclei are the pixels more than this above the background"},
    {"upper", &Options::upper, -kAny, kAny,
     "With lower: pixels more than this above the background are left out"},
    {"smoothing", &Options::smoothing, 0, 1000, "Sigma of the blur before the threshold"},
    {"peak_fraction", &Options::peak_fraction, 0, 0.95,
     "Without lower: a nucleus ends at this fraction of the peak nearby"},
    {"floor", &Options::floor, 0, kAny, "Without lower: the least height above the background that counts"},
    {"max_hole_size", &Options::max_hole_size, 0, 1e18, "Holes of up to this many pixels are filled"},
    {"opening_radius", &Options::opening_radius, 0, 1000,
     "Specks and necks that a ball of this radius cannot enter are removed"},
    {"valley_weight", &Options::valley_weight, 0, 1,
     "Without lower: how much dim valleys count beside shape when nuclei are split"},
    {"distance_smoothing", &Options::distance_smoothing, 0, 1000, "Sigma of the blur of the distance map"},
    {"split_depth", &Options::split_depth, 0, 10000,
     "Nuclei are split where the distance map dips by more than this between them"},
    {"min_size", &Options::min_size, 0, kAny, "Objects of fewer pixels are dropped"},
    {"min_border_size", &Options::min_border_size, 0, kAny, "The same for objects that the border cuts"},
    {"max_size", &Options::max_size, 1, kAny, "Objects of more pixels are dropped"},
};

// Four significant digits keep the reported choices readable, and they are the values that are used.
double tidy(double value) {
  const std::string text = fmt::format("{:.3e}", value);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

}  // namespace

std::span<const NucleiParameter> nuclei_parameters() { return kParameters; }

void validate(const NucleiOptions& options) {
  for (const NucleiParameter& parameter : kParameters) {
    const std::optional<double>& value = options.*parameter.member;
    if (!value) continue;
    if (!std::isfinite(*value)) reject("{} must be finite, not {}", parameter.name, *value);
    if (*value < parameter.least)
      reject("{} must be at least {}, not {}", parameter.name, parameter.least, *value);
    if (*value > parameter.most)
      reject("{} must be at most {}, not {}", parameter.name, parameter.most, *value);
  }
  if (options.upper && !options.lower) reject("upper needs lower as well");
  if (options.upper && *options.upper <= *options.lower)
    reject("upper ({}) must be above lower ({})", *options.upper, *options.lower);
  if (options.lower && (options.peak_fraction || options.floor || options.valley_weight)) {
    reject(
        "lower sets one threshold for the image, so peak_fraction, floor and valley_weight cannot go with "
        "it");
  }
  if (options.min_size && options.max_size && *options.max_size < *options.min_size) {
    reject("max_size ({}) is below min_size ({})", *options.max_size, *options.min_size);
  }
  if (options.channel && *options.channel < 0) reject("channel must be at least 0, not {}", *options.channel);
  if (options.spacing.size() > 3)
    reject("spacing must have 1 to 3 values, but has {}", options.spacing.size());
  for (const double value : options.spacing) require_positive("spacing", value);
}

namespace nuclei_job {

void choose(std::optional<double>& option, double value) {
  if (!option) option = tidy(value);
}

void choose_sizes(NucleiOptions& options, const Field& field) {
  const double radius = *options.diameter / 2;
  const double pixels = field.pixels_in_cube(radius) * field.pixels_in_bin;
  const bool published = options.lower.has_value();
  choose(options.ball_radius, (published ? 3.5 : 3.2) * radius);
  if (published) choose(options.smoothing, 0);
  choose(options.max_hole_size, published ? 0 : 1.2 * pixels);
  choose(options.opening_radius, published ? 0 : radius / 6);
  choose(options.distance_smoothing, radius / 6.5);
  choose(options.split_depth, (published ? 0.06 : 0.11) * radius);
  // A hot pixel spreads to fewer pixels than this.
  constexpr double kSpeck = 10;
  const bool size_given = options.min_size.has_value();
  const double smallest = published ? 0 : std::max(0.6 * pixels, kSpeck);
  // Whoever asks for objects below the usual least size wants the small ones.
  choose(options.min_size, options.max_size && *options.max_size < 2 * smallest
                               ? std::min(smallest, *options.max_size / 4)
                               : smallest);
  if (size_given && !options.min_border_size) options.min_border_size = options.min_size;
  choose(options.min_border_size,
         published ? 0 : std::min(std::max(0.4 * *options.min_size, kSpeck), *options.min_size));
  if (published) return;
  choose(options.peak_fraction, 0.46);
  choose(options.valley_weight, 0.28);
}

}  // namespace nuclei_job
}  // namespace voxtide
