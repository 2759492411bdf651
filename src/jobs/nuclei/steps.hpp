#pragma once

#include "cpu/dense.hpp"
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

/// Gives an option this value unless it has one.
void choose(std::optional<double>& option, double value);

/// Fills in what follows from the diameter.
void choose_sizes(NucleiOptions& options, const Field& field);

struct Foreground {
  Image mask;
  /// uint8, from 0 at a nucleus's edge to 255 at the peak nearby. The published pipeline has none.
  Image brightness;
  /// The height of a rather dim nucleus above the background.
  double contrast = 0;
  /// The height that noise and shading do not reach.
  double noise_floor = 0;
};

/// The pixels above a fraction of the peak nearby. Chooses the floor.
Foreground find_foreground(const Field& field, NucleiOptions& options, const Context& context);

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
