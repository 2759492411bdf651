#include "ops/clear_border/kernels.cl.hpp"
#include "ops/clear_border/steps.hpp"
#include "ops/inputs.hpp"

namespace voxtide::clearing {

std::vector<Label> border_values(OnGpu, const Dense& labels) {
  std::vector<Label> found;
  for_border_pixels(labels.extent(), [&](const std::vector<Index>& indices) {
    const Image pixels = pixels_at(labels, indices);
    std::ranges::unique_copy(pixels.pixels<Label>(), std::back_inserter(found));
  });
  return found;
}

bool has_other_labels(OnGpu, const Dense& labels, Label label, const Context&) {
  const Image found = gpu::new_flag();
  const Index count = labels.view().size();
  gpu::launch(
      kernels::find_other_label{.labels = labels.view(), .label = label, .count = count, .flag = found},
      gpu::busy_items(count));
  return gpu::download_word(found) != 0;
}

Image without(OnGpu, const Dense& labels, const std::vector<Label>& cleared, const Context&) {
  const Image list = gpu::upload_array(cleared);
  Image result = gpu::new_image(PixelType::uint32, labels.shape());
  gpu::launch(kernels::clear_labels{.labels = labels.view(),
                                    .cleared = list,
                                    .cleared_count = list.size(),
                                    .out = result,
                                    .count = result.size()},
              result.size());
  return result;
}

Image painted(const gpu::BitImage& mask, Label label, const Shape& shape, const Context& context) {
  const Image bytes = mask.unpack(shape, context);
  Image result = gpu::new_image(PixelType::uint32, shape);
  gpu::launch(kernels::scale_mask{.mask = bytes, .label = label, .out = result, .count = result.size()},
              result.size());
  return result;
}

}  // namespace voxtide::clearing
