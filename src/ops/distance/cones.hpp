#pragma once

#include "core/cone.hpp"
#include "ops/backend.hpp"

namespace voxtide {

/// The cone of each axis. Costs are in units of the finest spacing, so that with equal spacings they are
/// whole numbers. A cost below kExactInFloats is rounded to float32 after each axis.
struct Cones {
  std::array<Cone, 3> of;
  float unit;
};

Cones cones_of(const Extent& extent, int rank, const DistanceOptions& options);

/// The cityblock or chessboard distance where the spacing is even, in time that does not depend on the mask.
Image count_steps(const BitImage& mask, const Shape& shape, const Cones& cones, const Context& context);

/// The mask has pixels.
Image distance_map(const BitImage& mask, const Shape& shape, const Cones& cones, const Context& context);
Image distance_map(const gpu::BitImage& mask, const Shape& shape, const Cones& cones, const Context& context);

}  // namespace voxtide
