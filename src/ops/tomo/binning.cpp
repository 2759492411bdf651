#include "cpu/parallel.hpp"
#include "ops/tomo/inputs.hpp"

namespace voxtide::tomo {
namespace {

void require_binning(Index binning, Index shortest_axis) {
  const Index most = std::min<Index>(16, shortest_axis);
  if (binning < 1 || binning > most) reject("binning must be 1 to {}, not {}", most, binning);
}

}  // namespace

Geometry binned(Geometry geometry, Index binning) {
  validate(geometry);
  require_binning(binning, std::min({geometry.detector_shape[0], geometry.detector_shape[1],
                                     geometry.volume_shape[1], geometry.volume_shape[2]}));
  geometry.pixel_size *= static_cast<double>(binning);
  for (const int axis : {0, 1}) {
    geometry.detector_shape[axis] /= binning;
    geometry.volume_shape[axis + 1] /= binning;
    geometry.voxel_size[axis + 1] *= static_cast<double>(binning);
  }
  return geometry;
}

WeightedViews bin_views(const ImageView& views, Index binning, const std::optional<ImageView>& weights,
                        const Context& context) {
  require_cpu("bin_views", context);
  require_stack("views", views);
  const Dense source = float_input("views", views, context).pixels;
  const std::optional<Dense> given = weights_input(weights, views, context);
  const Extent& fine = source.extent();
  require_binning(binning, std::min(fine.ny, fine.nx));
  const Extent coarse{fine.nz, fine.ny / binning, fine.nx / binning};
  WeightedViews result{Image(PixelType::float32, coarse.shape(3)), Image(PixelType::uint8, coarse.shape(3))};
  parallel_for(context, coarse.rows(), rows_per_task(fine.nx * binning), [&](Index first, Index last) {
    std::vector<float> weight(fine.nx, 1);
    for (Index row = first; row < last; ++row) {
      std::vector<double> sums(coarse.nx);
      std::vector<double> totals(coarse.nx);
      for (Index k = 0; k < binning; ++k) {
        const Index from = row / coarse.ny * fine.ny + row % coarse.ny * binning + k;
        if (given) read_pixels(given->type(), given->row(from), fine.nx, weight.data());
        const auto* values = static_cast<const float*>(source.row(from));
        for (Index x = 0; x < coarse.nx; ++x) {
          for (Index i = x * binning; i < (x + 1) * binning; ++i) {
            sums[x] += double{weight[i]} * values[i];
            totals[x] += weight[i];
          }
        }
      }
      for (Index x = 0; x < coarse.nx; ++x) {
        result.views.pixels<float>()[row * coarse.nx + x] =
            totals[x] > 0 ? static_cast<float>(sums[x] / totals[x]) : 0;
        result.weights.pixels<std::uint8_t>()[row * coarse.nx + x] = totals[x] > 0;
      }
    }
  });
  result.dead_pixels = std::ranges::count(result.weights.pixels<std::uint8_t>(), 0);
  return result;
}

}  // namespace voxtide::tomo
