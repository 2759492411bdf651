#include <algorithm>

#include "core/checks.hpp"
#include "cpu/dense.hpp"
#include "cpu/parallel.hpp"
#include "jobs/tomo/dicom_tags.hpp"

namespace voxtide::tomo {
namespace {

using io::dicom::Frames;
using io::dicom::kInstanceNumber;
using io::dicom::kSeries;

constexpr io::DicomTag kIntensityRelationship = 0x0028'1040;
constexpr io::DicomTag kHologicFrames = 0x7E01'1010;

std::vector<io::Path> dicom_files(const io::Path& path) {
  std::vector<io::Path> files;
  std::error_code not_a_folder;
  for (const auto& entry : std::filesystem::directory_iterator(path, not_a_folder)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && name != "DICOMDIR" && io::is_dicom_file(entry)) files.push_back(entry);
  }
  if (io::is_dicom_file(path)) files.push_back(path);
  std::ranges::sort(files);
  return files;
}

std::vector<Frames> open_series(const io::Path& path) {
  std::vector<Frames> files;
  for (const io::Path& name : dicom_files(path)) {
    const Frames& file = files.emplace_back(io::DicomFile(name));
    const Frames& first = files[0];
    if (file.samples() != 1) io::fail(name, "is in colour, so it holds no raw counts");
    if (file.has(kHologicFrames)) {
      io::fail(name,
               "keeps its frames in Hologic's private sequence (7E01,1010), which cannot be read; have it "
               "converted to a Breast Projection X-Ray Image");
    }
    if (file.text(kIntensityRelationship) == "LOG")
      io::fail(name,
               "has LOG in (0028,1040), so it holds no raw counts; export the projections FOR PROCESSING");
    if (file.text(kSeries) != first.text(kSeries))
      io::fail(name, "is of another series than {}; give each scan a folder",
               first.path().filename().string());
    if (file.type() != first.type() ||
        !std::equal(&file.shape()[1], &file.shape()[2] + 1, &first.shape()[1])) {
      io::fail(name, "is {} {}, but {} is {} {}", to_string(file.shape()), name_of(file.type()),
               first.path().filename().string(), to_string(first.shape()), name_of(first.type()));
    }
  }
  if (files.empty()) io::fail(path, "is neither a DICOM file nor a folder of them");
  std::ranges::stable_sort(files, {},
                           [](const io::DicomFile& file) { return file.decimals(kInstanceNumber); });
  return files;
}

}  // namespace

Geometry geometry_of(Scanner scanner, Placement placement, const ScanSettings& settings) {
  scanner.pixel_size = settings.pixel_size.value_or(scanner.pixel_size);
  scanner.source_distance = settings.source_distance.value_or(scanner.source_distance);
  scanner.pivot_height = settings.pivot_height.value_or(scanner.pivot_height);
  scanner.support_height = settings.support_height.value_or(scanner.support_height);
  if (!settings.angles.empty()) scanner.angles = settings.angles;
  if (settings.flip_angles) {
    for (std::vector<double>* angles : {&scanner.angles, &scanner.detector_tilts})
      std::ranges::transform(*angles, angles->begin(), std::negate());
  }
  placement.thickness = settings.thickness.value_or(placement.thickness);
  placement.slice_thickness = settings.slice_thickness.value_or(placement.slice_thickness);
  placement.laterality = settings.laterality.value_or(placement.laterality);
  return geometry_of(scanner, placement);
}

bool is_dicom(const std::filesystem::path& path) { return !dicom_files(path).empty(); }

DicomScan read_dicom(const std::filesystem::path& path, const ScanSettings& settings,
                     const std::optional<Geometry>& known, const Context& context) {
  const std::vector<Frames> files = open_series(path);
  std::vector<DicomFrame> frames;
  for (const Frames& file : files) {
    for (Index frame = 0; frame < file.shape()[0]; ++frame) frames.push_back({&file, frame});
  }
  DicomScan scan;
  scan.geometry = known ? *known : geometry_from_tags(frames, settings, scan.notes);
  const Extent extent{std::ssize(frames), files[0].shape()[1], files[0].shape()[2]};
  scan.counts = Image(files[0].type(), extent.shape(3));
  parallel_for(context, extent.nz, 1, [&](Index view, Index) {
    frames[view].file->read(frames[view].frame, pixel_at(scan.counts, view * extent.ny * extent.nx));
  });
  return scan;
}

}  // namespace voxtide::tomo
