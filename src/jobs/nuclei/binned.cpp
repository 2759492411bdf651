#include "jobs/nuclei/binned.hpp"

#include <cmath>

#include "jobs/nuclei/passes.hpp"
#include "ops/gaussian/blur.hpp"
#include "voxtide/filters.hpp"
#include "voxtide/threshold.hpp"

namespace voxtide::nuclei_job {

Binned::Binned(const Field& source, Blocks blocks, const Context& context)
    : blocks_(std::move(blocks)),
      pixels_(shrink(blocks_, source.image, source.offset, context)),
      field_(source.showing(pixels_, 0)) {
  for (int axis = 0; axis < 3; ++axis) {
    field_.aspect[axis] *= static_cast<double>(blocks_.factors()[axis]);
    field_.pixels_in_bin *= static_cast<double>(blocks_.factors()[axis]);
  }
}

Image Binned::enlarge_labels(const Image& labels, const Context& context) const {
  const Context start = context.part(0, 0);
  PerAxis sigma{};
  for (int axis = 0; axis < 3; ++axis) sigma[axis] = blocks_.factors()[axis] > 1 ? 0.8 : 0;
  const Image cover = blur(Dense(binarize(labels, {0}, start)), sigma, {PixelType::float32}, start);
  return Passes::of(context).enlarge_labels(blocks_, cover, labels,
                                            dilate(labels, {1}, {Footprint::box}, start), context);
}

double bin_for(double radius) { return std::max(std::floor(radius / 10), 1.0); }

}  // namespace voxtide::nuclei_job
