#include "core/checks.hpp"
#include "cpu/components.hpp"
#include "voxtide/labels.hpp"

namespace voxtide {

Image label(const ImageView& mask, const LabelOptions& options, const Context& context) {
  BitImage bits = mask_input("mask", mask, context);
  const Components components(std::move(bits), checked_connectivity(options.connectivity, mask.rank()),
                              context.part(0, 0.5));
  return components.paint(mask.shape(), context.part(0.5, 1));
}

}  // namespace voxtide
