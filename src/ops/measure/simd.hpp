#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cpu/dense.hpp"
#include "ops/measure/intensity.hpp"
#include "ops/measure/objects.hpp"

// The vector kernels. Every target gives the same bits.
namespace voxtide::measuring {

constexpr Index kStartsPadding = 4;

/// Writes where each run of equal labels starts, background included, and then `width`. Returns the number of
/// runs. `starts` has room for `width + kStartsPadding` values.
Index find_run_starts(const std::uint32_t* labels, Index width, std::int32_t* starts);

IntensitySums sum_intensity(const Dense& image, std::span<const Row> rows);

/// Doubles in the widest vector.
constexpr Index kDoubleLanes = 8;

/// Pixel centres, in units of the spacing.
struct Centres {
  std::array<double, kDoubleLanes> z, y, x;
};

/// The largest squared distance from a face midpoint of a pixel in `from` to one of a pixel in `to`. An axis
/// whose `spacing` is 0 has no faces.
double widest_pair(std::span<const PerAxis> from, std::span<const Centres> to, const PerAxis& spacing);

}  // namespace voxtide::measuring
