#pragma once

#include "cpu/bit_image.hpp"
#include "cpu/dense.hpp"
#include "jobs/nuclei/formulas.h"
#include "ops/resample/resample.hpp"
#include "voxtide/nuclei.hpp"

// The steps of the nuclei job. They get options in which `choose_sizes` has made its choices. Their images
// are where the context runs, and the host sees only samples of them.
namespace voxtide::nuclei_job {

/// An image, and how lengths in pixels of its finest axis fall on the others.
struct Field {
  const Dense& image;
  /// The least value, which is taken off first so that an offset changes nothing.
  double offset;
  /// The pixel size along (z, y, x), in pixels of the finest axis.
  PerAxis aspect;
  /// How many recorded pixels each one stands for.
  double pixels_in_bin = 1;
  /// The least step between the recorded grey levels.
  double grey_step = 0;
  bool is_of_integers = false;

  /// The same field with other pixels.
  Field showing(const Dense& pixels, double least) const {
    return {pixels, least, aspect, pixels_in_bin, grey_step, is_of_integers};
  }

  int rank() const { return image.view().rank(); }
  Spacing spacing() const { return {aspect.end() - rank(), aspect.end()}; }

  /// A length along (z, y, x), counted in blocks of the given size.
  PerAxis across(double length, const Factors& factors = {1, 1, 1}) const;
  /// The same for the image's own axes.
  std::vector<double> along_axes(double length, const Factors& factors = {1, 1, 1}) const;
  /// Blocks of about this side.
  Blocks blocks(double side) const;
  /// The pixels in a square or cube of this side, leaving out axes of length 1.
  double pixels_in_cube(double side) const;
};

/// In the CPU's memory.
BitImage pixels_above(const Field& field, double level, const Context& context);

/// The sizes of some second differences of the pixels, in order.
std::vector<float> sample_bends(const Field& field);

/// A copy in which each hot pixel has a neighbour's value. No value for an image without any. To save
/// memory, float64 becomes float32, less the offset.
std::optional<Image> without_hot_pixels(const Field& field, double greatest, const Context& context);

/// Gives an option this value unless it has one.
void choose(std::optional<double>& option, double value);

/// Fills in what follows from the diameter.
void choose_sizes(NucleiOptions& options, const Field& field);

/// The image above its background, in blocks.
struct Heights {
  Image blocks;
  /// The size of a block, and where the first begins, in the input's pixels.
  Factors factors{};
  Factors origin{};
  /// The height of the background itself.
  double base = 0;
  /// That of a rather dim nucleus, above the base.
  double contrast = 0;
};

struct Foreground {
  Image mask;
  /// uint8, from 0 at a nucleus's edge to 255 at the peak nearby. The published pipeline has none.
  Image brightness;
  Heights heights;
  /// The height that noise and shading do not reach.
  double noise_floor = 0;
};

/// A floor that is low enough for faint nuclei lets haze in as well.
enum class Faint { included, left_out };

/// The pixels above a fraction of the peak nearby. Chooses the smoothing and the floor.
Foreground find_foreground(const Field& field, NucleiOptions& options, Faint faint, const Context& context);

/// A pixel that may lie in a nucleus, which it does if it is more than `level` above `ground`.
struct Probe {
  Index pixel;
  float ground;
  float level;
};

/// The creases that stand out from the texture and noise within these nuclei.
Creases measure_creases(const Image& smooth, const Field& field, double radius,
                        const std::vector<Probe>& probes);

/// Whether a step in the background is hidden, or shows as a ridge. An object wider than the ball is such a
/// step.
enum class Steps { covered, shown };

/// The smoothed opening of a float32 image, computed small.
Image find_background(const Image& image, const std::vector<double>& radius, Steps steps,
                      const Context& context);

/// Fills holes and removes specks.
Image tidy_mask(Image mask, const Field& field, const NucleiOptions& options, const Context& context);

/// Labels the mask, cutting where its distance map dips.
Image split(Foreground foreground, const Field& field, const NucleiOptions& options, const Context& context);

constexpr double kLeastRadius = 2.5;
constexpr double kLargestRadius = 1000;

/// The greatest depth within the mask of a typical object: the median, weighted by size. No value without
/// objects.
struct Depth {
  double radius;
  Index objects;
};
std::optional<Depth> typical_depth(const Image& labels, const Image& mask, const Field& field,
                                   const Context& context);

/// Stands in where there is nothing to measure.
constexpr double kUsualDiameter = 20;

/// The diameter of the field's nuclei, if it has any.
std::optional<double> estimate_diameter(const Field& field, const Context& context);

}  // namespace voxtide::nuclei_job
