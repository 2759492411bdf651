#pragma once

#include <cstdint>

// Neighbourhoods of 3 x 3 x 3 pixels as bits: bit 9 z + 3 y + x, with the pixel itself at bit 13.
namespace voxtide::topology {

using Cube = std::uint32_t;

constexpr Cube kCentre = 1U << 13;
constexpr Cube kWhole = (1U << 27) - 1;
constexpr Cube kMiddlePlane = 0777U << 9;
constexpr Cube kFaces = 0020'252'020;
constexpr Cube kCorners = 0505'000'505;

constexpr Cube along_x(Cube set) { return (set & 0333'333'333) << 1 | (set & 0666'666'666) >> 1; }
constexpr Cube along_y(Cube set) { return (set & 0077'077'077) << 3 | (set & 0770'770'770) >> 3; }
constexpr Cube along_z(Cube set) { return set << 9 | set >> 9; }

/// Whether the pixels `wanted` exist, and lie in one component of `within`.
template <bool kByFaces>
constexpr bool are_connected(Cube wanted, Cube within) {
  if (wanted == 0) return false;
  for (Cube reached = wanted & -wanted; (wanted & ~reached) != 0;) {
    Cube grown = reached | along_x(reached);
    grown |= along_y(kByFaces ? reached : grown);
    grown = (grown | along_z(kByFaces ? reached : grown)) & within;
    if (grown == reached) return false;
    reached = grown;
  }
  return true;
}

/// Whether removing the centre changes no object, cavity or tunnel (Bertrand and Malandain 1994).
/// `space` is kWhole, or kMiddlePlane for a 2-D image.
constexpr bool is_simple(Cube objects, Cube space) {
  const Cube around = objects & ~kCentre;
  const Cube background = space & ~objects & ~kCentre & ~kCorners;
  return are_connected<true>(background & kFaces, background) && are_connected<false>(around, around);
}

}  // namespace voxtide::topology
