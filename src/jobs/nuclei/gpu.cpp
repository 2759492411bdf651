#include "ops/resample/gpu.hpp"

#include "gpu/values.hpp"
#include "jobs/nuclei/kernels.cl.hpp"
#include "jobs/nuclei/passes.hpp"

namespace voxtide::nuclei_job {
namespace {

class GpuPasses final : public Passes {
 public:
  void subtract(Image& image, const Image& taken, const Context&) const override {
    gpu::launch(kernels::subtract_images{.values = image, .taken = taken, .count = image.size()},
                image.size());
  }

  void lift(Image& background, const Image& rise, float usual, const Context&) const override {
    gpu::launch(
        kernels::lift_background{
            .background = background, .rise = rise, .usual = usual, .count = rise.size()},
        rise.size());
  }

  std::pair<Image, Image> classify(const Image& smooth, const Blocks& blocks, const Image& background,
                                   const Image& peaks, const Levels& levels, const Creases& creases,
                                   const Context&) const override {
    Image mask = gpu::new_image(PixelType::boolean, smooth.shape());
    Image brightness = gpu::new_image(PixelType::uint8, smooth.shape());
    gpu::launch(kernels::classify_pixels{.smooth = smooth,
                                         .extent = gpu::int3(blocks.full()),
                                         .background = background,
                                         .peaks = peaks,
                                         .small = gpu::int3(blocks.small()),
                                         .factors = gpu::int3(blocks.factors()),
                                         .levels = levels,
                                         .creases = creases,
                                         .mask = mask,
                                         .brightness = brightness},
                smooth.size());
    return {std::move(mask), std::move(brightness)};
  }

  Image shrink_weighted(const Blocks& blocks, const Image& depth, const Image& brightness, float dark,
                        float per_level, const Context&) const override {
    const Image weighted = gpu::new_image(PixelType::float32, depth.shape());
    gpu::launch(kernels::weigh_depths{.depth = depth,
                                      .brightness = brightness,
                                      .dark = dark,
                                      .per_level = per_level,
                                      .out = weighted,
                                      .count = depth.size()},
                depth.size());
    return gpu::shrink(blocks, weighted, 0);
  }

  std::vector<ObjectDepth> depths_by_label(const Image& labels, const Image& mask, const Image& depth,
                                           const Context&) const override {
    struct Tally {
      float depth;
      std::uint32_t size;
    };
    const Image tallies =
        gpu::new_array<Tally>(static_cast<Index>(gpu::range_of(labels).second) + 1, Fill::zeros);
    gpu::launch(
        kernels::tally_depths{
            .labels = labels, .mask = mask, .depth = depth, .count = mask.size(), .objects = tallies},
        mask.size());
    std::vector<ObjectDepth> objects;
    for (const Tally& tally : gpu::download_array<Tally>(tallies))
      objects.push_back({tally.depth, tally.size});
    return objects;
  }

  void renumber(const std::vector<std::uint32_t>& table, Image& labels, const Context&) const override {
    const Image numbers = gpu::upload_array(table);
    gpu::launch(kernels::renumber_labels{.table = numbers, .labels = labels, .count = labels.size()},
                labels.size());
  }

  void fill_outside(const Image& mask, double value, Image& image, const Context&) const override {
    gpu::launch(
        kernels::fill_outside_mask{.mask = mask, .value = value, .image = image, .count = image.size()},
        image.size(), gpu::for_reals(image.type()));
  }

  Image enlarge_labels(const Blocks& blocks, const Image& cover, const Image& own, const Image& nearby,
                       const Context&) const override {
    Image labels = gpu::new_image(PixelType::uint32, blocks.full().shape(own.rank()));
    gpu::launch(kernels::enlarge_binned_labels{.cover = cover,
                                               .own = own,
                                               .nearby = nearby,
                                               .small = gpu::int3(blocks.small()),
                                               .factors = gpu::int3(blocks.factors()),
                                               .extent = gpu::int3(blocks.full()),
                                               .labels = labels},
                labels.size());
    return labels;
  }

  void copy_pixels(const std::vector<Index>& pairs, const Dense& source, Image& result) const override {
    const Image places = gpu::upload_array(std::vector<std::int32_t>(pairs.begin(), pairs.end()));
    const Index count = std::ssize(pairs) / 2;
    gpu::launch(kernels::copy_some_pixels{.pairs = places,
                                          .source = source.view(),
                                          .bytes = size_of(result.type()),
                                          .result = result,
                                          .count = count},
                count);
  }

  void paste(const Image& labels, const Shape& origin, Image& whole) const override {
    gpu::paste(labels, origin, whole);
  }
};

}  // namespace

const Passes& gpu_passes() {
  static const GpuPasses passes;
  return passes;
}

}  // namespace voxtide::nuclei_job
