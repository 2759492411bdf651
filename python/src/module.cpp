#include <cstring>

#include "bridge.hpp"
#include "voxtide/error.hpp"

namespace voxtide::python {
namespace {

void raise_as(PyObject* type, const Error& error) {
  // Messages hold file names, which need not be UTF-8.
  const nb::object message = nb::steal(PyUnicode_DecodeFSDefault(error.what()));
  PyErr_SetObject(type, message.ptr());
}

void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InvalidType& error) {
    raise_as(PyExc_TypeError, error);
  } catch (const InvalidArgument& error) {
    raise_as(PyExc_ValueError, error);
  } catch (const FileError& error) {
    raise_as(PyExc_OSError, error);
  } catch (const OutOfMemory& error) {
    raise_as(PyExc_MemoryError, error);
  } catch (const DeviceError& error) {
    raise_as(PyExc_RuntimeError, error);
  }
}

}  // namespace

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  nb::register_exception_translator(translate);
  bind_tiles(module);
  nb::class_<Run>(module, "Run")
      .def(nb::init<int, std::string, nb::object, std::optional<Index>, std::optional<Index>,
                    std::shared_ptr<Output>>(),
           nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg().none());
  module.attr("version") = version();
  module.def("vector_targets", vector_targets);
  module.def("use_vector_target", use_vector_target);
  bind_devices(module);
  bind_mean_shift(module);
  bind_intensity(module);
  bind_wavefront(module);
  bind_chunks(module);
  bind_files(module);
  bind_nuclei(module);
  bind_batch(module);
  bind_tissue(module);
  bind_fuzzy(module);
  bind_tomo(module);
}

}  // namespace voxtide::python
