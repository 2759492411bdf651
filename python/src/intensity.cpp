#include "bridge.hpp"

namespace voxtide::python {

void bind_intensity(nb::module_& module) {
  using Sizes = std::vector<double>;
  module.def("gaussian", [](const Run& run, const Array& image, const Sizes& sigma) {
    return run([&](const Context& context) { return gaussian(view(image), sigma, context); });
  });
  for (const auto& [name, filter] : {std::pair("erode", &erode), std::pair("dilate", &dilate)}) {
    module.def(name, [apply = filter](const Run& run, const Array& image, const Sizes& radius, Text shape) {
      return run([&](const Context& context) {
        return apply(view(image), radius, {parse<Footprint>("shape", shape)}, context);
      });
    });
  }
  module.def("subtract_background", [](const Run& run, const Array& image, double radius, Text method,
                                       bool light) {
    const BackgroundOptions options{radius, parse<BackgroundMethod>("method", method), light};
    return run([&](const Context& context) { return subtract_background(view(image), options, context); });
  });
  module.def("histogram", [](const Run& run, const Array& image, std::optional<Index> bins) {
    return run([&](const Context& context) {
      Histogram found = histogram(view(image), {bins}, context);
      return Table{{{"counts", std::move(found.counts)}, {"values", std::move(found.values)}}};
    });
  });
  module.def("threshold", [](const Run& run, const Array& image, Text method) {
    const std::optional<ThresholdMethod> single = parse_threshold_method(method);
    if (!single) return run([&](const Context& context) { return two_level_otsu(view(image), context); });
    return run([&](const Context& context) { return threshold(view(image), *single, context); });
  });
  module.def("hysteresis",
             [](const Run& run, const Array& image, double low, double high, Connectivity connectivity) {
               return run([&](const Context& context) {
                 return hysteresis(view(image), low, high, {connectivity}, context);
               });
             });
  module.def("two_phase", [](const Run& run, const Array& image, std::optional<double> low,
                             std::optional<double> high) {
    return run([&](const Context& context) { return two_phase(view(image), {low, high}, context); });
  });
  module.def("binarize", [](const Run& run, const Array& image, double lower, double upper) {
    return run([&](const Context& context) { return binarize(view(image), {lower, upper}, context); });
  });
}

}  // namespace voxtide::python
