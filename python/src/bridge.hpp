#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "gil.hpp"
#include "voxtide/context.hpp"
#include "voxtide/names.hpp"
#include "voxtide/source.hpp"
#include "voxtide/table.hpp"

// What passes between Python and the library. The package's Python files add the signatures and docstrings.
namespace voxtide::python {

namespace nb = nanobind;

/// Pixels on a device, in an Image or in another library's array.
struct DeviceArray {
  explicit DeviceArray(Image image) : owned(std::move(image)), view(owned.view()) {}
  DeviceArray(nb::ndarray<nb::ro> array, ImageView pixels)
      : borrowed(std::move(array)), view(std::move(pixels)) {}
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray();

  Image owned;
  nb::ndarray<nb::ro> borrowed;
  ImageView view;
  bool was_exported = false;
};

using Array = std::variant<nb::ndarray<nb::ro, nb::device::cpu>, std::shared_ptr<DeviceArray>>;
/// What the operations that have tiles read.
using Input =
    std::variant<nb::ndarray<nb::ro, nb::device::cpu>, std::shared_ptr<DeviceArray>, std::shared_ptr<Source>>;
using Text = std::string_view;
using Connectivity = std::optional<int>;

nb::dlpack::dtype dtype_of(PixelType type);

/// The array's own memory.
ImageView view_of_memory(const nb::ndarray<nb::ro>& array);
ImageView view(const Array& array);
std::optional<ImageView> view(const std::optional<Array>& array);

Source source(const Input& input);
std::optional<Source> source(const std::optional<Input>& input);

/// A NumPy array, or a DeviceArray, that takes over the image's memory.
nb::object to_python(Image image);

/// A dict of NumPy columns.
nb::object to_python(Table table);

template <class Value>
nb::object to_python(Value value) {
  return nb::cast(std::move(value));
}

/// Where results go: a file, or Python's functions.
struct Output {
  virtual ~Output() = default;
  /// Without the GIL.
  virtual void receive(const std::function<void(Sink&, const Context&)>& work,
                       const Context& context) const = 0;
};

/// The arguments that every operation takes.
struct Run {
  int threads;
  std::string device;
  nb::object progress;
  std::optional<Index> tile;
  std::optional<Index> memory;
  /// Makes the sink for a result. Without it, the result is an array.
  std::shared_ptr<Output> out;

  /// Runs `work(context)` without the GIL, which it takes back now and then for signals and progress.
  template <class Work>
  auto compute(const Work& work) const {
    const Context watched = context();
    auto result = [&] {
      const WithoutGil released;
      return work(watched);
    }();
    if (!progress.is_none()) progress(1.0);
    return result;
  }

  template <class Work>
  nb::object operator()(const Work& work) const {
    return to_python(compute(work));
  }

  /// Gives the array that `work` writes, or None if that goes to `out`.
  nb::object write(const std::function<void(Sink&, const Context&)>& work) const;

 private:
  Context context() const;
};

void bind_intensity(nb::module_& module);
void bind_wavefront(nb::module_& module);
void bind_mean_shift(nb::module_& module);
void bind_tiles(nb::module_& module);
void bind_chunks(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_files(nb::module_& module);
void bind_nuclei(nb::module_& module);
void bind_batch(nb::module_& module);
void bind_tissue(nb::module_& module);
void bind_fuzzy(nb::module_& module);
void bind_tomo(nb::module_& module);

}  // namespace voxtide::python
