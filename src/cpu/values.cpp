#include "cpu/values.hpp"

#include <cmath>
#include <limits>

#include "core/checks.hpp"
#include "core/pixel_type.hpp"
#include "cpu/bit_image.hpp"
#include "cpu/parallel.hpp"

namespace voxtide {

ValueRange value_range(std::string_view name, const Dense& image, const Context& context) {
  const Index size = image.view().size();
  std::vector<ValueRange> parts(divide_up(size, kTaskPixels));
  parallel_for(context.part(0, 0), size, kTaskPixels, [&](Index first, Index last) {
    parts[first / kTaskPixels] = value_kernels().range(image.type(), image.at(first), last - first);
  });
  ValueRange whole = parts.empty() ? ValueRange{} : parts[0];
  for (const ValueRange& part : parts) {
    if (part.has_nan) reject_image("{} holds NaN", name);
    whole = {std::min(whole.low, part.low), std::max(whole.high, part.high)};
  }
  return whole;
}

void fill_weakest(PixelType type, Polarity polarity, void* out, Index count) {
  visit_grey(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    const T highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
    const T lowest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    std::fill_n(static_cast<T*>(out), count, polarity == Polarity::bright ? lowest : highest);
  });
}

ValueRange finite_range(std::string_view name, const Dense& image, const Context& context) {
  const ValueRange range = value_range(name, image, context);
  if (std::isinf(range.low) || std::isinf(range.high)) reject_image("{} holds an infinite value", name);
  return range;
}

ValueRange moderate_range(std::string_view name, const Dense& image, const Context& context) {
  constexpr double kGreatest = 1e30;
  const ValueRange range = finite_range(name, image, context);
  const double extreme = -range.low > range.high ? range.low : range.high;
  if (std::abs(extreme) > kGreatest)
    reject_image("{} holds {:g}, and the limit is {:g} either way", name, extreme, kGreatest);
  return range;
}

void require_no_nan(std::string_view name, const Dense& image, const Context& context) {
  if (is_float(image.type())) value_range(name, image, context);
}

Dense grey_input(std::string_view name, const ImageView& image, const Context& context) {
  validate(context);
  require_grey(name, image);
  Dense dense(image, context.part(0, 0));
  require_no_nan(name, dense, context);
  if (image.type() != PixelType::boolean) return dense;
  // Some libraries store true as 255.
  const Dense bytes({dense.at(0), PixelType::uint8, image.shape()}, context);
  if (value_range(name, bytes, context).high <= 1) return dense;
  return Dense(BitImage::nonzero(dense, context.part(0, 0)).unpack(image.shape(), context.part(0, 0)));
}

}  // namespace voxtide
