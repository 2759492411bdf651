#pragma once

#include <span>
#include <vector>

#include "ops/measure/objects.hpp"

namespace voxtide::measuring {

/// The convex hull of points in space, as triangles. It is exact: a determinant is at most 6 times the
/// volume of the points' box, which fits in 64 bits.
class Quickhull {
 public:
  /// The hull lies where dot(normal, p) <= offset.
  struct Face {
    Point normal;
    Index offset;
    std::array<int, 3> corners;     // indices of points
    std::array<int, 3> neighbours;  // across the edge that starts at each corner
    int first_outside;              // the farthest of the points that wait above this face
    bool removed;
  };

  /// The points must not all lie in one plane. The result is valid until the next call.
  std::span<const Face> faces_of(std::span<const Point> points);

 private:
  void start_with_tetrahedron();
  int add_face(int a, int b, int c);
  void assign(int point, int first_face);
  void add_apex(int face);

  std::span<const Point> points_;
  std::vector<Face> faces_;
  std::vector<int> next_outside_;  // links the points that wait above one face
  std::vector<int> face_from_;     // the new face whose edge on the horizon starts at each point
  std::vector<int> visible_;
};

}  // namespace voxtide::measuring
