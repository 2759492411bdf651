#pragma once

#include <array>
#include <span>

#include "ops/measure/objects.hpp"

// Perimeter and surface by Crofton's formula: from how often the lines of the grid enter an object.
namespace voxtide::measuring {

/// One of each two opposite steps to a neighbour. The first 4 lie in the plane.
constexpr int kDirections = 13;

/// For each direction, the number of an object's pixels whose neighbour that way is in the object too.
struct Adjacencies {
  std::array<Index, kDirections> pairs{};

  /// Counts the pairs whose later pixel is in `part`, which is a part of the object's `rows`.
  static Adjacencies of(std::span<const Row> part, std::span<const Row> rows);
  void operator+=(const Adjacencies& other);
};

class Crofton {
 public:
  Crofton(int rank, const PerAxis& spacing);

  /// The perimeter in 2-D and the surface in 3-D.
  double boundary(Index pixels, const Adjacencies& adjacencies) const;

 private:
  int directions_;
  std::array<double, kDirections> per_entry_{};
};

}  // namespace voxtide::measuring
