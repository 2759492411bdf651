#include "cpu/values.hpp"

#include <cmath>
#include <limits>

#include "core/checks.hpp"
#include "core/pixel_type.hpp"
#include "cpu/parallel.hpp"

namespace voxtide {
namespace {

ValueRange checked_range(std::string_view name, const Dense& image, const Context& context) {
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

}  // namespace

void fill_weakest(PixelType type, Polarity polarity, void* out, Index count) {
  visit_grey(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    const T highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
    const T lowest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    std::fill_n(static_cast<T*>(out), count, polarity == Polarity::bright ? lowest : highest);
  });
}

ValueRange finite_range(std::string_view name, const Dense& image, const Context& context) {
  const ValueRange range = checked_range(name, image, context);
  if (std::isinf(range.low) || std::isinf(range.high)) reject_image("{} holds an infinite value", name);
  return range;
}

void require_no_nan(std::string_view name, const Dense& image, const Context& context) {
  if (is_float(image.type())) checked_range(name, image, context);
}

Dense grey_input(std::string_view name, const ImageView& image, const Context& context) {
  validate(context);
  require_grey(name, image);
  Dense dense(image, context.part(0, 0));
  require_no_nan(name, dense, context);
  return dense;
}

}  // namespace voxtide
