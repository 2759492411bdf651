#include "jobs/tomo/dicom_tags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace voxtide::tomo {
namespace {

struct Attribute {
  io::DicomTag tag;
  std::string_view name;
  // FD or FL, rather than a decimal string.
  bool is_binary = false;

  std::string title() const { return fmt::format("{} ({:04X},{:04X})", name, tag >> 16, tag & 0xFFFF); }
};

constexpr Attribute kToDetector{0x0018'1110, "Distance Source to Detector"};
constexpr Attribute kToSupport{0x0018'1111, "Distance Source to Patient"};
constexpr Attribute kToPivot{0x0018'9402, "Distance Source to Isocenter", true};
constexpr Attribute kPitch{0x0018'1164, "Imager Pixel Spacing"};
constexpr Attribute kThickness{0x0018'11A0, "Body Part Thickness"};
constexpr Attribute kFromVertical{0x0018'1510, "Positioner Primary Angle"};
constexpr Attribute kFromNormal{0x0018'1530, "Detector Primary Angle"};
constexpr Attribute kSourceAngle{0x0018'9543, "X-Ray Source Isocenter Primary Angle", true};
constexpr Attribute kSupportAngle{0x0018'9545, "Breast Support Isocenter Primary Angle", true};
constexpr Attribute kDetectorAngle{0x0018'9550, "Detector Isocenter Primary Angle", true};
constexpr Attribute kMaker{0x0008'0070, "Manufacturer"};
constexpr Attribute kOrientation{0x0020'0020, "Patient Orientation"};
constexpr std::array<Attribute, 3> kLateralities{
    {{0x0020'9072, "Frame Laterality"}, {0x0020'0062, "Image Laterality"}, {0x0020'0060, "Laterality"}}};

using Angles = std::vector<double>;

// Angles that differ by less are the same.
constexpr double kJitter = 0.1;

bool varies(const Angles& angles) {
  return !angles.empty() && std::ranges::max(angles) - std::ranges::min(angles) > kJitter;
}

double middle_of(const Angles& angles) { return (std::ranges::min(angles) + std::ranges::max(angles)) / 2; }

Angles less(Angles angles, const Angles& others) {
  if (!others.empty()) std::ranges::transform(angles, others, angles.begin(), std::minus());
  return angles;
}

Angles less(const Angles& angles, double offset) { return less(angles, Angles(angles.size(), offset)); }

class Tags {
 public:
  Tags(const std::vector<DicomFrame>& frames, std::vector<std::string>& notes)
      : frames_(frames), notes_(notes) {}

  double pixel_size() {
    const std::vector<double> sizes = first().decimals(kPitch.tag);
    if (sizes.size() > 1 && std::abs(sizes[0] - sizes[1]) > 1e-4 * sizes[0])
      io::fail(first().path(), "has pixels of {} by {} mm, and only square ones are supported", sizes[0],
               sizes[1]);
    return length("pixel_size", kPitch);
  }

  double length(std::string_view option, const Attribute& attribute) {
    return noted(option, required(option, attribute), attribute.title());
  }

  double support_height(double source_distance) {
    return noted("support_height", source_distance - required("support_height", kToSupport),
                 kToSupport.title());
  }

  double pivot_height(double source_distance) {
    if (const auto arm = value(kToPivot, upright()))
      return noted("pivot_height", source_distance - *arm, kToPivot.title());
    std::string maker = first().text(kMaker.tag);
    std::ranges::transform(maker, maker.begin(), [](unsigned char letter) { return std::tolower(letter); });
    for (const Preset preset :
         {Preset::siemens_inspiration, Preset::hologic_dimensions, Preset::ge_essential}) {
      const std::string_view name = choice_name(preset);
      const std::string word(name.substr(0, name.find('_')));
      if (maker == word || maker.starts_with(word + ' ') || maker.starts_with(word + ','))
        return noted("pivot_height", scanner_of(preset).pivot_height, fmt::format("the preset {}", name));
    }
    missing("pivot_height", fmt::format("{}, and its {} has no preset", kToPivot.title(), kMaker.title()));
  }

  Laterality laterality() {
    const auto found = [&](bool is_right, const Attribute& attribute) {
      const Laterality side = is_right ? Laterality::right : Laterality::left;
      notes_.push_back(fmt::format("laterality {}, from {}", choice_name(side), attribute.title()));
      return side;
    };
    // Rows that run towards the posterior end at the chest wall.
    if (const std::string rows = first().text(kOrientation.tag);
        rows.starts_with('P') || rows.starts_with('A'))
      return found(rows[0] == 'P', kOrientation);
    for (const Attribute& attribute : kLateralities) {
      if (const std::string side = first().text(attribute.tag); side == "L" || side == "R")
        return found(side == "R", attribute);
    }
    missing("laterality", kLateralities[1].title());
  }

  // Angles are taken from the normal of the breast support, which turns with the gantry.
  void read_angles(Scanner& scanner) {
    const Angles source = each(kSourceAngle);
    const Angles from_vertical = each(kFromVertical);
    Angles from_normal = each(kFromNormal);
    std::string origin;
    if (varies(source)) {
      scanner.angles = less(source, each(kSupportAngle));
      scanner.detector_tilts = less(each(kDetectorAngle), each(kSupportAngle));
      origin = kSourceAngle.title();
    } else if (varies(from_normal) && varies(from_vertical)) {
      // The two tags count in either direction. What one has beyond the other is the detector's own turn.
      const bool agree = (from_normal.back() > from_normal[0]) == (from_vertical.back() > from_vertical[0]);
      const Angles turns =
          less(agree ? from_vertical : less(Angles(frames_.size()), from_vertical), from_normal);
      const Angles tilts = varies(turns) ? less(turns, middle_of(turns)) : Angles(frames_.size());
      scanner.angles = from_normal;
      std::ranges::transform(from_normal, tilts, scanner.angles.begin(), std::plus());
      scanner.detector_tilts = tilts;
      origin = fmt::format("{} and {}", kFromNormal.title(), kFromVertical.title());
    } else if (varies(from_normal)) {
      scanner.angles = from_normal;
      origin = kFromNormal.title();
    } else if (varies(from_vertical)) {
      // An uneven sweep about the vertical is off centre by a few degrees, and an oblique view by tens.
      constexpr double kLeastOblique = 5;
      const double gantry = std::abs(middle_of(from_vertical)) < kLeastOblique ? 0 : middle_of(from_vertical);
      scanner.angles = less(from_vertical, gantry);
      origin = fmt::format("{}, with the gantry taken to be at {:g}", kFromVertical.title(), gantry);
    } else {
      missing("angles", fmt::format("an angle that changes from view to view, in {}, {} or {}",
                                    kSourceAngle.title(), kFromNormal.title(), kFromVertical.title()));
    }
    if (std::ranges::all_of(scanner.detector_tilts, [](double tilt) { return std::abs(tilt) < kJitter; }))
      scanner.detector_tilts.clear();
    notes_.push_back(fmt::format("angles {:.2f}, from {}", fmt::join(scanner.angles, " "), origin));
  }

  const io::dicom::Frames& first() const { return *frames_[0].file; }

 private:
  static std::optional<double> value(const Attribute& attribute, const DicomFrame& frame) {
    if (attribute.is_binary) return frame.file->real(attribute.tag, frame.frame);
    const std::vector<double> values = frame.file->decimals(attribute.tag, frame.frame);
    return values.empty() ? std::nullopt : std::optional(values[0]);
  }

  // Distances may change along the sweep, and are read in its middle.
  const DicomFrame& upright() const { return frames_[frames_.size() / 2]; }

  // Empty unless every frame has a value.
  Angles each(const Attribute& attribute) const {
    Angles angles;
    for (const DicomFrame& frame : frames_) {
      const std::optional<double> angle = value(attribute, frame);
      if (!angle) return {};
      angles.push_back(*angle);
    }
    return angles;
  }

  double required(std::string_view option, const Attribute& attribute) const {
    const std::optional<double> found = value(attribute, upright());
    if (!found) missing(option, attribute.title());
    return *found;
  }

  double noted(std::string_view option, double millimetres, std::string_view origin) {
    notes_.push_back(fmt::format("{} {:g} mm, from {}", option, millimetres, origin));
    return millimetres;
  }

  [[noreturn]] void missing(std::string_view option, std::string_view what) const {
    std::string flag(option);
    std::ranges::replace(flag, '_', '-');
    io::fail(upright().file->path(), "lacks {}; give {} (--{}), or a whole geometry", what, option, flag);
  }

  const std::vector<DicomFrame>& frames_;
  std::vector<std::string>& notes_;
};

}  // namespace

Geometry geometry_from_tags(const std::vector<DicomFrame>& frames, const ScanSettings& settings,
                            std::vector<std::string>& notes) {
  Tags tags(frames, notes);
  Scanner scanner{.detector_shape = {tags.first().shape()[1], tags.first().shape()[2]}};
  Placement placement;
  if (!settings.pixel_size) scanner.pixel_size = tags.pixel_size();
  scanner.source_distance =
      settings.source_distance ? *settings.source_distance : tags.length("source_distance", kToDetector);
  if (!settings.support_height) scanner.support_height = tags.support_height(scanner.source_distance);
  if (!settings.pivot_height) scanner.pivot_height = tags.pivot_height(scanner.source_distance);
  if (!settings.thickness) placement.thickness = tags.length("thickness", kThickness);
  if (!settings.laterality) placement.laterality = tags.laterality();
  if (settings.angles.empty()) tags.read_angles(scanner);
  return geometry_of(scanner, placement, settings);
}

}  // namespace voxtide::tomo
