#include <bit>
#include <climits>
#include <cmath>
#include <numeric>

#include "core/memory.hpp"
#include "cpu/parallel.hpp"
#include "ops/tomo/fans.hpp"
#include "ops/tomo/inputs.hpp"

namespace voxtide::tomo {
namespace {

// A stretch of a ray that ends at a height, kept as its bits: positive floats order as integers do, which
// compare sooner. `offset` is this axis's part of a voxel's number.
struct Stretch {
  std::int32_t end, offset;
};
constexpr Stretch kLastStretch{INT_MAX, 0};

// The stretches of one pixel's ray in the cells of one axis, from the detector up.
struct Path {
  std::int32_t start = 0;
  std::vector<Stretch> stretches;

  void add(const Tap& tap, Index offset) {
    if (tap.high <= tap.low) return;
    if (stretches.empty()) start = std::bit_cast<std::int32_t>(std::abs(tap.low));
    stretches.push_back({std::bit_cast<std::int32_t>(tap.high), static_cast<std::int32_t>(offset)});
  }
};

// Slices are told apart along y alone. Along x, a cell's stretches in successive slices are joined.
Path path_of(const Fan& fan, int pixel, const Extent& volume, int axis) {
  Path path;
  const bool ascends = run_of_ray(fan, pixel) >= 0;
  for (int slice = 0; slice < volume.nz; ++slice) {
    const TapSpan reach = reach_of_output(fan, false, slice, pixel);
    for (int k = 0; k < reach.count; ++k) {
      const int cell = reach.first + (ascends ? k : reach.count - 1 - k);
      if (cell < 0 || cell >= fan.cells) continue;
      path.add(tap_between(fan, slice, pixel, cell, false),
               axis == kAlongY ? (slice * volume.ny + cell) * volume.nx : cell);
      std::vector<Stretch>& list = path.stretches;
      if (list.size() > 1 && list.back().offset == list.end()[-2].offset) list.erase(list.end() - 2);
    }
  }
  path.stretches.push_back(kLastStretch);
  return path;
}

// Siddon's merge of two sorted lists. Calls `visit(voxel, share of the ray)`.
template <class Visit>
void merge_paths(const Path& along_y, const Path& along_x, const Visit& visit) {
  std::int32_t height = std::max(along_y.start, along_x.start);
  const Stretch* y = along_y.stretches.data();
  const Stretch* x = along_x.stretches.data();
  while (y->end <= height) ++y;
  while (x->end <= height) ++x;
  while (std::max(y->end, x->end) != kLastStretch.end) {
    const std::int32_t end = std::min(y->end, x->end);
    visit(y->offset + x->offset, std::bit_cast<float>(end) - std::bit_cast<float>(height));
    height = end;
    const bool leaves_row = y->end <= x->end;
    x += x->end <= y->end;
    y += leaves_row;
  }
}

void require_memory(Index elements, Index rows) {
  try {
    const Buffer<std::int64_t> both_arrays(elements);
  } catch (const OutOfMemory&) {
    throw OutOfMemory(
        fmt::format("the matrix of these {} detector rows has {} elements, and their {:.1f} GB are more than "
                    "the free memory; ask for a block of fewer with rows, or raise the binning",
                    rows, elements, 8e-9 * static_cast<double>(elements)));
  }
}

std::array<Index, 2> checked_rows(const Geometry& geometry, Index view,
                                  std::optional<std::array<Index, 2>> rows) {
  validate(geometry);
  if (view < 0 || view >= geometry.views())
    reject("view must be 0 to {}, not {}", geometry.views() - 1, view);
  if (!geometry.detector_tilts.empty() && geometry.detector_tilts[view] != 0)
    reject(
        "the matrix is that of a fixed detector, and view {} is tilted; leave detector_tilts out of the "
        "geometry",
        view);
  if (const Index voxels = Extent::of(geometry.shape_of_volume()).size(); voxels > INT_MAX)
    reject("a matrix has up to {} columns, and the volume has {} voxels; raise the binning", INT_MAX, voxels);
  const auto [first, last] = rows.value_or(std::array<Index, 2>{0, geometry.detector_shape[0]});
  if (first < 0 || last <= first || last > geometry.detector_shape[0]) {
    reject("rows must be a first and a last row, which is left out, from 0 to {}, not {} and {}",
           geometry.detector_shape[0], first, last);
  }
  return {first, last};
}

}  // namespace

SparseMatrix system_matrix(const Geometry& geometry, Index view, std::optional<std::array<Index, 2>> rows,
                           const Context& context) {
  require_cpu("system_matrix", context);
  const std::array<Index, 2> block = checked_rows(geometry, view, rows);
  const Index height = block[1] - block[0];
  const Index width = geometry.detector_shape[1];
  const Extent volume = Extent::of(geometry.shape_of_volume());
  const Beam beam = beam_of(geometry, Model::siddon, view);

  std::array<std::vector<Path>, 2> paths{std::vector<Path>(height), std::vector<Path>(width)};
  for (const int axis : {kAlongY, kAlongX}) {
    const Fan fan = fan_of(geometry, Model::siddon, view, axis);
    parallel_for(context.part(0, 0), std::ssize(paths[axis]), 16, [&](Index first, Index last) {
      for (Index k = first; k < last; ++k)
        paths[axis][k] = path_of(fan, static_cast<int>(k + (axis == kAlongY ? block[0] : 0)), volume, axis);
    });
  }

  Image starts = Image::zeros(PixelType::int64, {height * width + 1});
  const std::span<std::int64_t> start = starts.pixels<std::int64_t>();
  parallel_for(context.part(0, 0.4), height, 1, [&](Index y, Index) {
    for (Index x = 0; x < width; ++x) {
      Index count = 0;
      merge_paths(paths[kAlongY][y], paths[kAlongX][x], [&](std::int32_t, float) { ++count; });
      start[y * width + x + 1] = count;
    }
  });
  std::partial_sum(start.begin(), start.end(), start.begin());
  const Index elements = start.back();
  require_memory(elements, height);

  SparseMatrix matrix{Image(PixelType::float32, {elements}),
                      Image(PixelType::int32, {elements}),
                      {},
                      {height * width, volume.size()}};
  parallel_for(context.part(0.4, 1), height, 1, [&](Index y, Index) {
    float* data = matrix.data.pixels<float>().data() + start[y * width];
    std::int32_t* indices = matrix.indices.pixels<std::int32_t>().data() + start[y * width];
    for (Index x = 0; x < width; ++x) {
      const float length = length_of_ray(beam, static_cast<int>(block[0] + y), static_cast<int>(x));
      merge_paths(paths[kAlongY][y], paths[kAlongX][x], [&](std::int32_t voxel, float part) {
        *indices++ = voxel;
        *data++ = part * length;
      });
    }
  });
  if (elements > INT_MAX) {
    matrix.indptr = std::move(starts);
  } else {
    // SciPy would otherwise widen the indices to match.
    matrix.indptr = Image(PixelType::int32, starts.shape());
    std::ranges::copy(start, matrix.indptr.pixels<std::int32_t>().begin());
  }
  return matrix;
}

}  // namespace voxtide::tomo
