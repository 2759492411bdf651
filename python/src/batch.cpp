#include "voxtide/batch.hpp"

#include <nanobind/stl/filesystem.h>

#include "bridge.hpp"

namespace voxtide::python {
namespace {

using Path = std::filesystem::path;

void set_option(BatchOptions& options, const std::string& name, nb::handle value) {
  const auto parameter = std::ranges::find(nuclei_parameters(), name, &NucleiParameter::name);
  if (parameter != nuclei_parameters().end()) {
    options.nuclei.*parameter->member = nb::cast<double>(value);
  } else if (name == "exclude_border") {
    options.nuclei.exclude_border = nb::cast<bool>(value);
  } else if (name == "spacing") {
    options.nuclei.spacing = nb::cast<Spacing>(value);
  } else if (name == "channel") {
    options.channel = nb::cast<std::string>(value);
  } else if (name == "pattern") {
    options.pattern = nb::cast<std::string>(value);
  } else if (name == "ring") {
    options.ring = nb::cast<double>(value);
  } else if (name == "names") {
    options.names = parse<ColumnNames>(name, nb::cast<std::string>(value));
  } else {
    throw nb::type_error(("'" + name + "' is not an option of nuclei_batch").c_str());
  }
}

// File names need not be UTF-8.
nb::object text_with_names(const std::string& text) {
  return nb::steal(PyUnicode_DecodeFSDefaultAndSize(text.data(), std::ssize(text)));
}

nb::object run_batch(const Run& run, const std::vector<Path>& inputs, const Path& output,
                     const std::optional<Path>& recipe, const nb::dict& given) {
  BatchOptions options = recipe ? read_recipe(*recipe) : BatchOptions();
  const BatchOptions recorded = options;
  for (const auto& [name, value] : given) set_option(options, nb::cast<std::string>(name), value);
  if (recipe && options != recorded) require_inputs_kept({*recipe}, {output / "recipe.toml"});

  std::vector<std::string> notes;
  std::vector<FieldReport> failures;
  const BatchHooks hooks{[&](const std::string& note) { notes.push_back(note); },
                         [&](const FieldReport& report, Index) {
                           if (!report.error.empty()) failures.push_back(report);
                           for (const std::string& warning : report.warnings)
                             notes.push_back(report.file.string() + ": " + warning);
                         }};
  const BatchSummary summary = run.compute(
      [&](const Context& context) { return nuclei_batch(inputs, output, options, hooks, context); });
  nb::dict errors;
  for (const FieldReport& failure : failures) errors[nb::cast(failure.file)] = text_with_names(failure.error);
  nb::list said;
  for (const std::string& note : notes) said.append(text_with_names(note));
  return nb::make_tuple(summary.fields, summary.objects, summary.flagged, summary.resumed, errors, said);
}

}  // namespace

void bind_batch(nb::module_& module) {
  module.def("nuclei_batch", run_batch, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace voxtide::python
