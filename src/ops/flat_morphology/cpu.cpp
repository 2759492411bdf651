#include <utility>

#include "core/memory.hpp"
#include "cpu/pace.hpp"
#include "cpu/values.hpp"
#include "ops/flat_morphology/plan.hpp"
#include "ops/flat_morphology/sections.hpp"

namespace voxtide {
namespace {

// The footprint's section in the planes dz and -dz.
struct Layer {
  Index dz;
  Plan plan;
};

// Applies the layers tile by tile, in a buffer that stays in cache.
class FlatFilter {
 public:
  FlatFilter(const Dense& image, const Extent& extent, Polarity polarity, Image& result)
      : image_(image), extent_(extent), polarity_(polarity), result_(result) {
    for (Index sources = 2; sources <= 4; ++sources)
      kernels_[sources - 2] = value_kernels().strongest_of(type_, polarity, sources);
  }

  void run(const std::vector<Layer>& layers, const Context& context) {
    constexpr Index kCacheBytes = 384 << 10;
    const Offset reach = layers[0].plan.reach;
    const Index width =
        std::min(extent_.nx, std::max(reach.dy <= 8 ? 4096 / bytes_ : 1024 / bytes_, 6 * reach.dx));
    const Index height =
        std::max({Index{16}, kCacheBytes / bytes_ / (width + 2 * reach.dx) - 2 * reach.dy, 6 * reach.dy});
    const Index across = divide_up(extent_.nx, width);
    const Index down = divide_up(extent_.ny, height);
    parallel_for_long_tasks(context, extent_.nz * down * across, [&](Index task, Callback<> poll) {
      Tile tile{task / across / down, task / across % down * height, task % across * width, 0, 0};
      tile.height = std::min(height, extent_.ny - tile.top);
      tile.width = std::min(width, extent_.nx - tile.left);
      Pace pace(poll);
      for (const Layer& layer : layers) apply(layer, tile, pace);
    });
  }

 private:
  struct Tile {
    Index z, top, left, height, width;
  };

  struct Sources {
    std::array<const void*, 4> list{};
    std::size_t count = 0;

    std::size_t add(const void* source) {
      list[count] = source;
      return ++count;
    }
  };

  void combine(const Sources& sources, Index count, void* out) const {
    kernels_[sources.count - 2](sources.list.data(), count, out);
  }

  Index pixel(Index z, Index y, Index x) const { return (z * extent_.ny + y) * extent_.nx + x; }

  void apply(const Layer& layer, const Tile& tile, Pace& pace) {
    const bool has_before = tile.z - layer.dz >= 0;
    const bool has_after = tile.z + layer.dz < extent_.nz;
    if (!has_before && !has_after) return;
    const std::array<Index, 2> planes{tile.z + (has_before ? -layer.dz : layer.dz),
                                      tile.z + (has_after ? layer.dz : -layer.dz)};
    const Plan& plan = layer.plan;
    const Index stride = round_up(tile.width + 2 * plan.reach.dx, 64 / bytes_);
    Index size = (tile.height + 2 * plan.reach.dy) * stride;
    Buffer<char> buffer(size * bytes_);
    read(planes, tile.top - plan.reach.dy, tile.left - plan.reach.dx, size / stride, stride, buffer.data(),
         pace);

    // The first layer's last pass writes the result itself.
    const std::size_t in_place = plan.passes.size() - (layer.dz == 0 && !plan.passes.empty() ? 1 : 0);
    const auto sources_of = [&](std::size_t pass, const char* origin) {
      Sources sources;
      sources.add(origin);
      for (const Offset& offset : plan.passes[pass])
        sources.add(origin + (offset.dy * stride + offset.dx) * bytes_);
      return sources;
    };
    for (std::size_t pass = 0; pass < in_place; ++pass) {
      size -= plan.passes[pass].back().dy * stride + plan.passes[pass].back().dx;
      pace(size);
      combine(sources_of(pass, buffer.data()), size, buffer.data());
    }
    for (Index y = tile.top; y < tile.top + tile.height; ++y) {
      const char* row = &buffer[((y - tile.top) * stride + plan.reach.dx + plan.origin.dx) * bytes_];
      char* out = static_cast<char*>(pixel_at(result_, pixel(tile.z, y, tile.left)));
      combine(in_place < plan.passes.size() ? sources_of(in_place, row)
                                            : Sources{{row, layer.dz == 0 ? row : out}, 2},
              tile.width, out);
      pace(std::ssize(plan.extras) * tile.width);
      add_extras(plan.extras, planes, tile, y, out);
    }
  }

  // Straight from the image, several at a time where they need no clipping.
  void add_extras(const std::vector<Offset>& extras, const std::array<Index, 2>& planes, const Tile& tile,
                  Index y, char* out) const {
    Sources whole{{out}, 1};
    for (const Offset& extra : extras) {
      const Index begin = std::max(tile.left, -extra.dx);
      const Index end = std::min(tile.left + tile.width, extent_.nx - extra.dx);
      if (begin >= end || !extent_.has_row(0, y + extra.dy)) continue;
      for (std::size_t k = 0; k < (planes[0] == planes[1] ? 1 : 2); ++k) {
        const void* source = image_.at(pixel(planes[k], y + extra.dy, begin + extra.dx));
        char* part = out + (begin - tile.left) * bytes_;
        if (end - begin < tile.width) {
          combine({{part, source}, 2}, end - begin, part);
        } else if (whole.add(source) == whole.list.size()) {
          combine(std::exchange(whole, {{out}, 1}), tile.width, out);
        }
      }
    }
    if (whole.count > 1) combine(whole, tile.width, out);
  }

  // The stronger of two planes, and the weakest value outside the image.
  void read(const std::array<Index, 2>& planes, Index top, Index left, Index rows, Index width, char* out,
            Pace& pace) const {
    const Index begin = std::max<Index>(-left, 0);
    const Index end = std::min(width, extent_.nx - left);
    Index written = 0;
    for (Index y = std::max<Index>(top, 0); y < std::min(top + rows, extent_.ny); ++y) {
      pace(width);
      const Index start = (y - top) * width + begin;
      if (start > written) fill_weakest(type_, polarity_, out + written * bytes_, start - written);
      combine(
          {{image_.at(pixel(planes[0], y, left + begin)), image_.at(pixel(planes[1], y, left + begin))}, 2},
          end - begin, out + start * bytes_);
      written = start + end - begin;
    }
    fill_weakest(type_, polarity_, out + written * bytes_, rows * width - written);
  }

  const Dense& image_;
  Extent extent_;
  Polarity polarity_;
  Image& result_;
  PixelType type_ = image_.type();
  Index bytes_ = size_of(type_);
  std::array<Strongest, 3> kernels_{};
};

}  // namespace

Image filter_on_cpu(const Dense& image, const Extent& extent, const Sections& sections, Polarity polarity,
                    const Context& context) {
  std::vector<Layer> layers;
  for (const std::vector<Index>& half_widths : sections)
    layers.push_back({std::ssize(layers), Plan::convex(half_widths)});
  Image result(image.type(), image.shape());
  FlatFilter(image, extent, polarity, result).run(layers, context);
  return result;
}

}  // namespace voxtide
