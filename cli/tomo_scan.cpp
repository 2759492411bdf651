#include "tomo_scan.hpp"

#include <sstream>

#include "voxtide/convert.hpp"
#include "voxtide/error.hpp"

namespace voxtide::cli {
namespace fs = std::filesystem;
namespace {

using tomo::ScanSettings;

constexpr const char* kGeometryName = "geometry.toml";

struct LengthOption {
  const char* flag;
  std::optional<double> ScanSettings::*member;
  bool is_needed;
  const char* help;
};
constexpr std::array<LengthOption, 6> kLengths{{
    {"--thickness", &ScanSettings::thickness, true, "Of the compressed breast, in mm; 60 for a preset"},
    {"--slice-thickness", &ScanSettings::slice_thickness, false, "In mm; the default is 1"},
    {"--pixel-size", &ScanSettings::pixel_size, true, "Of the detector before binning, in mm"},
    {"--source-distance", &ScanSettings::source_distance, true, "From the detector at the angle 0, in mm"},
    {"--pivot-height", &ScanSettings::pivot_height, true, "Of the source's pivot above the detector, in mm"},
    {"--support-height", &ScanSettings::support_height, true,
     "Of the breast support above the detector, in mm"},
}};

}  // namespace

GeometryOptions::GeometryOptions(Command& command, const std::string& usual_preset)
    : file_(command.option<std::string>("--geometry", "A geometry.toml, such as every run writes")),
      preset_(command.option<std::string>(
          "--preset",
          fmt::format("One of siemens-inspiration, siemens-published, hologic-dimensions, ge-essential{}{}",
                      usual_preset.empty() ? "" : "; the default is ", usual_preset))),
      usual_preset_(usual_preset),
      binning_(command.option<Index>("--binning", "Join 1 to 16 pixels, and voxels, along y and x", 1)),
      angles_(command.option<std::vector<double>>("--angles",
                                                  "Of the source in each view, in degrees towards +y")),
      flip_angles_(command.option<bool>("--flip-angles", "Change the sign of every angle")),
      laterality_(command.option<std::string>("--laterality",
                                              "The side of a view at the chest wall: left or right")) {
  for (const LengthOption& length : kLengths)
    lengths_.push_back(&command.option<std::optional<double>>(length.flag, length.help));
}

ScanSettings GeometryOptions::settings() const {
  ScanSettings settings{.angles = angles_, .flip_angles = flip_angles_};
  for (std::size_t k = 0; k < kLengths.size(); ++k) settings.*kLengths[k].member = *lengths_[k];
  if (!laterality_.empty()) settings.laterality = parse<tomo::Laterality>("laterality", laterality_);
  return settings;
}

std::optional<tomo::Geometry> GeometryOptions::named() const {
  if (!file_.empty()) {
    if (!preset_.empty() || settings() != ScanSettings())
      throw InvalidArgument("--geometry is whole, so of the options that make one it takes only --binning");
    try {
      return tomo::read_geometry(file_);
    } catch (const FileError& error) {
      throw InvalidArgument(error.what());
    }
  }
  const std::string& preset = preset_.empty() ? usual_preset_ : preset_;
  if (preset.empty()) return std::nullopt;
  return geometry_of(scanner_of(parse<tomo::Preset>("preset", preset)), {}, settings());
}

std::string GeometryOptions::file_for(const fs::path& input) const {
  const fs::path beside = input.parent_path() / kGeometryName;
  std::error_code ignored;
  const bool has_no_option = file_.empty() && preset_.empty() && settings() == ScanSettings();
  return has_no_option && fs::exists(beside, ignored) ? beside.string() : file_;
}

tomo::Geometry GeometryOptions::for_stack(const fs::path& input, const Shape& shape) const {
  if (auto geometry = named()) return *std::move(geometry);
  if (const std::string beside = file_for(input); !beside.empty()) {
    say(fmt::format("Taking the geometry from {}", beside));
    return tomo::read_geometry(beside);
  }
  const ScanSettings given = settings();
  Strings lacking = given.angles.empty() ? Strings{"--angles"} : Strings{};
  for (const LengthOption& length : kLengths) {
    if (length.is_needed && !(given.*length.member)) lacking.emplace_back(length.flag);
  }
  if (!lacking.empty()) {
    throw InvalidArgument(
        fmt::format("the geometry of {} is not known; give --geometry or --preset, or else {}",
                    input.string(), fmt::join(lacking, ", ")));
  }
  return geometry_of(tomo::Scanner{.detector_shape = {shape[1], shape[2]}}, {}, given);
}

TomoRun::TomoRun(fs::path folder, Strings outputs, const Strings& inputs, const Context& context)
    : folder_(std::move(folder)), outputs_(std::move(outputs)), watch_(context) {
  outputs_.emplace_back(kGeometryName);
  require_safe_output({inputs.begin(), inputs.end()}, folder_, outputs_);
}

Context TomoRun::on_cpu(double from, double to) const {
  Context step = context().part(from, to);
  step.device = "cpu";
  return step;
}

void TomoRun::write(std::size_t index, const std::function<void(const fs::path&)>& writer) {
  if (!staging_) staging_ = std::make_unique<Staging>(folder_);
  staging_->write([&] { writer(*staging_ / outputs_[index]); });
}

void TomoRun::save(const Image& stack, const Spacing& sizes, double from) {
  // Noisy floats hardly shrink, and deflating them takes longer than reconstructing them.
  const WriteOptions plain{.spacing = sizes, .unit = "mm", .axes = "ZYX", .compression = Compression::none};
  write(0, [&](const fs::path& path) { imwrite(path, stack, plain, on_cpu(from, 1)); });
  write(1, [&](const fs::path& path) { tomo::write_preview(path, stack, on_cpu(1, 1)); });
}

int TomoRun::finish(const tomo::Geometry& geometry) {
  write(outputs_.size() - 1, [&](const fs::path& path) { tomo::write_geometry(path, geometry); });
  staging_->commit(outputs_);
  say(fmt::format("Done in {:.2f} s. Results are in {}: {}", watch_.seconds(), folder_.string(),
                  fmt::join(outputs_, ", ")));
  return kSuccess;
}

void say_geometry(const tomo::Geometry& geometry) {
  std::istringstream lines(describe(geometry));
  for (std::string line; std::getline(lines, line);) say(line);
}

Image read_stack(const fs::path& path, const Context& context) {
  ImageFile file = imread(path, context);
  const Shape& shape = file.image.shape();
  if (shape.size() > 3 || !file.info.axes.ends_with("YX"))
    throw FileError(path,
                    fmt::format("has the axes {}, and a stack of grey planes is needed", file.info.axes));
  if (shape.size() == 3) return std::move(file.image);
  return copy(ImageView(file.image.data(), file.image.type(), {1, shape[0], shape[1]}), context);
}

}  // namespace voxtide::cli
