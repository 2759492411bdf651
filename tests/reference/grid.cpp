#include "reference/grid.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/extent.hpp"
#include "core/pixel_type.hpp"
#include "voxtide/convert.hpp"

namespace voxtide::reference {

Grid::Grid(Shape grid_shape, double fill) : shape(std::move(grid_shape)) {
  Index count = 1;
  for (const Index length : shape) count *= length;
  values.assign(count, fill);
}

Grid::Grid(Shape grid_shape, std::vector<double> pixels)
    : shape(std::move(grid_shape)), values(std::move(pixels)) {}

Grid::Grid(const ImageView& image) : shape(image.shape()) {
  const Image dense = copy(image);
  visit_any(image.type(), [&]<class T>(T) {
    for (const T value : dense.pixels<T>()) values.push_back(static_cast<double>(value));
  });
}

Image Grid::as(PixelType type) const {
  Image image(type, shape);
  const double low = lowest_of(type);
  const double high = highest_of(type);
  visit_any(type, [&]<class T>(T) {
    std::ranges::transform(values, image.pixels<T>().begin(), [&](double value) {
      return static_cast<T>(is_float(type) ? value : std::clamp(std::floor(value + 0.5), low, high));
    });
  });
  return image;
}

Point Grid::lengths() const {
  const Extent extent = Extent::of(shape);
  return {extent.nz, extent.ny, extent.nx};
}

Point Grid::point(Index i) const {
  const Point n = lengths();
  return {i / n.x / n.y, i / n.x % n.y, i % n.x};
}

Index Grid::index(const Point& p) const {
  const Point n = lengths();
  return (p.z * n.y + p.y) * n.x + p.x;
}

bool Grid::contains(const Point& p) const {
  const Point n = lengths();
  return p.z >= 0 && p.y >= 0 && p.x >= 0 && p.z < n.z && p.y < n.y && p.x < n.x;
}

bool Grid::on_border(Index i) const {
  const auto at_end = [](Index position, Index length) { return length > 1 && position % (length - 1) == 0; };
  const Point n = lengths();
  const Point p = point(i);
  return size() == 1 || at_end(p.z, n.z) || at_end(p.y, n.y) || at_end(p.x, n.x);
}

std::vector<Index> Grid::neighbours(Index i, int connectivity) const {
  std::vector<Index> found;
  found.reserve(26);
  const Point p = point(i);
  for (Index k = 0; k < 27; ++k) {
    const Point step{k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1};
    const Index axes = std::abs(step.z) + std::abs(step.y) + std::abs(step.x);
    if (axes >= 1 && axes <= connectivity && contains(p + step)) found.push_back(index(p + step));
  }
  return found;
}

double lowest_of(PixelType type) {
  if (is_float(type)) return -std::numeric_limits<double>::infinity();
  return visit_any(type, []<class T>(T) { return static_cast<double>(std::numeric_limits<T>::lowest()); });
}

double highest_of(PixelType type) {
  if (is_float(type)) return std::numeric_limits<double>::infinity();
  if (type == PixelType::boolean) return 1;
  return visit_any(type, []<class T>(T) { return static_cast<double>(std::numeric_limits<T>::max()); });
}

}  // namespace voxtide::reference
