#include <algorithm>

#include "console.hpp"
#include "operation.hpp"
#include "voxtide/convert.hpp"
#include "voxtide/error.hpp"

namespace voxtide::cli {
namespace {

void describe(const std::string& path) {
  const ImageInfo found = info(path);
  fmt::print("{}\n  format: {}\n  shape: ({})\n  axes: {}\n  dtype: {}\n", path, found.format,
             fmt::join(found.shape, ", "), found.axes, name_of(found.type));
  fmt::print("  spacing: {}\n",
             found.spacing.empty() ? "none" : fmt::format("({})", fmt::join(found.spacing, ", ")));
  if (!found.unit.empty()) fmt::print("  unit: {}\n", found.unit);
  if (!found.channel_names.empty()) fmt::print("  channels: {}\n", fmt::join(found.channel_names, ", "));
  if (found.other_images > 0) fmt::print("  further images, not read: {}\n", found.other_images);
  for (const std::string& doubt : found.doubts) fmt::print("  note: {}\n", doubt);
}

void add_info(Commands& commands) {
  Command& command =
      commands.add("info", "Show the shape, axes, type and pixel size of image files", "field.tif");
  command.run = [&inputs = command.required<Strings>(
                     "INPUT", "Image files; a folder is one stack of slices")](const Context&) {
    int status = kSuccess;
    for (const std::string& input : inputs) {
      check_interrupt();
      try {
        describe(input);
      } catch (const FileError& error) {
        say_error(error.what());
        status = kInputFailed;
      }
    }
    return status;
  };
}

Source converted(const Source& source, PixelType type, const Context& context) {
  const auto read = [source, type, alone = Context{.threads = 1, .device = context.device},
                     all = Context{.threads = context.threads, .device = context.device}](
                        const Shape& origin, const Shape& shape) {
    return convert(source.read(origin, shape), type, shape == source.shape() ? all : alone);
  };
  return {type, source.shape(), read, source.chunk()};
}

// ImageJ knows one order of axes. It would take channels for slices in any other, and lose the calibration.
void order_for_imagej(Source& source, std::string& axes) {
  std::vector<std::size_t> places;
  for (const char letter : std::string_view("TZCYXS")) {
    if (axes.find(letter) != std::string::npos) places.push_back(axes.find(letter));
  }
  if (std::ranges::is_sorted(places)) return;
  const auto ordered = [places](auto values) {
    const auto before = values;
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = before[places[k]];
    return values;
  };
  const auto read = [source, places, ordered](const Shape& origin, const Shape& shape) {
    Shape corner = origin;
    Shape lengths = shape;
    for (std::size_t k = 0; k < places.size(); ++k)
      std::tie(corner[places[k]], lengths[places[k]]) = std::pair(origin[k], shape[k]);
    const Image stored = source.read(corner, lengths);
    return copy(stored.view().reshaped(shape, ordered(stored.view().strides())), {.threads = 1});
  };
  source = {source.type(), ordered(source.shape()), read, ordered(source.chunk())};
  axes = ordered(axes);
}

bool is_plain_tiff(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const std::filesystem::path path(name);
  return path.extension().string().starts_with(".tif") && path.stem().extension() != ".ome";
}

// That spares a small image the copies of a stream.
bool is_read_whole(const Source& source, PixelType stored, const Context& context) {
  constexpr Index kUsualRoom = Index{1} << 30;
  const Index bytes = source.size() * (size_of(source.type()) + size_of(stored));
  return bytes <= std::min(kUsualRoom, context.memory.value_or(INT64_MAX) / 2);
}

void add_convert(Commands& commands) {
  Command& command = commands.add(
      "convert", "Save an image as TIFF, OME-TIFF, MRC, NIfTI or PNG, keeping its values and pixel size",
      "field.png -o field.tif");
  const auto& input = command.required<std::string>("INPUT", "An image file, or a folder of slices");
  const auto& output = command.required<std::string>("-o,--output", "Its extension chooses the format");
  const auto& channel =
      command.option<std::optional<Index>>("--channel", "Keep only this channel, counted from 0");
  const auto& dtype = command.option<std::string>(
      "--dtype", "Change the pixel type, such as to float32; integers are rounded and clamped");
  const auto& spacing = command.option<Spacing>("--spacing", kSpacingHelp);
  const auto compression = command.choice("compression", WriteOptions().compression);
  const auto& tile =
      command.option<std::optional<Index>>("--tile", "Write square tiles of this side instead of strips");
  const auto& bigtiff = command.option<bool>("--bigtiff", "Write a BigTIFF even below 4 GiB");
  const auto pyramid = command.choice("pyramid", WriteOptions().pyramid);
  command.arguments.back().help += ". Adds levels of half the size each; labels need subsample";
  command.run = [&, compression, pyramid](const Context& limits) {
    WriteOptions options{
        .compression = compression(), .tile = tile, .bigtiff = bigtiff, .pyramid = pyramid()};
    require_inputs_kept(files_in({input}), {output});
    const Watch watch(limits);
    const Context reading = watch.context().part(0, 0.5);
    auto [source, info] = channel ? open_channel(input, channel, reading) : open_image(input, reading);
    if (info.other_images > 0)
      say_error(fmt::format("{}: note: {} further images in it are not converted", input, info.other_images));
    for (const std::string& doubt : info.doubts) say_error(fmt::format("{}: note: {}", input, doubt));
    if (!dtype.empty()) source = converted(source, parse<PixelType>("dtype", dtype), limits);
    options.spacing = spacing.empty() ? info.spacing : spacing;
    if (spacing.empty()) options.unit = info.unit;
    options.axes = info.axes;
    if (is_plain_tiff(output)) order_for_imagej(source, options.axes);
    options.placement = info.placement;
    make_folder(std::filesystem::path(output).parent_path());
    FileSink sink(output, options, limits);
    if (is_read_whole(source, info.type, limits)) {
      sink.take(source.read(Shape(source.rank()), source.shape()), limits);
    } else {
      copy(source, sink, reading);
    }
    sink.commit(watch.context().part(0.5, 1));
    return kSuccess;
  };
}

}  // namespace

void add_file_commands(Commands& commands) {
  add_info(commands);
  add_convert(commands);
}

}  // namespace voxtide::cli
