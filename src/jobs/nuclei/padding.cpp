#include "jobs/nuclei/padding.hpp"

#include <cmath>

#include "jobs/nuclei/passes.hpp"
#include "jobs/nuclei/statistics.hpp"
#include "ops/inputs.hpp"
#include "voxtide/convert.hpp"
#include "voxtide/filters.hpp"
#include "voxtide/threshold.hpp"
#include "voxtide/tiling.hpp"

namespace voxtide::nuclei_job {
namespace {

using wavefront::Box;

bool has_empty_corner(const Field& field) {
  const Extent& extent = field.image.extent();
  const std::vector<double> corners =
      values_at<double>(field.image, {0, extent.nx - 1, extent.size() - extent.nx, extent.size() - 1});
  return std::ranges::count(corners, field.offset) > 0;
}

// Whether the left ends of a block's rows lie mostly on straight lines, as no round object's do.
bool has_straight_sides(const std::vector<Index>& begins, const Box& box) {
  const Index step = box.length(1) / 12;
  if (std::min(box.length(1), box.length(2)) < 150) return false;
  Index straight = 0;
  for (Index y = step; y + step < std::ssize(begins); ++y)
    straight += std::abs(begins[y - step] - 2 * begins[y] + begins[y + step]) <= 1 ? 1 : 0;
  return 2 * straight > std::ssize(begins);
}

// A picture in its margin is one large block, nearly a box or else a turned one. Objects on a black
// background are not: an ellipse fills 0.79 of its box.
std::optional<Box> recorded_box(const BitImage& recorded, Index& pixels) {
  const Extent& extent = recorded.extent();
  Box box{extent.lengths(), {}};
  Index runs = 0;
  std::vector<Index> begins;
  for (Index row = 0; row < extent.rows() && runs <= 2 * extent.rows(); ++row) {
    const Index before = runs;
    recorded.for_each_run(row, [&](Index begin, Index end) {
      if (runs == before) begins.push_back(begin);
      const Box run{{row / extent.ny, row % extent.ny, begin},
                    {row / extent.ny + 1, row % extent.ny + 1, end}};
      for (int axis = 0; axis < 3; ++axis) {
        box.begin[axis] = std::min(box.begin[axis], run.begin[axis]);
        box.end[axis] = std::max(box.end[axis], run.end[axis]);
      }
      pixels += end - begin;
      ++runs;
    });
  }
  const bool has_margin =
      100 * (extent.size() - pixels) > std::min(extent.size(), 50 * std::min(extent.ny, extent.nx));
  const bool is_block = 3 * pixels > extent.size() &&
                        (100 * pixels > 82 * box.size() || has_straight_sides(begins, box)) &&
                        10 * runs <= 11 * box.length(0) * box.length(1);
  return has_margin && is_block ? std::optional(box) : std::nullopt;
}

// Interpolation darkens the pixels next to a slanted margin too.
void fill_corners(Image& pixels, double empty, const Context& context) {
  const Image recorded = erode(binarize(pixels, {empty}, context), {2}, {Footprint::box}, context);
  std::vector<double> values = values_at<double>(pixels, sample_within(recorded, kNoiseSamples));
  if (!values.empty())
    Passes::of(context).fill_outside(recorded, quantile<double>(values, 0.3), pixels, context);
}

}  // namespace

std::optional<Unpadded> Unpadded::find(const Field& field, const Context& context) {
  if (!has_empty_corner(field)) return std::nullopt;
  Index recorded = 0;
  const std::optional<Box> box = recorded_box(pixels_above(field, field.offset, context), recorded);
  if (!box) return std::nullopt;
  const Shape origin(box->begin.end() - field.rank(), box->begin.end());
  const Shape shape = Extent{box->length(0), box->length(1), box->length(2)}.shape(field.rank());
  Unpadded part{origin, copy(field.image.view().crop(origin, shape), context)};
  // A block of one value is an object, not a picture.
  const ValueRange range = finite_range("image", Dense::of(part.pixels), context);
  if (range.low == range.high) return std::nullopt;
  if (recorded < box->size()) fill_corners(part.pixels, field.offset, context);
  return part;
}

}  // namespace voxtide::nuclei_job
