#include "tiles/pixels.hpp"

#include <cstring>

#include "core/checks.hpp"
#include "tiles/copy_into.hpp"
#include "tiles/grid.hpp"
#include "tiles/scratch.hpp"

namespace voxtide::tiles {

void require_fit(const ImageView& pixels, const Shape& origin, PixelType type, const Shape& image) {
  require_on_host("a box", pixels.device());
  require_inside(origin, pixels.shape(), image);
  if (pixels.type() != type)
    throw InvalidType(fmt::format("a box holds {}, and its image {}", name_of(pixels.type()), name_of(type)));
}

void refuse_memory(Index bytes, const Context& context, std::string_view purpose) {
  const Index mebibytes = divide_up(bytes, 1 << 20);
  if (context.memory && *context.memory < bytes)
    reject("memory must be at least {}M to {}", mebibytes, purpose);
  throw OutOfMemory(fmt::format("out of memory: {} MiB are needed to {}", mebibytes, purpose));
}

void require_memory(Index bytes, const Context& context, std::string_view purpose) {
  if (bytes > usable_memory(context)) refuse_memory(bytes, context, purpose);
}

void require_room_for_chunk(Index bytes, const Shape& chunk, const Context& context) {
  if (bytes <= kSmallBox) return;
  require_memory(4 * bytes, context,
                 fmt::format("read this image, which is stored in pieces of {}", to_string(chunk)));
}

void flatten(const ImageView& pixels, void* out) { copy_into(pixels, {out, pixels.type(), pixels.shape()}); }

void paste(const ImageView& pixels, const Shape& origin, Image& target) {
  require_fit(pixels, origin, target.type(), target.shape());
  if (pixels.size() == 0) return;
  copy_into(pixels, target.view().crop(origin, pixels.shape()));
}

std::optional<std::uint64_t> flat_value(const ImageView& pixels) {
  const Index bytes = size_of(pixels.type());
  const Triple strides = triple_of(pixels.strides(), 0);
  Triple lengths = triple_of(pixels.shape(), 1);
  for (int axis = 0; axis < 3; ++axis) lengths[axis] = strides[axis] == 0 ? 1 : lengths[axis];
  const char* first = static_cast<const char*>(pixels.data());
  const auto is_flat = [&](const char* row) {
    if (strides[2] == bytes)
      return std::memcmp(row, first, bytes) == 0 &&
             std::memcmp(row, row + bytes, (lengths[2] - 1) * bytes) == 0;
    for (Index x = 0; x < lengths[2]; ++x) {
      if (std::memcmp(row + x * strides[2], first, bytes) != 0) return false;
    }
    return true;
  };
  for (Index z = 0; z < lengths[0]; ++z) {
    for (Index y = 0; y < lengths[1]; ++y) {
      if (!is_flat(first + z * strides[0] + y * strides[1])) return std::nullopt;
    }
  }
  std::uint64_t value = 0;
  std::memcpy(&value, first, bytes);
  return value;
}

}  // namespace voxtide::tiles
