#include "cpu/wavefront/spread.hpp"

namespace voxtide::wavefront {

Statistics spread(const Wave& wave, Callback<Index, Index> prepare, const Context& context, Order order) {
  const Extent& extent = wave.extent;
  const Tiling tiling(extent.lengths(), {kWindowPlanes, extent.nz > 1 ? kVolumeWindowRows : kWindowRows,
                                         window_width(size_of(wave.type))});
  if (tiling.size() == 0) return {};
  const SpreadKernels& kernels = spread_kernels();

  std::vector<double> strengths(tiling.size());
  const Index across = tiling.counts()[2];
  parallel_for(context.part(0, 0.1), tiling.size(), across, [&](Index first, Index last) {
    const Box band = tiling.tile(first);
    for (Index z = band.begin[0]; z < band.end[0]; ++z)
      prepare(z * extent.ny + band.begin[1], z * extent.ny + band.end[1]);
    for (Index tile = first; tile < last; ++tile)
      strengths[tile] = kernels.strongest(wave, tiling.tile(tile));
  });

  const auto settle = [&](Index index) {
    const Box tile = tiling.tile(index);
    return kernels.settle(wave, tile, tiling.window(tile));
  };
  if (tiling.size() == 1) return {1, settle(0).pixels_processed};
  return run_until_stable(tiling, strengths, settle, order, context.part(0.1, 1));
}

}  // namespace voxtide::wavefront
