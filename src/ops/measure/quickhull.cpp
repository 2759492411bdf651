#include "ops/measure/quickhull.hpp"

#include <algorithm>
#include <cstdlib>

#include "ops/measure/vectors.hpp"

namespace voxtide::measuring {
namespace {

constexpr int kNone = -1;

Index height(const Quickhull::Face& face, const Point& point) {
  return dot(face.normal, point) - face.offset;
}

Index taxicab_length(const Point& v) { return std::abs(v[0]) + std::abs(v[1]) + std::abs(v[2]); }

template <class Score>
int best_of(std::span<const Point> points, const Score& score) {
  int best = 0;
  Index best_score = score(points[0]);
  for (int i = 1; i < std::ssize(points); ++i) {
    const Index candidate = score(points[i]);
    best = candidate > best_score ? i : best;
    best_score = std::max(best_score, candidate);
  }
  return best;
}

}  // namespace

std::span<const Quickhull::Face> Quickhull::faces_of(std::span<const Point> points) {
  points_ = points;
  faces_.clear();
  next_outside_.resize(points.size());
  face_from_.resize(points.size());
  start_with_tetrahedron();
  for (int point = 0; point < std::ssize(points); ++point) assign(point, 0);
  for (int face = 0; face < std::ssize(faces_); ++face) {
    if (!faces_[face].removed && faces_[face].first_outside != kNone) add_apex(face);
  }
  std::erase_if(faces_, [](const Face& face) { return face.removed; });
  return faces_;
}

void Quickhull::start_with_tetrahedron() {
  const int a = 0;
  const auto from_a = [&](const Point& p) { return minus(p, points_[a]); };
  int b = best_of(points_, [&](const Point& p) { return taxicab_length(from_a(p)); });
  int c =
      best_of(points_, [&](const Point& p) { return taxicab_length(cross(from_a(points_[b]), from_a(p))); });
  const Point normal = cross(from_a(points_[b]), from_a(points_[c]));
  const int d = best_of(points_, [&](const Point& p) { return std::abs(dot(normal, from_a(p))); });
  if (dot(normal, from_a(points_[d])) > 0) std::swap(b, c);
  faces_[add_face(a, b, c)].neighbours = {1, 2, 3};
  faces_[add_face(b, a, d)].neighbours = {0, 3, 2};
  faces_[add_face(c, b, d)].neighbours = {0, 1, 3};
  faces_[add_face(a, c, d)].neighbours = {0, 2, 1};
}

int Quickhull::add_face(int a, int b, int c) {
  const Point normal = cross(minus(points_[b], points_[a]), minus(points_[c], points_[a]));
  faces_.emplace_back() = {normal, dot(normal, points_[a]), {a, b, c}, {}, kNone, false};
  return static_cast<int>(faces_.size()) - 1;
}

// Lets the point wait above one of the faces from `first_face` on, or drops it if it is inside them all.
void Quickhull::assign(int point, int first_face) {
  for (Face& face : std::span(faces_).subspan(first_face)) {
    const Index above = height(face, points_[point]);
    if (above <= 0) continue;
    const bool farthest = face.first_outside == kNone || above > height(face, points_[face.first_outside]);
    int& link = farthest ? face.first_outside : next_outside_[face.first_outside];
    next_outside_[point] = link;
    link = point;
    return;
  }
}

// Replaces the faces that see the farthest point above `face` with a cone from their horizon to that point.
void Quickhull::add_apex(int face) {
  const int apex = faces_[face].first_outside;
  const int first_new = static_cast<int>(faces_.size());
  faces_[face].first_outside = next_outside_[apex];
  faces_[face].removed = true;
  visible_.assign(1, face);
  for (std::size_t i = 0; i < visible_.size(); ++i) {
    const auto corners = faces_[visible_[i]].corners;
    const auto neighbours = faces_[visible_[i]].neighbours;
    for (int edge = 0; edge < 3; ++edge) {
      const int beyond = neighbours[edge];
      if (faces_[beyond].removed) continue;
      if (height(faces_[beyond], points_[apex]) > 0) {
        faces_[beyond].removed = true;
        visible_.push_back(beyond);
        continue;
      }
      const int end = corners[(edge + 1) % 3];
      const int added = face_from_[corners[edge]] = add_face(corners[edge], end, apex);
      faces_[added].neighbours[0] = beyond;
      Face& kept = faces_[beyond];
      kept.neighbours[(kept.corners[1] == end) + 2 * (kept.corners[2] == end)] = added;
    }
  }
  for (int added = first_new; added < std::ssize(faces_); ++added) {
    const int next = face_from_[faces_[added].corners[1]];
    faces_[added].neighbours[1] = next;
    faces_[next].neighbours[2] = added;
  }
  for (const int removed : visible_) {
    for (int point = faces_[removed].first_outside; point != kNone;) {
      const int next = next_outside_[point];
      assign(point, first_new);
      point = next;
    }
  }
}

}  // namespace voxtide::measuring
