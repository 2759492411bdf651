#include "cpu/dense.hpp"

#include <cstring>
#include <utility>

#include "core/checks.hpp"
#include "core/pixel_type.hpp"
#include "cpu/parallel.hpp"
#include "cpu/values.hpp"

namespace voxtide {
namespace {

const char* start_of_row(const ImageView& image, Index row) {
  const char* start = static_cast<const char*>(image.data());
  for (int axis = image.rank() - 2; axis >= 0; --axis) {
    start += row % image.shape()[axis] * image.strides()[axis];
    row /= image.shape()[axis];
  }
  return start;
}

// With the step a constant, the compiler uses vectors.
template <Index kStep, class T>
void copy_every(const char* __restrict row, Index width, T* __restrict out) {
  for (Index x = 0; x < width; ++x) std::memcpy(out + x, row + x * kStep * Index{sizeof(T)}, sizeof(T));
}

// Whole rows, mirrored rows, and one channel of a picture.
template <class T>
auto row_copier(Index stride) -> void (*)(const char*, Index, T*) {
  switch (stride % Index{sizeof(T)} == 0 ? stride / Index{sizeof(T)} : 0) {
    case -1: return copy_every<-1, T>;
    case 1: return copy_every<1, T>;
    case 2: return copy_every<2, T>;
    case 3: return copy_every<3, T>;
    case 4: return copy_every<4, T>;
    default: return nullptr;
  }
}

// Goes through the rows in narrow blocks, so that a transposed source is read a cache line at a time.
template <class T>
void gather_rows(const std::vector<const char*>& rows, Index width, Index stride, T* out) {
  if (const auto copy_row = row_copier<T>(stride)) {
    for (const char* row : rows) copy_row(row, width, std::exchange(out, out + width));
    return;
  }
  const Index block = std::abs(stride) > 64 ? 16 : width;
  for (Index left = 0; left < width; left += block) {
    const Index right = std::min(width, left + block);
    T* target = out;
    for (const char* row : rows) {
      for (Index x = left; x < right; ++x) std::memcpy(target + x, row + x * stride, sizeof(T));
      target += width;
    }
  }
}

// ImageJ keeps labels as floats.
template <class T>
bool is_label(T value) {
  if constexpr (std::is_integral_v<T>) {
    return std::in_range<std::uint32_t>(value);
  } else {
    return value >= 0 && value < T{0x1p32} && value == static_cast<T>(static_cast<Index>(value));
  }
}

template <class T>
void narrow_labels(std::string_view name, const T* source, Index count, std::uint32_t* out) {
  const T* wrong = std::find_if_not(source, source + count, [](T value) { return is_label(value); });
  if (wrong == source + count) {
    std::transform(source, source + count, out, [](T value) { return static_cast<std::uint32_t>(value); });
    return;
  }
  if constexpr (std::is_integral_v<T>) reject_image("{} must be 0 to 2^32 - 1, but holds {}", name, *wrong);
  throw InvalidType(fmt::format("{} must hold integers from 0 to 2^32 - 1, but holds {}", name, *wrong));
}

}  // namespace

Image dense_copy(const ImageView& image, const Context& context) {
  require_on_host("image", image.device());
  Image result(image.type(), image.shape());
  if (result.size() == 0) return result;
  const Index width = image.rank() == 0 ? 1 : image.shape().back();
  const Index stride = image.rank() == 0 ? 0 : image.strides().back();
  parallel_for(context, result.size() / width, std::max<Index>(64, rows_per_task(width)),
               [&](Index first, Index last) {
                 std::vector<const char*> rows;
                 for (Index row = first; row < last; ++row) rows.push_back(start_of_row(image, row));
                 visit_bits(image.type(), [&]<class T>(T) {
                   gather_rows(rows, width, stride, static_cast<T*>(result.data()) + first * width);
                 });
               });
  return result;
}

Dense::Dense(const ImageView& image, const Context& context)
    : owned_(image.is_dense() && image.device() == nullptr ? Image() : dense_copy(image, context)),
      view_(image.is_dense() ? image : owned_.view()) {}

Dense::Dense(Image image) : owned_(std::move(image)), view_(owned_.view()) {}

Dense Dense::labels(std::string_view name, Dense source, const Context& context) {
  const ImageView image = source.view();
  if (image.type() == PixelType::uint32) return source;
  if (image.type() == PixelType::int32 && range_of(source, context).low >= 0) {
    source.view_ = ImageView(source.at(0), PixelType::uint32, image.shape());
    return source;
  }
  Image result(PixelType::uint32, image.shape());
  parallel_for(context, result.size(), kTaskPixels, [&](Index first, Index last) {
    std::uint32_t* out = result.pixels<std::uint32_t>().data() + first;
    visit_any(image.type(),
              [&]<class T>(T) { narrow_labels(name, source.data<T>() + first, last - first, out); });
    if (image.type() == PixelType::boolean)
      std::transform(out, out + (last - first), out, [](auto v) { return v != 0; });
  });
  return Dense(std::move(result));
}

}  // namespace voxtide
