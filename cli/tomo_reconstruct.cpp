#include <charconv>
#include <numeric>

#include "tomo_scan.hpp"
#include "voxtide/error.hpp"

namespace voxtide::cli {
namespace {

// The solver's options, without its images.
std::function<tomo::SolverOptions()> solver_options(Command& command) {
  const tomo::SolverOptions usual;
  const auto method = command.choice("method", usual.method);
  const auto model = command.choice("model", usual.model);
  const auto& iterations = command.option("--iterations", "The most passes over the views", usual.iterations);
  const auto& relaxation = command.option<std::optional<double>>(
      "--relaxation", "Between 0 and 2; 0.5 for art and sart, and 1 otherwise");
  const auto& subsets =
      command.option<std::optional<Index>>("--subsets", "For sart, one for each view; for osem, 5");
  const auto& tolerance = command.option(
      "--tolerance", "Stop when a pass lowers the residual by less than this fraction", usual.tolerance);
  const auto window = command.choice("window", usual.window);
  const auto& negative = command.option<bool>("--no-nonnegative", "Let attenuations fall below 0");
  const auto& truncated =
      command.option<bool>("--no-correct-truncation", "Take the object to end at the sides of the volume");
  const auto& unchecked =
      command.option<bool>("--no-check-values", "Accept line integrals that look like counts");
  return [&, method, model, window] {
    return tomo::SolverOptions{method(),  model(),   iterations, relaxation, subsets,
                               tolerance, !negative, !truncated, !unchecked, window()};
  };
}

// A number, or the name of an image.
std::optional<Image> read_field(const std::string& text, const Context& context) {
  if (text.empty()) return std::nullopt;
  Image value(PixelType::float64, {1});
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value.pixels<double>()[0]).ptr == end) return value;
  return read_stack(text, context);
}

struct Source {
  const std::string& input;
  const std::string& data;
  const std::string& flat;
  const std::string& dark;
  GeometryOptions scan;
};

struct Scan {
  Image views;
  std::optional<Image> weights;
  tomo::Geometry geometry;
};

Scan read_scan(const Source& source, const Context& context) {
  if (!tomo::is_dicom(source.input)) {
    Image views = read_stack(source.input, context);
    tomo::Geometry geometry = source.scan.for_stack(source.input, views.shape());
    return {std::move(views), std::nullopt, std::move(geometry)};
  }
  tomo::DicomScan read = tomo::read_dicom(source.input, source.scan.settings(), source.scan.named(), context);
  for (const std::string& note : read.notes) say("DICOM:    " + note);
  return {std::move(read.counts), std::nullopt, std::move(read.geometry)};
}

bool holds_counts(const Source& source, PixelType type) {
  const bool has_fields = !source.flat.empty() || !source.dark.empty();
  if (source.data.empty()) return has_fields || (type != PixelType::float32 && type != PixelType::float64);
  const bool counts = find_name("data", source.data, Names<2>{"counts", "line_integrals"}) == 0;
  if (!counts && has_fields)
    throw InvalidArgument("--flat and --dark are for counts, not for line integrals");
  return counts;
}

void take_logarithm(const Source& source, Scan& scan, const Context& context) {
  const std::optional<Image> flat = read_field(source.flat, context);
  const std::optional<Image> dark = read_field(source.dark, context);
  tomo::WeightedViews converted = tomo::line_integrals(scan.views, view_of(flat), view_of(dark), context);
  std::string beam = "given by --flat";
  if (!flat) {
    const auto [least, most] = std::ranges::minmax(converted.open_beam);
    beam = fmt::format("estimated at {:g} to {:g}", least, most);
  }
  say(fmt::format("Views:    raw counts, with the open beam {}; dead pixels: {}", beam,
                  converted.dead_pixels));
  scan.views = std::move(converted.views);
  if (converted.dead_pixels > 0) scan.weights = std::move(converted.weights);
}

// The views or the geometry may be binned already, as when an earlier run wrote them.
void bin_scan(Scan& scan, Index binning, const Context& context) {
  const tomo::Geometry coarse = binned(scan.geometry, binning);
  if (binning == 1) return;
  const std::array<Index, 2> plane{scan.views.shape()[1], scan.views.shape()[2]};
  if (std::array{plane[0] / binning, plane[1] / binning} != scan.geometry.detector_shape)
    scan.geometry = coarse;
  if (std::array{plane[0] / binning, plane[1] / binning} != scan.geometry.detector_shape) return;
  tomo::WeightedViews binned = tomo::bin_views(scan.views, binning, view_of(scan.weights), context);
  scan.views = std::move(binned.views);
  scan.weights = binned.dead_pixels > 0 ? std::optional(std::move(binned.weights)) : std::nullopt;
}

void write_residuals(const std::filesystem::path& path, const std::vector<double>& residuals) {
  std::vector<std::int64_t> passes(residuals.size());
  std::iota(passes.begin(), passes.end(), 1);
  write_csv(path, {{{"iteration", passes}, {"residual", residuals}}});
  if (!residuals.empty())
    say(fmt::format("Residual: {:.3g} during pass {}", residuals.back(), residuals.size()));
}

}  // namespace

void add_tomo_reconstruct(Commands& commands) {
  Command& command = commands.add("tomo reconstruct",
                                  "Reconstruct slices from projections, for research and not for diagnosis",
                                  "views.tif --preset siemens-inspiration --thickness 45 -o slices");
  const auto& input =
      command.required<std::string>("VIEWS", "A TIFF stack, a folder of images, or DICOM projections");
  const auto& output = command.required<std::string>("-o,--output", kFolderHelp);
  const auto& format = command.option<std::string>("--format", "Of the volume: tif, nii or nii.gz", "tif");
  const Source source{
      input,
      command.option<std::string>("--data", "counts or line-integrals; by default, integers are counts"),
      command.option<std::string>("--flat",
                                  "The open beam: a number or an image; by default, it is estimated"),
      command.option<std::string>("--dark", "The counts without a beam: a number or an image"),
      GeometryOptions(command, "")};
  const auto solver = solver_options(command);
  const auto& start = command.option<std::string>("--start", "A TIFF volume to start from");
  command.run = [&, source, solver](const Context& context) {
    find_name("format", format, Names<3>{"tif", "nii", "nii.gz"});
    tomo::SolverOptions options = solver();
    TomoRun run(output, {"volume." + format, "preview.png", "residuals.csv"},
                {input, source.flat, source.dark, start, source.scan.file_for(input)}, context);
    Scan scan = read_scan(source, run.on_cpu(0, 0.03));
    if (holds_counts(source, scan.views.type())) take_logarithm(source, scan, run.on_cpu(0.03, 0.05));
    bin_scan(scan, source.scan.binning(), run.on_cpu(0.05, 0.05));
    say_geometry(scan.geometry);

    const std::optional<Image> first =
        start.empty() ? std::nullopt : std::optional(read_stack(start, run.on_cpu(0, 0)));
    options.weights = view_of(scan.weights);
    options.start = view_of(first);
    const tomo::Reconstruction result =
        reconstruct(scan.views, scan.geometry, options, run.context().part(0.05, 0.95));
    run.save(result.volume, {scan.geometry.voxel_size.begin(), scan.geometry.voxel_size.end()}, 0.95);
    run.write(2, [&](const auto& path) { write_residuals(path, result.residuals); });
    return run.finish(scan.geometry);
  };
}

}  // namespace voxtide::cli
