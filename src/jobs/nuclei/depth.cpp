#include "cpu/bit_image.hpp"
#include "jobs/nuclei/steps.hpp"
#include "voxtide/distance.hpp"

namespace voxtide::nuclei_job {

std::optional<Depth> typical_depth(const Image& labels, const Image& mask, const Field& field,
                                   const Context& context) {
  struct Object {
    float depth = 0;
    Index size = 0;
  };
  std::vector<Object> objects;
  const Image depths = distance(mask, {field.spacing()}, context);
  const BitImage inside = mask_input("mask", mask, context);
  const std::uint32_t* label_of = labels.pixels<std::uint32_t>().data();
  const float* depth_of = depths.pixels<float>().data();
  Index total = 0;
  for (Index row = 0; row < inside.extent().rows(); ++row) {
    inside.for_each_run(row, [&](Index begin, Index end) {
      total += end - begin;
      for (Index i = row * inside.extent().nx + begin, last = i + end - begin; i < last;) {
        const std::uint32_t id = label_of[i];
        if (id >= objects.size()) objects.resize(2 * std::size_t{id} + 1);
        Object object = objects[id];
        for (; i < last && label_of[i] == id; ++i)
          object = {std::max(object.depth, depth_of[i]), object.size + 1};
        objects[id] = object;
      }
    });
  }
  if (total == 0) return std::nullopt;
  std::erase_if(objects, [](const Object& object) { return object.size == 0; });
  std::ranges::sort(objects, {}, &Object::depth);
  auto median = objects.begin();
  for (Index covered = median->size; 2 * covered < total; covered += median->size) ++median;
  const auto comparable = [&](const Object& object) { return 2 * object.depth >= median->depth; };
  return Depth{std::min<double>(median->depth, kLargestRadius), std::ranges::count_if(objects, comparable)};
}

}  // namespace voxtide::nuclei_job
