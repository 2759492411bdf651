#include "ops/flat_morphology/small.hpp"

#include "cpu/parallel.hpp"

namespace voxtide {
namespace {

// Calls `body(dz, dy, half_width)` for each row of the footprint.
template <class Body>
void for_each_row(const Sections& sections, const Body& body) {
  for (Index dz = 1 - std::ssize(sections); dz < std::ssize(sections); ++dz) {
    const std::vector<Index>& half_widths = sections[std::abs(dz)];
    for (Index dy = 1 - std::ssize(half_widths); dy < std::ssize(half_widths); ++dy)
      body(dz, dy, half_widths[std::abs(dy)]);
  }
}

}  // namespace

bool is_small(const Sections& sections, PixelType type) {
  constexpr Index kMostRows = 13;
  const Index reach = sections[0][0];
  Index rows = 0;
  for_each_row(sections, [&](Index, Index, Index) { ++rows; });
  return rows <= kMostRows && reach >= 1 &&
         reach <= std::min(kMostSmallReach, small_filter_kernels().vector_bytes / size_of(type));
}

Image filter_directly(const Dense& image, const Extent& extent, const Sections& sections, Polarity polarity,
                      const Context& context) {
  Image result(image.type(), image.shape());
  const Index height = std::ssize(sections[0]) - 1;
  parallel_for(context, extent.rows(), rows_per_task(extent.nx), [&](Index row, Index last) {
    RowsByReach offsets;
    while (row < last) {
      const Index z = row / extent.ny;
      const Index y = row % extent.ny;
      for (std::vector<Index>& some : offsets) some.clear();
      for_each_row(sections, [&](Index dz, Index dy, Index half_width) {
        if (extent.has_row(z + dz, y + dy)) offsets[half_width].push_back((dz * extent.ny + dy) * extent.nx);
      });
      // The rows away from the top and bottom are all alike.
      const Index rows = y < height ? 1 : std::clamp<Index>(extent.ny - height - y, 1, last - row);
      small_filter_kernels().filter_rows(image.type(), polarity, offsets, sections[0][0],
                                         image.at(row * extent.nx), extent.nx, rows,
                                         pixel_at(result, row * extent.nx));
      row += rows;
    }
  });
  return result;
}

}  // namespace voxtide
