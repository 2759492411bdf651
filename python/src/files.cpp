#include <nanobind/stl/filesystem.h>

#include "bridge.hpp"
#include "voxtide/io.hpp"

namespace voxtide::python {

void bind_files(nb::module_& module) {
  using Path = std::filesystem::path;
  module.def("info", [](const Path& path) {
    const ImageInfo found = [&] {
      const WithoutGil released;
      return info(path);
    }();
    const auto text = [](const std::string& bytes) {
      return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace"));
    };
    nb::list channel_names;
    for (const std::string& name : found.channel_names) channel_names.append(text(name));
    std::vector<double> origin;
    if (found.format == "MRC" && found.placement)
      origin.assign(found.placement->origin.begin(), found.placement->origin.end());
    return nb::make_tuple(found.shape, found.axes, name_of(found.type), found.spacing, text(found.unit),
                          found.format, channel_names, origin, reading_notes(found));
  });
  module.def("imread", [](const Run& run, const Path& path, std::optional<Index> channel) {
    std::vector<std::string> doubts;
    auto image = run([&](const Context& context) {
      ImageFile file = imread(path, context);
      doubts = file.info.doubts;
      return channel ? select_channel(std::move(file), channel).image : std::move(file.image);
    });
    return nb::make_tuple(image, doubts);
  });
  module.def("imwrite", [](const Run& run, const Path& path, const Array& image, const Spacing& spacing,
                           const std::string& unit, const std::string& axes, Text compression,
                           std::optional<Index> tile, bool bigtiff, Text pyramid,
                           const std::optional<Path>& like) {
    WriteOptions options{spacing, unit, axes, parse<Compression>("compression", compression), tile, bigtiff};
    options.pyramid = parse<Pyramid>("pyramid", pyramid);
    run.compute([&](const Context& context) {
      if (like) {
        const ImageInfo model = info(*like);
        options.placement = model.placement;
        if (spacing.empty()) std::tie(options.spacing, options.unit) = std::pair(model.spacing, model.unit);
      }
      imwrite(path, view(image), options, context);
      return true;
    });
  });
}

}  // namespace voxtide::python
