// A new rule for the propagation engine: the length of the shortest path from a seed that avoids the walls.
#include <cmath>
#include <iostream>
#include <vector>
#include <voxtide/wavefront.hpp>

using voxtide::Index;

struct GeodesicDistance {
  const std::vector<bool>& walls;

  std::optional<double> improve(double own, double other, const voxtide::wavefront::Link& link) const {
    const double offer = other + std::sqrt(link.dz * link.dz + link.dy * link.dy + link.dx * link.dx);
    return offer < own && !walls[link.pixel] ? std::optional(offer) : std::nullopt;
  }

  // Short paths go first. An unreached pixel comes out as minus infinity, which is kIdle.
  double strength(double distance) const { return -distance; }
};

int main() {
  // A wall down the middle, with a gap in the last row.
  constexpr Index kSide = 501;
  std::vector<bool> walls(kSide * kSide);
  for (Index y = 0; y + 1 < kSide; ++y) walls[y * kSide + kSide / 2] = true;

  std::vector<double> distance(walls.size(), INFINITY);
  distance[0] = 0;
  voxtide::wavefront::propagate(std::span(distance), {kSide, kSide}, GeodesicDistance{walls});

  const double expected = 500 + 500 * std::sqrt(2.0);
  std::cout << "From corner to corner: " << distance[kSide - 1] << " (by geometry, " << expected << ")\n";
  return std::abs(distance[kSide - 1] - expected) < 1e-9 ? 0 : 1;
}
