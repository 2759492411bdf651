#include "ops/clear_border/steps.hpp"
#include "ops/tiled.hpp"
#include "voxtide/labels.hpp"

namespace voxtide {
namespace {

using namespace clearing;

template <class On>
typename On::Bits inner_regions(const ImageView& mask, const Context& context) {
  const typename On::Regions regions(mask_input<On>("labels", mask, context), mask.rank(), context);
  return regions.select(regions.holding(On::Bits::border(regions.mask().extent()), context), false, context);
}

std::vector<Label> distinct_labels(std::vector<Label> found) {
  std::erase(found, 0);
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace

Image clear_border(const ImageView& labels, const Context& context) {
  if (tiles::may_help(labels, context))
    return tiles::gathered([&](Sink& out) { clear_border(Source(labels), out, context); });
  require_spatial("labels", labels);
  return dispatch(context, {labels.device()}, [&]<class On>(On on) {
    if (labels.type() == PixelType::boolean)
      return inner_regions<On>(labels, context).unpack(labels.shape(), context);
    const Dense source = label_input("labels", labels, context);
    const std::vector<Label> cleared = distinct_labels(border_values(on, source));
    if (cleared.size() == 1 && !has_other_labels(on, source, cleared[0], context))
      return painted(inner_regions<On>(source, context), cleared[0], labels.shape(), context);
    return without(on, source, cleared, context);
  });
}

}  // namespace voxtide
