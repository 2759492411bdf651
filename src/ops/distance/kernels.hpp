#pragma once

#include "cpu/bit_image.hpp"
#include "cpu/envelope.hpp"

namespace voxtide {

/// Counts of pixels since the last zero along the first axis. Counting starts from here where there has been
/// no zero, and an axis is too short to take it past 2^32.
constexpr std::uint32_t kNoZero = std::uint32_t{1} << 31;

inline double rounded_cost(double cost) { return cost < kExactInFloats ? static_cast<float>(cost) : cost; }

struct DistanceKernels {
  /// out = before + 1 where the row's bit is set, and 0 elsewhere. `out` may be `before`.
  void (*count)(const Word* bits, const std::uint32_t* before, Index width, std::uint32_t* out);
  /// The cone's cost of the lesser count. `out` may be where `a` is.
  void (*to_cost)(const Cone&, const std::uint32_t* a, const std::uint32_t* b, Index width, float* out);
  /// The steps to the nearest zero in the row itself, or kNoZero.
  void (*count_along)(const BitImage& mask, Index row, bool border, std::uint32_t* out);
  /// Lowers `out` to one more than a row beside it; if `wide`, also at x - 1 and x + 1.
  void (*pull)(const std::uint32_t* beside, Index width, bool wide, std::uint32_t* out);
  /// Turns costs into distances.
  void (*finish)(Metric, float unit, const float* costs, Index width, float* out);
  void (*finish_exact)(Metric, float unit, const double* costs, Index width, float* out);
};
const DistanceKernels& distance_kernels();

}  // namespace voxtide
