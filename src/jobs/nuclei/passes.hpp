#pragma once

#include "jobs/nuclei/formulas.h"
#include "ops/resample/resample.hpp"

namespace voxtide::nuclei_job {

struct ObjectDepth {
  float depth = 0;
  Index size = 0;
};

/// The job's own passes over whole images. Everything else in it is the same code on every device. Images are
/// dense, and where the context runs; those of grey values are float32.
class Passes {
 public:
  static const Passes& of(const Context& context);

  virtual void subtract(Image& image, const Image& taken, const Context&) const = 0;
  virtual void lift(Image& background, const Image& rise, float usual, const Context&) const = 0;

  /// The background and the peaks are in blocks. Gives the mask and the brightness.
  virtual std::pair<Image, Image> classify(const Image& smooth, const Blocks& blocks, const Image& background,
                                           const Image& peaks, const Levels& levels, const Creases& creases,
                                           const Context&) const = 0;

  /// The block means of `weighted_depth`.
  virtual Image shrink_weighted(const Blocks& blocks, const Image& depth, const Image& brightness, float dark,
                                float per_level, const Context&) const = 0;

  /// For each label, its greatest depth and its number of pixels within the mask.
  virtual std::vector<ObjectDepth> depths_by_label(const Image& labels, const Image& mask, const Image& depth,
                                                   const Context&) const = 0;

  /// labels = table[labels], where table[0] is 0.
  virtual void renumber(const std::vector<std::uint32_t>& table, Image& labels, const Context&) const = 0;

  /// Sets the pixels outside the mask, in an image of any grey type.
  virtual void fill_outside(const Image& mask, double value, Image& image, const Context&) const = 0;

  /// The image of `enlarged_label`, from three images in blocks.
  virtual Image enlarge_labels(const Blocks& blocks, const Image& cover, const Image& own,
                               const Image& nearby, const Context&) const = 0;

  /// result[to] = source[from] for each pair (to, from), in images of any one type.
  virtual void copy_pixels(const std::vector<Index>& pairs, const Dense& source, Image& result) const = 0;

  /// Writes `labels` into `whole`, from `origin` on.
  virtual void paste(const Image& labels, const Shape& origin, Image& whole) const = 0;

 protected:
  ~Passes() = default;
};

const Passes& cpu_passes();
const Passes& gpu_passes();

inline const Passes& Passes::of(const Context& context) {
  return context.is_cpu() ? cpu_passes() : gpu_passes();
}

}  // namespace voxtide::nuclei_job
