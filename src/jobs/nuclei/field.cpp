#include <cmath>
#include <cstring>

#include "jobs/nuclei/statistics.hpp"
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

BitImage pixels_above(const Field& field, double level, const Context& context) {
  if (context.is_cpu()) return BitImage::between(field.image, level, INFINITY, context);
  const Image words = gpu::download(gpu::BitImage::between(field.image, level, INFINITY, context).words());
  BitImage bits(field.image.extent(), Fill::zeros);
  const Index width = words.shape()[1];
  for (Index row = 0; row < bits.extent().rows(); ++row)
    std::memcpy(bits.row(row), &words.pixels<std::uint32_t>()[row * width], width * sizeof(std::uint32_t));
  return bits;
}

std::vector<float> sample_bends(const Field& field) {
  std::vector<Index> triples;
  for (const Index i : sample_places(std::max<Index>(field.image.view().size() - 2, 0), kNoiseSamples))
    triples.insert(triples.end(), {i, i + 1, i + 2});
  const std::vector<double> values = values_at<double>(field.image, triples);
  std::vector<float> bends{0};
  for (auto row = values.begin(); row != values.end(); row += 3)
    bends.push_back(static_cast<float>(std::abs((row[0] - row[1]) - (row[1] - row[2]))));
  std::ranges::sort(bends);
  return bends;
}

}  // namespace voxtide::nuclei_job
