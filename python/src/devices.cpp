#include <nanobind/stl/tuple.h>

#include "bridge.hpp"
#include "voxtide/device.hpp"
#include "voxtide/error.hpp"

namespace voxtide::python {
namespace {

using namespace nb::literals;

std::pair<int, int> dlpack_device(const DeviceArray& array) {
  const std::string name = device_of(array.view);
  return {name.starts_with("cuda") ? nb::device::cuda::value : nb::device::opencl::value,
          std::stoi(name.substr(name.find(':') + 1))};
}

// The pixels are complete, so whichever stream the consumer names has nothing to wait for.
nb::object export_dlpack(nb::pointer_and_handle<DeviceArray> self, const nb::kwargs& options) {
  const ImageView& view = self.p->view;
  const auto [kind, ordinal] = dlpack_device(*self.p);
  if (kind != nb::device::cuda::value)
    throw nb::buffer_error("an array on OpenCL cannot be shared through DLPack; numpy.asarray copies it");
  const std::vector<std::size_t> shape(view.shape().begin(), view.shape().end());
  std::vector<std::int64_t> strides;
  for (const Index stride : view.strides()) strides.push_back(stride / size_of(view.type()));
  void* data = static_cast<char*>(const_cast<void*>(view.data())) + view.offset();
  self.p->was_exported = true;
  const nb::ndarray<nb::array_api> shared(data, shape.size(), shape.data(), self.h, strides.data(),
                                          dtype_of(view.type()), kind, ordinal);
  return nb::cast(shared, nb::rv_policy::reference).attr("__dlpack__")(**options);
}

nb::object to_numpy(const DeviceArray& array, const nb::object& dtype, std::optional<bool> copies) {
  if (copies == false) throw InvalidArgument("an array on a device cannot reach NumPy without a copy");
  const Run run{0, "cpu", nb::none()};
  const nb::object pixels = run([&](const Context& context) { return to_device(array.view, context); });
  return dtype.is_none() ? pixels : pixels.attr("astype")(dtype, "copy"_a = false);
}

nb::object shape_of(const DeviceArray& array) { return nb::tuple(nb::cast(array.view.shape())); }

}  // namespace

DeviceArray::~DeviceArray() {
  if (was_exported) wait_before_reuse(owned);
}

void bind_devices(nb::module_& module) {
  nb::class_<DeviceArray>(
      module, "DeviceArray",
      "An image on a device, from `to_device` or an operation. `numpy.asarray` downloads it.")
      .def_prop_ro("shape", shape_of)
      .def_prop_ro("ndim", [](const DeviceArray& array) { return array.view.rank(); })
      .def_prop_ro("dtype",
                   [](const DeviceArray& array) {
                     return nb::module_::import_("numpy").attr("dtype")(name_of(array.view.type()));
                   })
      .def_prop_ro("device", [](const DeviceArray& array) { return device_of(array.view); })
      .def("__repr__",
           [](const DeviceArray& array) {
             return nb::str("DeviceArray({}, {}, on {})")
                 .format(shape_of(array), name_of(array.view.type()), device_of(array.view));
           })
      .def("__array__", to_numpy, "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", export_dlpack)
      .def("__dlpack_device__", dlpack_device);

  module.def("from_cuda", [](const nb::ndarray<nb::ro>& array) {
    return std::make_shared<DeviceArray>(array, on_cuda(view_of_memory(array), array.device_id()));
  });
  module.def(
      "slice",
      [](const DeviceArray& array, int axis, Index index) {
        return std::make_shared<DeviceArray>(nb::ndarray<nb::ro>(), array.view.slice(axis, index));
      },
      nb::keep_alive<0, 1>());
  module.def("to_device", [](const Run& run, const Array& image) {
    return run([&](const Context& context) { return to_device(view(image), context); });
  });
  module.def(
      "devices",
      [] {
        std::vector<std::tuple<std::string, std::string, std::string, Index, std::string>> all;
        for (const DeviceInfo& info : devices())
          all.emplace_back(info.name, info.kind, info.description, info.memory, info.problem);
        return all;
      },
      nb::call_guard<WithoutGil>());
  module.def("release_device_memory", release_device_memory,
             "Give the device memory that is kept for later calls back to the drivers.");
}

}  // namespace voxtide::python
