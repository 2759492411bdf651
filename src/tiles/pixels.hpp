#pragma once

#include <optional>
#include <string_view>

#include "core/shape.hpp"
#include "voxtide/context.hpp"
#include "voxtide/image.hpp"

// What sources and sinks share, for boxes of any rank.
namespace voxtide::tiles {

/// Throws unless the pixels lie within an image when they start at `origin`, and have its type.
void require_fit(const ImageView& pixels, const Shape& origin, PixelType type, const Shape& image);

/// Throws unless the context may use so many bytes. `purpose` follows the word "to".
void require_memory(Index bytes, const Context& context, std::string_view purpose);
[[noreturn]] void refuse_memory(Index bytes, const Context& context, std::string_view purpose);

/// Bytes that any cap has room for.
constexpr Index kSmallBox = Index{1} << 20;

/// The same for a piece of so many bytes that is decoded at once. It may take a quarter of the memory.
void require_room_for_chunk(Index bytes, const Shape& chunk, const Context& context);

/// Copies pixels with any strides to `out`, in C order.
void flatten(const ImageView& pixels, void* out);

void paste(const ImageView& pixels, const Shape& origin, Image& target);

/// The bytes that all pixels share, if they do. For 1 to 3 axes, and at least one pixel.
std::optional<std::uint64_t> flat_value(const ImageView& pixels);

/// An image whose pixels all have the bytes at `value`.
inline ImageView flat_view(const std::uint64_t& value, PixelType type, const Shape& shape) {
  return {&value, type, shape, Shape(shape.size(), 0)};
}

}  // namespace voxtide::tiles
