#include <cmath>
#include <cstring>

#include "core/checks.hpp"
#include "ops/nearest/features.hpp"
#include "voxtide/distance.hpp"

namespace voxtide {

Image nearest(const ImageView& mask, const NearestOptions& options, const Context& context) {
  BitImage zeros = mask_input("mask", mask, context);
  zeros.invert();
  Image result(PixelType::int64, mask.shape());
  const FeatureSearch search{zeros, checked_spacing(options.spacing, mask.rank()), INFINITY,
                             static_cast<std::uint32_t*>(result.data()), 2};
  const auto write = [&](Index pixel, Index count, const Index* found) {
    std::memcpy(pixel_at(result, pixel), found, count * sizeof(Index));
  };
  find_nearest_features(search, write, context);
  return result;
}

Image expand_labels(const ImageView& labels, const ExpandOptions& options, const Context& context) {
  validate(context);
  require_spatial("labels", labels);
  const double limit = options.distance.value_or(INFINITY);
  if (!(limit >= 0)) reject("distance must be at least 0, not {}", limit);
  const PerAxis spacing = checked_spacing(options.spacing, labels.rank());
  const Dense source = Dense::labels("labels", labels, context.part(0, 0));
  const BitImage labelled = BitImage::nonzero(source, context.part(0, 0));
  Image result(PixelType::uint32, labels.shape());
  std::uint32_t* out = result.pixels<std::uint32_t>().data();
  const auto write = [&, in = source.data<std::uint32_t>()](Index pixel, Index count, const Index* found) {
    source.prefetch(pixel + 16 * source.extent().nx, count);
    for (Index x = 0; x < count; ++x) out[pixel + x] = found[x] < 0 ? 0 : in[found[x]];
  };
  find_nearest_features({labelled, spacing, limit, out, 1}, write, context);
  return result;
}

}  // namespace voxtide
