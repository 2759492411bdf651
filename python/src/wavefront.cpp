#include "bridge.hpp"
#include "voxtide/labels.hpp"

namespace voxtide::python {

void bind_wavefront(nb::module_& module) {
  module.def("reconstruct", [](const Run& run, const Array& marker, const Array& mask, Text method,
                               Connectivity connectivity) {
    const ReconstructOptions options{parse<ReconstructMethod>("method", method), connectivity};
    return run(
        [&](const Context& context) { return reconstruct(view(marker), view(mask), options, context); });
  });
  module.def("fill_holes", [](const Run& run, const Array& image, Connectivity connectivity, bool per_slice,
                              std::optional<Index> max_size) {
    return run([&](const Context& context) {
      return fill_holes(view(image), {connectivity, per_slice, max_size}, context);
    });
  });
  for (const auto& [name, extrema] : {std::pair("h_maxima", &h_maxima), std::pair("h_minima", &h_minima)}) {
    module.def(
        name, [find = extrema](const Run& run, const Array& image, double h, Connectivity connectivity) {
          return run([&](const Context& context) { return find(view(image), h, {connectivity}, context); });
        });
  }
  module.def("distance",
             [](const Run& run, const Array& mask, const Spacing& spacing, Text metric, bool border) {
               const DistanceOptions options{spacing, parse<Metric>("metric", metric), border};
               return run([&](const Context& context) { return distance(view(mask), options, context); });
             });
  for (const auto& [name, filter] : {std::pair("opening_by_reconstruction", &opening_by_reconstruction),
                                     std::pair("closing_by_reconstruction", &closing_by_reconstruction)}) {
    module.def(name, [apply = filter](const Run& run, const Array& image, const std::vector<double>& radius,
                                      Text shape, Connectivity connectivity) {
      return run([&](const Context& context) {
        return apply(view(image), radius, {parse<Footprint>("shape", shape), connectivity}, context);
      });
    });
  }
  module.def("skeleton", [](const Run& run, const Array& mask) {
    return run([&](const Context& context) { return skeleton(view(mask), context); });
  });
  module.def("nearest", [](const Run& run, const Array& mask, const Spacing& spacing) {
    return run([&](const Context& context) { return nearest(view(mask), {spacing}, context); });
  });
  module.def("expand_labels",
             [](const Run& run, const Array& labels, std::optional<double> limit, const Spacing& spacing) {
               return run([&](const Context& context) {
                 return expand_labels(view(labels), {limit, spacing}, context);
               });
             });
  module.def("label", [](const Run& run, const Array& mask, Connectivity connectivity) {
    return run([&](const Context& context) { return label(view(mask), {connectivity}, context); });
  });
  module.def("clear_border", [](const Run& run, const Array& labels) {
    return run([&](const Context& context) { return clear_border(view(labels), context); });
  });
  module.def("watershed", [](const Run& run, const Array& image, const std::optional<Array>& markers,
                             const std::optional<Array>& mask, Connectivity connectivity, bool lines) {
    return run([&](const Context& context) {
      return watershed(view(image), {view(markers), view(mask), connectivity, lines}, context);
    });
  });
}

}  // namespace voxtide::python
