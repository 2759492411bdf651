#include "bridge.hpp"

#include <chrono>

#include "voxtide/error.hpp"

namespace voxtide::python {
namespace {

PixelType type_of(const nb::ndarray<nb::ro>& array) {
  for (std::size_t k = 0; k < names_of(PixelType{}).size(); ++k) {
    if (dtype_of(static_cast<PixelType>(k)) == array.dtype()) return static_cast<PixelType>(k);
  }
  throw InvalidType("the array must hold bool, integers, float32 or float64");
}

template <class Owner>
nb::object adopt(Owner owner, PixelType type, const Shape& shape) {
  auto held = std::make_unique<Owner>(std::move(owner));
  void* data = held->data();
  const nb::capsule capsule(held.release(),
                            [](void* pointer) noexcept { delete static_cast<Owner*>(pointer); });
  const std::vector<std::size_t> lengths(shape.begin(), shape.end());
  nb::object array = nb::cast(
      nb::ndarray<nb::numpy>(data, lengths.size(), lengths.data(), capsule, nullptr, dtype_of(type)));
  // They arrive as `long long`, which libraries such as zarr do not take for NumPy's int64.
  return type == PixelType::int64 || type == PixelType::uint64 ? array.attr("view")(name_of(type)) : array;
}

template <class T>
nb::object column_to_python(std::vector<T> values) {
  if constexpr (std::is_arithmetic_v<T>) {
    const Shape shape{std::ssize(values)};
    values.reserve(1);  // NumPy takes a null pointer as a request to allocate.
    return adopt(std::move(values), sizeof(T) == 1 ? PixelType::boolean : pixel_type_of<T>(), shape);
  } else {
    return nb::cast(values);
  }
}

}  // namespace

nb::dlpack::dtype dtype_of(PixelType type) {
  using Code = nb::dlpack::dtype_code;
  const char kind = name_of(type)[0];
  const Code code = kind == 'b'   ? Code::Bool
                    : kind == 'u' ? Code::UInt
                    : kind == 'i' ? Code::Int
                                  : Code::Float;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

ImageView view_of_memory(const nb::ndarray<nb::ro>& array) {
  const PixelType type = type_of(array);
  Shape shape(array.ndim());
  Shape strides(array.ndim());
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    shape[axis] = static_cast<Index>(array.shape(axis));
    strides[axis] = array.stride(axis) * size_of(type);
  }
  return {array.data(), type, std::move(shape), std::move(strides)};
}

ImageView view(const Array& array) {
  if (array.index() == 1) return std::get<1>(array)->view;
  return view_of_memory(nb::ndarray<nb::ro>(std::get<0>(array)));
}

std::optional<ImageView> view(const std::optional<Array>& array) {
  return array ? std::optional(view(*array)) : std::nullopt;
}

Source source(const Input& input) {
  if (input.index() == 2) return *std::get<2>(input);
  return Source(input.index() == 1 ? std::get<1>(input)->view
                                   : view_of_memory(nb::ndarray<nb::ro>(std::get<0>(input))));
}

std::optional<Source> source(const std::optional<Input>& input) {
  return input ? std::optional(source(*input)) : std::nullopt;
}

nb::object to_python(Image image) {
  if (image.device() != nullptr) return nb::cast(std::make_shared<DeviceArray>(std::move(image)));
  const PixelType type = image.type();
  const Shape shape = image.shape();
  return adopt(std::move(image), type, shape);
}

nb::object to_python(Table table) {
  nb::dict columns;
  for (Column& column : table.columns) {
    columns[column.name.c_str()] =
        std::visit([](auto& values) { return column_to_python(std::move(values)); }, column.values);
  }
  return {std::move(columns)};
}

Context Run::context() const {
  using Clock = std::chrono::steady_clock;
  // Taking the GIL can mean waiting for another thread's turn to end.
  constexpr std::chrono::milliseconds kInterval(50);
  const Clock::time_point first = progress.is_none() ? Clock::now() + kInterval : Clock::now();
  const auto watch = [this, kInterval, next = first, furthest = 0.0](double done) mutable {
    furthest = std::clamp(done, furthest, 1.0);
    if (Clock::now() < next) return;
    with_gil([&] {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!progress.is_none()) progress(furthest);
    });
    next = Clock::now() + kInterval;
  };
  return {threads, device, watch, tile, memory};
}

nb::object Run::write(const std::function<void(Sink&, const Context&)>& work) const {
  ImageSink result;
  compute([&](const Context& watched) {
    out ? out->receive(work, watched) : work(result, watched);
    return true;
  });
  return out ? nb::none() : to_python(std::move(result.image));
}

}  // namespace voxtide::python
