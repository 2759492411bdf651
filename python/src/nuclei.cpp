#include "voxtide/nuclei.hpp"

#include "bridge.hpp"
#include "voxtide/measure.hpp"
#include "voxtide/samples.hpp"
#include "voxtide/score.hpp"
#include "voxtide/tiled.hpp"

namespace voxtide::python {
namespace {

using Numbers = std::map<std::string, std::optional<double>>;

nb::object find_nuclei(const Run& run, const Array& image, Numbers numbers, bool exclude_border,
                       std::optional<Index> channel, const Spacing& spacing) {
  NucleiOptions options{.exclude_border = exclude_border, .channel = channel, .spacing = spacing};
  for (const NucleiParameter& parameter : nuclei_parameters())
    options.*parameter.member = numbers.at(std::string(parameter.name));
  Nuclei found = run.compute([&](const Context& context) { return nuclei(view(image), options, context); });
  for (const NucleiParameter& parameter : nuclei_parameters())
    numbers[std::string(parameter.name)] = found.parameters.*parameter.member;
  return nb::make_tuple(to_python(std::move(found.labels)), to_python(std::move(found.table)), numbers);
}

}  // namespace

void bind_nuclei(nb::module_& module) {
  module.def("nuclei", find_nuclei);
  module.def("nuclei_diameter",
             [](const Run& run, const Array& image, std::optional<Index> channel, const Spacing& spacing) {
               return run.compute([&](const Context& context) {
                 return nuclei_diameter(view(image), {.channel = channel, .spacing = spacing}, context);
               });
             });
  module.def("score", [](const Run& run, const Array& found, const Array& truth, double iou) {
    const Score result =
        run.compute([&](const Context& context) { return score(view(found), view(truth), {iou}, context); });
    std::map<std::string, Index> counts;
    for (const ScoreCount& count : kScoreCounts) counts[std::string(count.name)] = result.*count.member;
    return nb::make_tuple(result.f1(), result.precision(), result.recall(), counts);
  });
  module.def("measure", [](const Run& run, const Input& labels,
                           const std::vector<std::pair<std::string, Input>>& intensity,
                           const Spacing& spacing) {
    std::vector<SourceChannel> channels;
    channels.reserve(intensity.size());
    for (const auto& [name, image] : intensity) channels.push_back({source(image), name});
    return run([&](const Context& context) { return measure(source(labels), channels, {spacing}, context); });
  });
  module.def("sample_nuclei",
             [](const Run& run, Index height, Index width, Index count, double diameter, Index seed) {
               Sample sample = run.compute([&](const Context& context) {
                 return sample_nuclei({height, width, count, diameter, seed}, context);
               });
               return nb::make_tuple(to_python(std::move(sample.image)), to_python(std::move(sample.labels)));
             });
}

}  // namespace voxtide::python
