#pragma once

#include <array>
#include <vector>

#include "ops/measure/objects.hpp"
#include "ops/measure/quickhull.hpp"
#include "ops/measure/relief.hpp"
#include "ops/measure/simd.hpp"

namespace voxtide::measuring {

/// Measures of an object's convex image: the pixels whose centres lie in or on the convex hull of the face
/// midpoints of the object's pixels.
struct ConvexImage {
  Index pixels;
  double diameter;  // between face midpoints again
};

/// Keeps its working memory from one object to the next.
class HullMeter {
 public:
  HullMeter(int rank, const PerAxis& spacing)
      : spacing_{rank == 2 ? 0 : spacing[0], spacing[1], spacing[2]} {}

  ConvexImage measure(const Object& object, const Context& context);

 private:
  ConvexImage measure_box(const Object& object);
  void fill_solid();
  Index count_pixels(const Object& object);
  double diameter(std::span<const Point> left, std::span<const Point> right, const Context& context);

  PerAxis spacing_;
  std::array<Relief, 2> sides_;  // left and right
  Quickhull quickhull_;
  std::vector<Point> midpoints_;
  std::vector<PerAxis> left_centres_;
  std::vector<Centres> right_centres_;
};

}  // namespace voxtide::measuring
