#include "operation.hpp"
#include "voxtide/error.hpp"
#include "voxtide/tiled.hpp"

namespace voxtide::cli {
namespace {

using Sizes = std::vector<double>;
using FlatFilter = void (*)(const Source&, Sink&, const Sizes&, const FootprintOptions&, const Context&);

void save_table(const Input& input, const Table& table) {
  if (input.output.empty()) return fmt::print("{}{}", csv_header(table), csv_rows(table));
  if (has_image_extension(input.output))
    throw InvalidArgument("output is a CSV table, and cannot be named " + input.output.string());
  write_csv(input.output, table, input.writing);
}

void add_filters(Commands& commands) {
  Operation background(commands, "subtract-background",
                       "Remove uneven background, as ImageJ's rolling ball does",
                       "field.tif --radius 50 -o flat.tif");
  const BackgroundOptions usual;
  const auto& ball = background->option("--radius", "Of the ball, in pixels", usual.radius);
  const auto method = background->choice("method", usual.method);
  const auto& light =
      background->option<bool>("--light-background", "For dark objects on a light background");
  background.saves([&, method](const Input& in, Sink& out) {
    subtract_background(in.image, out, {ball, method(), light}, in.context);
  });

  Operation blur(commands, "gaussian", "Blur", "field.tif --sigma 2 -o smooth.tif");
  const auto& sigma = blur->required<Sizes>("--sigma", kSizeHelp);
  blur.saves([&](const Input& in, Sink& out) { gaussian(in.image, out, sigma, in.context); });

  for (const auto& [name, word, filter] : {std::tuple("erode", "least", FlatFilter{erode}),
                                           std::tuple("dilate", "greatest", FlatFilter{dilate})}) {
    Operation flat(commands, name, fmt::format("Take the {} value within a ball or box", word),
                   "field.tif --radius 5 -o out.tif");
    const auto& radius = flat->required<Sizes>("--radius", kSizeHelp);
    const auto shape = flat->choice("shape", FootprintOptions().shape);
    flat.saves([&radius, shape, apply = filter](const Input& in, Sink& out) {
      apply(in.image, out, radius, {shape()}, in.context);
    });
  }
}

void add_threshold(Commands& commands) {
  Operation command(commands, "threshold", "Print a threshold, and with -o write the mask above it",
                    "field.tif --method li -o mask.tif", {.output_required = false});
  const auto& method = command->option<std::string>(
      "--method",
      fmt::format("One of {}, {}. The last prints two levels, and its mask lies between them",
                  fmt::join(names_of(ThresholdMethod{}), ", "), kTwoLevelOtsu),
      "otsu");
  const auto& lower =
      command->option<std::optional<double>>("--lower", "Use this threshold instead of finding one");
  const auto& upper = command->option<std::optional<double>>("--upper", "Leave out the pixels above this");
  command.each([&](const Input& in) {
    const std::optional<ThresholdMethod> single = parse_threshold_method(method);
    const bool is_read_twice = !lower && !in.output.empty();
    const Source image = is_read_twice ? staged(in.image, in.context.part(0, 0.3)) : in.image;
    Bounds bounds;
    if (lower) {
      bounds.lower = *lower;
    } else if (single) {
      bounds.lower = threshold(image, *single, in.context.part(0.3, 0.6));
    } else {
      std::tie(bounds.lower, bounds.upper) = two_level_otsu(image, in.context.part(0.3, 0.6));
    }
    const bool two_levels = upper || bounds.upper != Bounds().upper;
    bounds.upper = upper.value_or(bounds.upper);
    if (!(bounds.lower <= bounds.upper))
      throw InvalidArgument(
          fmt::format("upper must be at least lower, but they are {} and {}", bounds.upper, bounds.lower));
    if (!in.output.empty())
      in.save([&](Sink& out) { binarize(image, out, bounds, in.context.part(0.6, 1)); });
    fmt::print("{}{}\n", bounds.lower, two_levels ? fmt::format(" {}", bounds.upper) : "");
  });
}

void add_tables(Commands& commands) {
  Operation count(commands, "histogram", "Count the pixels of each value", "field.tif -o histogram.csv",
                  {.extension = ".csv", .output_required = false});
  const auto& bins = count->option<std::optional<Index>>(
      "--bins", "Equal bins; the default is one for each integer value, or 256 for floats");
  count.each([&](const Input& in) {
    const Histogram found = histogram(in.image, {bins}, in.context);
    save_table(in, {{{"value", found.values}, {"count", found.counts}}});
  });

  Operation table(commands, "measure", "Measure the size, shape and intensity of labelled objects",
                  "labels.tif --intensity field.tif -o objects.csv", {"LABELS", ".csv", false});
  const auto& intensity = table->option<Strings>(
      "--intensity", "Images to measure within the objects. With several, the columns end in their names");
  const auto& channel = table->option<std::optional<Index>>("--intensity-channel",
                                                            "Which channel of those images, counted from 0");
  table.also_reads(intensity);
  table.takes_spacing();
  table.each([&](const Input& in) {
    const Strings names = result_names({intensity.begin(), intensity.end()});
    std::vector<SourceChannel> channels;
    for (std::size_t k = 0; k < intensity.size(); ++k)
      channels.push_back(
          {open_grey(intensity[k], channel, in.context.part(0, 0)).source, names.size() > 1 ? names[k] : ""});
    save_table(in, measure(in.image, channels, {in.info.spacing}, in.context));
  });
}

}  // namespace

void add_intensity_commands(Commands& commands) {
  add_filters(commands);
  add_threshold(commands);
  add_tables(commands);
}

}  // namespace voxtide::cli
