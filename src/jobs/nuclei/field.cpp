#include <cmath>

#include "jobs/nuclei/steps.hpp"

namespace voxtide::nuclei_job {

PerAxis Field::across(double length, const Factors& factors) const {
  PerAxis result{};
  for (int axis = 3 - rank(); axis < 3; ++axis)
    result[axis] = length / aspect[axis] / static_cast<double>(factors[axis]);
  return result;
}

std::vector<double> Field::along_axes(double length, const Factors& factors) const {
  const PerAxis all = across(length, factors);
  return {all.end() - rank(), all.end()};
}

Blocks Field::blocks(double side) const {
  Factors factors{};
  for (int axis = 0; axis < 3; ++axis)
    factors[axis] = std::clamp<Index>(std::lround(side / aspect[axis]), 1, image.extent().lengths()[axis]);
  return {image.extent(), factors};
}

double Field::pixels_in_cube(double side) const {
  double pixels = 1;
  for (int axis = 0; axis < 3; ++axis)
    pixels *= std::clamp(side / aspect[axis], 1.0,
                         static_cast<double>(std::max<Index>(image.extent().lengths()[axis], 1)));
  return pixels;
}

}  // namespace voxtide::nuclei_job
