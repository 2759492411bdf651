#include <algorithm>
#include <cmath>
#include <map>

#include "core/position.hpp"
#include "io/delimited.hpp"
#include "io/dicom.hpp"
#include "io/seed_points.hpp"
#include "voxtide/batch.hpp"
#include "voxtide/fuzzy_job.hpp"

namespace voxtide {
namespace {

// Each name as it is first spelled, in an order that depends neither on the rows' nor on letter case.
std::map<std::string, std::string> names_in(const io::Path& path, const std::vector<io::SeedPoint>& points) {
  std::map<std::string, std::string> names;
  const io::SeedPoint& first = points.front();
  for (const io::SeedPoint& point : points) {
    const bool is_number = io::parse_number(point.object).has_value();
    if (is_number != io::parse_number(first.object).has_value()) {
      io::fail(path, "row {} has the object '{}' and row {} has '{}': use numbers or names throughout",
               first.row, first.object, point.row, point.object);
    }
    if (!is_number) names.try_emplace(io::lower_case(point.object), point.object);
  }
  if (names.size() > kMostFuzzyObjects)
    io::fail(path, "names {} objects, and the limit is {}", names.size(), kMostFuzzyObjects);
  return names;
}

SeedFile paint_points(const io::Path& path, const Shape& shape) {
  const std::vector<io::SeedPoint> points = io::read_seed_points(path, shape);
  const std::map<std::string, std::string> names = names_in(path, points);
  SeedFile seeds{Image::zeros(PixelType::uint8, shape)};
  for (const auto& [key, name] : names) seeds.names.push_back(name);
  const Extent extent = Extent::of(shape);
  for (const io::SeedPoint& point : points) {
    const auto place = std::distance(names.begin(), names.find(io::lower_case(point.object)));
    const double object = io::parse_number(point.object).value_or(place + 1);
    if (object < 1 || object > kMostFuzzyObjects || object != std::floor(object)) {
      io::fail(path, "row {}: the object is {}, but objects are numbered from 1 to {}, the background too",
               point.row, point.object, kMostFuzzyObjects);
    }
    const auto [z, y, x] = point.voxel;
    std::uint8_t& label = seeds.labels.pixels<std::uint8_t>()[(z * extent.ny + y) * extent.nx + x];
    if (label != 0 && label != object) {
      const io::SeedPoint& other = *std::ranges::find(points, point.voxel, &io::SeedPoint::voxel);
      io::fail(path, "the voxel {} is given to object {} in row {} and to object {} in row {}",
               describe_position({z, y, x}, shape.size()), other.object, other.row, point.object, point.row);
    }
    label = static_cast<std::uint8_t>(object);
  }
  return seeds;
}

}  // namespace

SeedFile read_seeds(const io::Path& path, const Shape& shape, const Context& context) {
  validate(context);
  if (shape.size() != 2 && shape.size() != 3) reject("shape must have 2 or 3 axes, not {}", to_string(shape));
  std::error_code reported_on_reading;
  if (!has_image_extension(path) && !io::is_dicom_file(path) && !is_directory(path, reported_on_reading))
    return paint_points(path, shape);
  Image labels = read_grey(path, {}, context).image;
  if (labels.shape() != shape)
    io::fail(path, "has shape {}, but the image has shape {}", to_string(labels.shape()), to_string(shape));
  return {std::move(labels)};
}

}  // namespace voxtide
