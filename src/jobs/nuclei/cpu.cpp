#include <cstring>

#include "jobs/nuclei/kernels.hpp"
#include "jobs/nuclei/passes.hpp"
#include "ops/inputs.hpp"

namespace voxtide::nuclei_job {
namespace {

class CpuPasses final : public Passes {
 public:
  void subtract(Image& image, const Image& taken, const Context& context) const override {
    float* values = image.pixels<float>().data();
    parallel_for(context, image.size(), kTaskPixels, [&](Index first, Index last) {
      std::transform(values + first, values + last, &taken.pixels<float>()[first], values + first,
                     std::minus<>());
    });
  }

  void lift(Image& background, const Image& rise, float usual, const Context&) const override {
    std::ranges::transform(background.pixels<float>(), rise.pixels<float>(),
                           background.pixels<float>().begin(),
                           [&](float level, float more) { return lifted(level, more, usual); });
  }

  std::pair<Image, Image> classify(const Image& smooth, const Blocks& blocks, const Image& background,
                                   const Image& peaks, const Levels& levels, const Creases& creases,
                                   const Context& context) const override {
    Image mask(PixelType::boolean, smooth.shape());
    Image brightness(PixelType::uint8, smooth.shape());
    const Index width = blocks.full().nx;
    parallel_for(context, blocks.full().rows(), blocks.rows_per_task(), [&](Index first, Index last) {
      Enlarger below(blocks, background.pixels<float>().data());
      Enlarger peak(blocks, peaks.pixels<float>().data());
      for (Index row = first; row < last; ++row) {
        const Index y = row % blocks.full().ny;
        const bool has_rows = y >= creases.down && y + creases.down < blocks.full().ny;
        const float* grounds = below.row(row);
        const float* tops = peak.row(row);
        const Index margin = std::min<Index>(creases.across, width / 2);
        const std::array<Index, 4> cuts{0, margin, margin < creases.across ? margin : width - margin, width};
        for (int part = 0; part < 3; ++part) {
          const Index x = cuts[part];
          const Index i = row * width + x;
          const int is_inner = has_rows && part == 1 ? 1 : 0;
          const Creases steps{is_inner * static_cast<int>(creases.down * width), is_inner * creases.across,
                              creases.least, creases.unit};
          nuclei_kernels().classify(smooth.pixels<float>().data() + i, grounds + x, tops + x, levels, steps,
                                    cuts[part + 1] - x, mask.pixels<std::uint8_t>().data() + i,
                                    brightness.pixels<std::uint8_t>().data() + i);
        }
      }
    });
    return {std::move(mask), std::move(brightness)};
  }

  Image shrink_weighted(const Blocks& blocks, const Image& depth, const Image& brightness, float dark,
                        float per_level, const Context& context) const override {
    const Index width = blocks.full().nx;
    const auto weigh = [&](Index row, float* out) {
      nuclei_kernels().weigh(&depth.pixels<float>()[row * width],
                             &brightness.pixels<std::uint8_t>()[row * width], dark, per_level, width, out);
    };
    return shrink(blocks, depth.rank(), weigh, context);
  }

  std::vector<ObjectDepth> depths_by_label(const Image& labels, const Image& mask, const Image& depth,
                                           const Context& context) const override {
    std::vector<ObjectDepth> objects;
    const BitImage inside = mask_input("mask", mask, context);
    const std::uint32_t* label_of = labels.pixels<std::uint32_t>().data();
    const float* depth_of = depth.pixels<float>().data();
    for (Index row = 0; row < inside.extent().rows(); ++row) {
      inside.for_each_run(row, [&](Index begin, Index end) {
        for (Index i = row * inside.extent().nx + begin, last = i + end - begin; i < last;) {
          const std::uint32_t id = label_of[i];
          if (id >= objects.size()) objects.resize(2 * std::size_t{id} + 1);
          ObjectDepth object = objects[id];
          for (; i < last && label_of[i] == id; ++i)
            object = {std::max(object.depth, depth_of[i]), object.size + 1};
          objects[id] = object;
        }
      });
    }
    return objects;
  }

  void renumber(const std::vector<std::uint32_t>& table, Image& labels,
                const Context& context) const override {
    parallel_for(context, labels.size(), kTaskPixels, [&](Index first, Index last) {
      nuclei_kernels().renumber(table.data(), last - first, &labels.pixels<std::uint32_t>()[first]);
    });
  }

  void fill_outside(const Image& mask, double value, Image& image, const Context& context) const override {
    BitImage outside = mask_input("mask", mask, context);
    outside.invert();
    const Index width = outside.extent().nx;
    const std::vector<double> values(width, value);
    parallel_rows(context, outside.extent(), [&](Index row) {
      outside.for_each_run(row, [&](Index begin, Index end) {
        write_pixels(values.data(), end - begin, image.type(), pixel_at(image, row * width + begin));
      });
    });
  }

  Image enlarge_labels(const Blocks& blocks, const Image& cover, const Image& own, const Image& nearby,
                       const Context& context) const override {
    Image labels(PixelType::uint32, blocks.full().shape(own.rank()));
    const Index width = blocks.full().nx;
    const Index side = blocks.factors()[2];
    parallel_for(context, blocks.full().rows(), blocks.rows_per_task(), [&](Index first, Index last) {
      Enlarger enlarger(blocks, cover.pixels<float>().data());
      for (Index row = first; row < last; ++row) {
        const float* covers = enlarger.row(row);
        const std::uint32_t* owns = &own.pixels<std::uint32_t>()[blocks.small_row(row) * blocks.small().nx];
        const std::uint32_t* nears =
            &nearby.pixels<std::uint32_t>()[blocks.small_row(row) * blocks.small().nx];
        std::uint32_t* out = &labels.pixels<std::uint32_t>()[row * width];
        for (Index begin = 0, end = 0; begin < blocks.small().nx; begin = end) {
          const std::uint32_t label = owns[begin];
          const std::uint32_t other = nears[begin];
          while (end < blocks.small().nx && owns[end] == label && nears[end] == other) ++end;
          for (Index x = begin * side, stop = std::min(end * side, width); x < stop; ++x)
            out[x] = enlarged_label(covers[x], label, other);
        }
      }
    });
    return labels;
  }

  void copy_pixels(const std::vector<Index>& pairs, const Dense& source, Image& result) const override {
    for (auto pair = pairs.begin(); pair != pairs.end(); pair += 2)
      std::memcpy(pixel_at(result, pair[0]), source.at(pair[1]), size_of(result.type()));
  }

  void paste(const Image& labels, const Shape& origin, Image& whole) const override {
    const Extent from = Extent::of(labels.shape());
    const Extent to = Extent::of(whole.shape());
    const Index front = origin.size() == 3 ? origin[0] : 0;
    for (Index row = 0; row < from.rows(); ++row) {
      const Index target =
          ((front + row / from.ny) * to.ny + origin.end()[-2] + row % from.ny) * to.nx + origin.back();
      std::copy_n(&labels.pixels<std::uint32_t>()[row * from.nx], from.nx,
                  &whole.pixels<std::uint32_t>()[target]);
    }
  }
};

}  // namespace

const Passes& cpu_passes() {
  static const CpuPasses passes;
  return passes;
}

}  // namespace voxtide::nuclei_job
