#include <utility>

#include "cpu/parallel.hpp"
#include "ops/distance/cones.hpp"
#include "ops/distance/kernels.hpp"

// A shortest path can run along its zero's row first, then from row to row, then from plane to plane. So each
// axis takes one sweep each way. The counts lie in the result until they become floats.
namespace voxtide {
namespace {

using Count = std::uint32_t;

class Steps {
 public:
  Steps(const BitImage& mask, const Cones& cones, float* out) : mask_(mask), cones_(cones), out_(out) {}

  // Bands of rows are independent once each knows the counts that enter it, and stay in the cache.
  void solve_plane(Index z, const Context& context) const {
    const Index band_rows =
        extent_.ny * width_ <= 2 * kTaskPixels ? extent_.ny : std::max<Index>(32, rows_per_task(width_) / 2);
    const Index bands = divide_up(extent_.ny, band_rows);
    const Index top = z * extent_.ny;
    std::array entering{Buffer<Count>(bands * width_), Buffer<Count>(bands * width_)};
    parallel_for(context.part(0, 0), 2, bands == 1 ? 2 : 1, [&](Index first, Index last) {
      for (Index up = first; up < last; ++up) count_into_bands(top, band_rows, up == 1, entering[up].data());
    });
    parallel_for(context, extent_.ny, band_rows, [&](Index first, Index last) {
      const Index band = first / band_rows * width_;
      for (Index row = top + first; row < top + last; ++row) {
        kernels_.count_along(mask_, row, has_border(2), counts(row));
        kernels_.pull(row == top + first ? &entering[0][band] : counts(row - 1), width_, wide_, counts(row));
      }
      for (Index row = top + last - 1; row >= top + first; --row)
        kernels_.pull(row == top + last - 1 ? &entering[1][band] : counts(row + 1), width_, wide_,
                      counts(row));
      if (extent_.nz == 1) finish(first, last);
    });
  }

  void solve_depth(const Context& context) const {
    const Index depth = extent_.nz;
    const auto for_rows = [&](double done, const auto& body) {
      parallel_for(context.part(done, done), extent_.ny, rows_per_task(width_), body);
    };
    for (const Index z : {Index{0}, depth - 1}) {
      if (!has_border(0)) break;
      std::for_each_n(counts(z * extent_.ny), extent_.ny * width_,
                      [](Count& count) { count = std::min<Count>(count, 1); });
    }
    for (Index z = 1; z < depth; ++z)
      for_rows(0, [&](Index first, Index last) { pull_plane(z - 1, z, first, last); });
    for (Index z = depth - 1; z >= 0; --z) {
      const double done = 1 - static_cast<double>(z) / static_cast<double>(depth);
      if (z > 0) for_rows(done, [&](Index first, Index last) { pull_plane(z, z - 1, first, last); });
      for_rows(done, [&](Index first, Index last) { finish(z * extent_.ny + first, z * extent_.ny + last); });
    }
  }

 private:
  bool has_border(int axis) const { return cones_.of[axis].outside == 0; }
  Count* counts(Index row) const { return reinterpret_cast<Count*>(out_ + row * width_); }

  void count_into_bands(Index top, Index band_rows, bool up, Count* entering) const {
    const Index last_band = (extent_.ny - 1) / band_rows;
    const Count* before = entering + (up ? last_band * width_ : 0);
    std::fill_n(entering + (up ? last_band * width_ : 0), width_, has_border(1) ? 0 : kNoZero);
    if (last_band == 0) return;
    Buffer<Count> rows(2 * width_);
    for (Index k = 0; k < last_band; ++k) {
      const Index band = up ? last_band - k : k;
      const Index height = std::min(band_rows, extent_.ny - band * band_rows);
      for (Index i = 0; i < height; ++i) {
        Count* own = i + 1 == height ? entering + (up ? band - 1 : band + 1) * width_ : &rows[i % 2 * width_];
        kernels_.count_along(mask_, top + band * band_rows + (up ? height - 1 - i : i), has_border(2), own);
        kernels_.pull(std::exchange(before, own), width_, wide_, own);
      }
    }
  }

  void pull_plane(Index from, Index to, Index first, Index last) const {
    const auto row = [&](Index z, Index y) { return counts(z * extent_.ny + y); };
    if (!wide_) return kernels_.pull(row(from, first), (last - first) * width_, false, row(to, first));
    for (Index y = first; y < last; ++y) {
      for (Index beside = std::max<Index>(y - 1, 0); beside < std::min(y + 2, extent_.ny); ++beside)
        kernels_.pull(row(from, beside), width_, true, row(to, y));
    }
  }

  void finish(Index first, Index last) const {
    kernels_.to_cost({Metric::cityblock, cones_.unit}, counts(first), counts(first), (last - first) * width_,
                     out_ + first * width_);
  }

  const DistanceKernels& kernels_ = distance_kernels();
  const BitImage& mask_;
  const Cones& cones_;
  float* out_;
  Extent extent_ = mask_.extent();
  Index width_ = extent_.nx;
  bool wide_ = cones_.of[2].metric == Metric::chessboard;
};

}  // namespace

Image count_steps(const BitImage& mask, const Shape& shape, const Cones& cones, const Context& context) {
  Image result(PixelType::float32, shape);
  const Steps steps(mask, cones, result.pixels<float>().data());
  const Extent& extent = mask.extent();
  if (extent.nz == 1) {
    steps.solve_plane(0, context);
    return result;
  }
  parallel_for(context.part(0, 0.5), extent.nz, rows_per_task(extent.ny * extent.nx),
               [&](Index first, Index last) {
                 for (Index z = first; z < last; ++z) steps.solve_plane(z, {.threads = context.threads});
               });
  steps.solve_depth(context.part(0.5, 1));
  return result;
}

}  // namespace voxtide
