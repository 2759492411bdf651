#pragma once

#include <map>
#include <string>
#include <vector>

#include "reference/grid.hpp"

namespace voxtide::reference {

/// The values of one object, by column name.
using Measurements = std::map<std::string, double>;

/// Every column but the intensities, for each label in ascending order. `spacing` has one value for each
/// axis. `orientation` is left out where the two longest axes are equal.
std::vector<Measurements> measure_shapes(const Grid& labels, const Spacing& spacing);

std::vector<Measurements> measure_intensities(const Grid& labels, const Grid& intensity);

}  // namespace voxtide::reference
