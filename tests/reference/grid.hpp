#pragma once

#include <vector>

#include "voxtide/image.hpp"

namespace voxtide::reference {

struct Point {
  Index z, y, x;
  Point operator+(const Point& other) const { return {z + other.z, y + other.y, x + other.x}; }
};

/// An image as doubles, which hold every grey type exactly. The references work on these alone.
struct Grid {
  Shape shape;
  std::vector<double> values;

  explicit Grid(Shape grid_shape, double fill = 0);
  Grid(Shape grid_shape, std::vector<double> pixels);
  Grid(const ImageView& image);                     // NOLINT(google-explicit-constructor)
  Grid(const Image& image) : Grid(image.view()) {}  // NOLINT(google-explicit-constructor)

  /// Rounds to the nearest value of the type, and clamps.
  Image as(PixelType type) const;

  Index size() const { return std::ssize(values); }
  int rank() const { return static_cast<int>(shape.size()); }
  Point lengths() const;
  Point point(Index i) const;
  Index index(const Point& p) const;
  bool contains(const Point& p) const;
  bool on_border(Index i) const;
  std::vector<Index> neighbours(Index i, int connectivity) const;

  double& operator[](Index i) { return values[i]; }
  double operator[](Index i) const { return values[i]; }

  template <class Function>
  Grid map(Function function) const {
    Grid result(shape);
    for (Index i = 0; i < size(); ++i) result[i] = function(values[i]);
    return result;
  }
};

double lowest_of(PixelType type);
double highest_of(PixelType type);

}  // namespace voxtide::reference
