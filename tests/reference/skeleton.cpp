#include <algorithm>
#include <set>

#include "reference/operations.hpp"

namespace voxtide::reference {
namespace {

// One fully connected object around the pixel, and one face-connected background at its faces, without the
// corners of a cube.
bool is_simple(const Grid& mask, Index pixel) {
  Shape shape;
  for (const Index length : mask.shape) shape.push_back(length == 1 ? 1 : 3);
  Grid objects(shape);
  Grid background(shape);
  const Index centre = objects.size() / 2;
  const Point middle = objects.point(centre);
  for (const Index k : objects.neighbours(centre, 3)) {
    const Point p = mask.point(pixel) + objects.point(k) + Point{-middle.z, -middle.y, -middle.x};
    objects[k] = mask.contains(p) ? mask[mask.index(p)] : 0;
  }
  for (const Index k : objects.neighbours(centre, 2)) background[k] = 1 - objects[k];
  background = label(background, 1);
  std::set<double> at_faces;
  for (const Index k : objects.neighbours(centre, 1)) at_faces.insert(background[k]);
  at_faces.erase(0);
  return at_faces.size() == 1 && std::ranges::max(label(objects, 3).values) == 1;
}

}  // namespace

Grid skeleton(Grid mask) {
  const Grid euclidean = distance(mask, {.border = true});
  const Grid chessboard = distance(mask, {.metric = Metric::chessboard, .border = true});
  std::set<std::pair<double, Index>> simple;
  const auto review = [&](Index p) {
    const bool is_centre =
        std::ranges::none_of(mask.neighbours(p, 3), [&](Index q) { return chessboard[q] > chessboard[p]; });
    simple.erase({euclidean[p], p});
    if (mask[p] != 0 && !is_centre && is_simple(mask, p)) simple.emplace(euclidean[p], p);
  };
  for (Index p = 0; p < mask.size(); ++p) review(p);
  while (!simple.empty()) {
    const Index removed = simple.extract(simple.begin()).value().second;
    mask[removed] = 0;
    for (const Index q : mask.neighbours(removed, 3)) review(q);
  }
  return mask;
}

}  // namespace voxtide::reference
