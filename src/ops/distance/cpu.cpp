#include "cpu/parallel.hpp"
#include "ops/distance/cones.hpp"
#include "ops/distance/kernels.hpp"

namespace voxtide {
namespace {

using Count = std::uint32_t;

// The first axis is counted by scans, and the others are envelopes.
class DistanceMap {
 public:
  DistanceMap(const BitImage& mask, const Cones& cones, float* out)
      : mask_(mask),
        extent_(mask.extent()),
        metric_(cones.of[2].metric),
        unit_(cones.unit),
        out_(out),
        cones_(cones.of) {}

  // Bands of rows are independent once each knows the counts that enter it, so the result is written only
  // once.
  void of_plane(const Context& context) {
    const Index width = extent_.nx;
    const Index band_rows = std::max<Index>(32, rows_per_task(width) / 4);
    const Index bands = divide_up(extent_.ny, band_rows);
    Buffer<Count> from_above(bands * width);
    Buffer<Count> from_below(bands * width);
    count_into_bands(band_rows, from_above.data(), from_below.data(), context.part(0, 0.1));

    parallel_for(context.part(0.1, 1), extent_.ny, band_rows, [&](Index first, Index last) {
      RowEnvelope envelope(cones_[2], width);
      const Index band = first / band_rows * width;
      count_both_ways(first, 1, last - first, &from_above[band], &from_below[band],
                      [&](Index row, const Count* a, const Count* b) {
                        kernels_.to_cost(cones_[1], a, b, width, envelope.input());
                        // Floats cannot hold the squares of long distances, so the exact envelope starts from
                        // the counts.
                        const auto read_counts = [&, input = envelope.exact().input()] {
                          const bool squared = metric_ == Metric::euclidean;
                          for (Index x = 0; x < width; ++x) {
                            const double steps = std::min(a[x], b[x]);
                            input[x] =
                                steps >= kNoZero
                                    ? kFar
                                    : rounded_cost(cones_[1].weight * (squared ? steps * steps : steps));
                          }
                        };
                        finish_row(envelope, row, read_counts);
                      });
    });
  }

  void of_volume(const Context& context) {
    const Index width = extent_.nx;
    const Count start = cones_[0].outside == 0 ? 0 : kNoZero;
    parallel_for(context.part(0, 0.2), extent_.ny, rows_per_task(extent_.nz * width),
                 [&](Index first, Index last) {
                   std::vector<Count> entering;
                   for (Index y = first; y < last; ++y) {
                     entering.assign(width, start);
                     count_both_ways(y, extent_.ny, extent_.nz, entering.data(), entering.data(),
                                     [&](Index row, const Count* a, const Count* b) {
                                       kernels_.to_cost(cones_[0], a, b, width, out_ + row * width);
                                     });
                   }
                 });
    envelope_of_columns(out_, extent_, 1, cones_[1], context.part(0.2, 0.6));
    parallel_for(context.part(0.6, 1), extent_.rows(), rows_per_task(width), [&](Index first, Index last) {
      RowEnvelope envelope(cones_[2], width);
      for (Index row = first; row < last; ++row) {
        std::copy_n(out_ + row * width, width, envelope.input());
        finish_row(envelope, row, [&] { std::copy_n(envelope.input(), width, envelope.exact().input()); });
      }
    });
  }

 private:
  // Counts forwards into the output's own memory, then backwards in `behind`, handing over each row's two
  // counts.
  template <class Body>
  void count_both_ways(Index first, Index step, Index rows, const Count* ahead, Count* behind,
                       const Body& body) const {
    const auto counts = [&](Index row) { return reinterpret_cast<Count*>(out_ + row * extent_.nx); };
    for (Index k = 0, row = first; k < rows; ++k, row += step) {
      kernels_.count(mask_.row(row), k == 0 ? ahead : counts(row - step), extent_.nx, counts(row));
    }
    for (Index row = first + (rows - 1) * step; row >= first; row -= step) {
      kernels_.count(mask_.row(row), behind, extent_.nx, behind);
      body(row, counts(row), behind);
    }
  }

  void count_into_bands(Index band_rows, Count* from_above, Count* from_below, const Context& context) const {
    constexpr Index kColumns = 1024;
    const Index width = extent_.nx;
    const Index last_band = (extent_.ny - 1) / band_rows;
    const Count start = cones_[1].outside == 0 ? 0 : kNoZero;
    parallel_for(context, 2 * divide_up(width, kColumns), 1, [&](Index task, Index) {
      const Index left = task / 2 * kColumns;
      const Index columns = std::min(kColumns, width - left);
      const bool down = task % 2 == 0;
      Count* entering = (down ? from_above : from_below) + left;
      std::fill_n(entering + (down ? 0 : last_band * width), columns, start);
      for (Index k = 0; k < last_band; ++k) {
        const Index band = down ? k : last_band - k;
        const Index rows = std::min(band_rows, extent_.ny - band * band_rows);
        Count* leaving = entering + (down ? band + 1 : band - 1) * width;
        for (Index i = 0; i < rows; ++i) {
          const Index row = band * band_rows + (down ? i : rows - 1 - i);
          kernels_.count(mask_.row(row) + left / 64, i == 0 ? entering + band * width : leaving, columns,
                         leaving);
        }
      }
    });
  }

  // The search writes beside the output, which must keep its counts in case the search gives up.
  template <class Read>
  void finish_row(RowEnvelope& envelope, Index row, const Read& read_exact_input) const {
    float* out = out_ + row * extent_.nx;
    if (const float* costs = envelope.search())
      return kernels_.finish(metric_, unit_, costs, extent_.nx, out);
    read_exact_input();
    kernels_.finish_exact(metric_, unit_, envelope.exact().solve(), extent_.nx, out);
  }

  const DistanceKernels& kernels_ = distance_kernels();
  const BitImage& mask_;
  Extent extent_;
  Metric metric_;
  float unit_;
  float* out_;
  std::array<Cone, 3> cones_;
};

}  // namespace

Image distance_map(const BitImage& mask, const Shape& shape, const Cones& cones, const Context& context) {
  const auto is_step = [](const Cone& cone) { return cone.metric != Metric::euclidean && cone.weight == 1; };
  if (std::ranges::all_of(cones.of, is_step)) return count_steps(mask, shape, cones, context);
  Image result(PixelType::float32, shape);
  DistanceMap map(mask, cones, result.pixels<float>().data());
  mask.extent().nz == 1 ? map.of_plane(context) : map.of_volume(context);
  return result;
}

}  // namespace voxtide
