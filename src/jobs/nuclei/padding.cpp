#include "jobs/nuclei/padding.hpp"

#include <cmath>

#include "cpu/bit_image.hpp"
#include "cpu/values.hpp"
#include "jobs/nuclei/statistics.hpp"
#include "voxtide/convert.hpp"
#include "voxtide/filters.hpp"
#include "voxtide/threshold.hpp"
#include "voxtide/tiling.hpp"

namespace voxtide::nuclei_job {
namespace {

using wavefront::Box;

bool has_empty_corner(const Field& field) {
  const Extent& extent = field.image.extent();
  return std::ranges::any_of(
      std::array{Index{0}, extent.nx - 1, extent.size() - extent.nx, extent.size() - 1}, [&](Index pixel) {
        double value = 0;
        read_pixels(field.image.type(), field.image.at(pixel), 1, &value);
        return value == field.offset;
      });
}

// A picture in its margin is one large block, nearly a box. Objects on a black background are not: an ellipse
// fills 0.79 of its box.
std::optional<Box> recorded_box(const BitImage& recorded, Index& pixels) {
  const Extent& extent = recorded.extent();
  Box box{extent.lengths(), {}};
  Index runs = 0;
  for (Index row = 0; row < extent.rows() && runs <= 2 * extent.rows(); ++row) {
    recorded.for_each_run(row, [&](Index begin, Index end) {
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
  const bool is_block = 3 * pixels > extent.size() && 100 * pixels > 82 * box.size() &&
                        10 * runs <= 11 * box.length(0) * box.length(1);
  return has_margin && is_block ? std::optional(box) : std::nullopt;
}

// Interpolation darkens the pixels next to a slanted margin too.
void fill_corners(Image& pixels, double empty, const Context& context) {
  const Dense image(pixels.view(), context);
  const Image recorded = erode(binarize(pixels, {empty}, context), {2}, {Footprint::box}, context);
  std::vector<double> values;
  for_each_sample(pixels.size(), kNoiseSamples, [&](Index i) {
    if (recorded.pixels<std::uint8_t>()[i] != 0)
      read_pixels(image.type(), image.at(i), 1, &values.emplace_back());
  });
  if (values.empty()) return;
  const std::vector<double> background(image.extent().nx, quantile<double>(values, 0.3));
  BitImage margin = mask_input("image", recorded, context);
  margin.invert();
  parallel_rows(context, image.extent(), [&](Index row) {
    margin.for_each_run(row, [&](Index begin, Index end) {
      write_pixels(background.data(), end - begin, image.type(),
                   pixel_at(pixels, row * image.extent().nx + begin));
    });
  });
}

}  // namespace

std::optional<Unpadded> Unpadded::find(const Field& field, const Context& context) {
  if (!has_empty_corner(field)) return std::nullopt;
  Index recorded = 0;
  const std::optional<Box> box =
      recorded_box(BitImage::between(field.image, field.offset, INFINITY, context), recorded);
  if (!box) return std::nullopt;
  const Shape origin(box->begin.end() - field.rank(), box->begin.end());
  const Shape shape = Extent{box->length(0), box->length(1), box->length(2)}.shape(field.rank());
  Unpadded part{origin, copy(field.image.view().crop(origin, shape), context)};
  // A block of one value is an object, not a picture.
  const ValueRange range = finite_range("image", Dense(part.pixels.view(), context), context);
  if (range.low == range.high) return std::nullopt;
  if (recorded < box->size()) fill_corners(part.pixels, field.offset, context);
  return part;
}

Image Unpadded::pad(const Image& labels, const Shape& shape) const {
  Image whole = Image::zeros(labels.type(), shape);
  const Extent from = Extent::of(labels.shape());
  const Extent to = Extent::of(shape);
  const Index front = origin.size() == 3 ? origin[0] : 0;
  for (Index row = 0; row < from.rows(); ++row) {
    const Index target =
        ((front + row / from.ny) * to.ny + origin.end()[-2] + row % from.ny) * to.nx + origin.back();
    std::copy_n(&labels.pixels<std::uint32_t>()[row * from.nx], from.nx,
                &whole.pixels<std::uint32_t>()[target]);
  }
  return whole;
}

}  // namespace voxtide::nuclei_job
