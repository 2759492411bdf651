#include "io/dicom/stack.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

namespace voxtide::io::dicom {
namespace {

constexpr DicomTag kInstance = 0x0008'0018;
constexpr DicomTag kAcquisitionTime = 0x0008'0032;
constexpr DicomTag kThickness = 0x0018'0050;
constexpr DicomTag kEchoNumber = 0x0018'0086;
constexpr DicomTag kSliceSpacing = 0x0018'0088;
constexpr DicomTag kFrameTime = 0x0018'1063;
constexpr DicomTag kFrameTimes = 0x0018'1065;
constexpr DicomTag kEchoTime = 0x0018'9082;
constexpr DicomTag kPosition = 0x0020'0032;
constexpr DicomTag kOrientation = 0x0020'0037;
constexpr DicomTag kTemporalPosition = 0x0020'0100;
constexpr DicomTag kTemporalIndex = 0x0020'9128;
constexpr DicomTag kTriggerDelay = 0x0020'9153;
constexpr DicomTag kEnergies = 0x0054'0010;
constexpr DicomTag kDetectors = 0x0054'0020;
constexpr DicomTag kTimeSlots = 0x0054'0070;
constexpr DicomTag kSlices = 0x0054'0080;
constexpr DicomTag kTimeSlices = 0x0054'0100;
constexpr DicomTag kSegment = 0x0062'000B;
constexpr DicomTag kDoseOffsets = 0x3004'000C;
constexpr DicomTag kFrameGroups = 0x5200'9230;
// In the patient, at the detector, and on a scanned film.
constexpr std::array<DicomTag, 3> kPixelSpacings{0x0028'0030, 0x0018'1164, 0x0018'2010};

// In mm. Positions are often rounded to two decimals.
constexpr double kRounding = 0.011;
constexpr double kSamePlace = 1e-4;

using Vector = std::array<double, 3>;

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

double first_of(const std::vector<double>& values) { return values.empty() ? 0 : values[0]; }

struct Plane {
  Vector position;
  Vector along_row;
  Vector along_column;

  Vector normal() const {
    const auto& [a, b] = std::tie(along_row, along_column);
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
  }
};

struct Entry {
  Frame source;
  std::optional<Plane> plane;
  std::array<double, 5> channel;
  /// What the file states of time.
  std::array<double, 6> time;
  std::pair<double, std::string> order;
  double depth = 0;
};

// The position in the file itself is that of its first frame alone.
std::optional<Plane> plane_of(const Frames& file, Index frame, const std::vector<double>& offsets) {
  const std::vector<double> at = file.decimals(kPosition, frame);
  const std::vector<double> turn = file.decimals(kOrientation, frame);
  if (at.size() != 3 || turn.size() != 6) return std::nullopt;
  Plane plane{{at[0], at[1], at[2]}, {turn[0], turn[1], turn[2]}, {turn[3], turn[4], turn[5]}};
  if (!(std::abs(dot(plane.normal(), plane.normal()) - 1) < 0.1 &&
        dot(plane.position, plane.position) < 1e18))
    return std::nullopt;
  if (file.shape()[0] == 1 || (file.has(kFrameGroups) && !file.has(kPosition))) return plane;
  if (std::ssize(offsets) < file.shape()[0])
    return file.has(kFrameGroups) && (frame == 0 || at != file.decimals(kPosition)) ? std::optional(plane)
                                                                                    : std::nullopt;
  for (int k = 0; k < 3; ++k) plane.position[k] += (offsets[frame] - offsets[0]) * plane.normal()[k];
  return plane;
}

std::vector<Entry> entries_of(const std::vector<Frames>& files) {
  std::vector<Entry> entries;
  for (const Frames& file : files) {
    const std::vector<double> offsets = file.decimals(kDoseOffsets);
    const bool is_film = !file.text(kFrameTime).empty() || !file.text(kFrameTimes).empty();
    for (Index frame = 0; frame < file.shape()[0]; ++frame) {
      const auto listed = [&](DicomTag tag) { return static_cast<double>(file.word(tag, frame)); };
      const auto whole = [&](DicomTag tag) { return static_cast<double>(file.whole(tag, frame)); };
      const auto real = [&](DicomTag tag) {
        const double value = file.real(tag, frame).value_or(0);
        return std::isfinite(value) ? value : 0;
      };
      entries.push_back({{&file, frame},
                         plane_of(file, frame, offsets),
                         {first_of(file.decimals(kEchoNumber)), real(kEchoTime), whole(kSegment),
                          listed(kEnergies), listed(kDetectors)},
                         {first_of(file.decimals(kTemporalPosition)), whole(kTemporalIndex),
                          real(kTriggerDelay), listed(kTimeSlots), listed(kTimeSlices),
                          is_film && !file.has(kSlices) ? static_cast<double>(frame) : 0},
                         {first_of(file.decimals(kInstanceNumber)), file.text(kAcquisitionTime)},
                         listed(kSlices)});
    }
  }
  return entries;
}

// Says whether the depths are lengths. Frames without a place are slices in their order, within each time and
// channel.
bool set_depths(std::vector<Entry>& entries, std::vector<std::string>& doubts) {
  const Plane first = entries[0].plane.value_or(Plane());
  const auto is_parallel = [&](const Entry& entry) {
    constexpr double kLeastCosine = 0.9999;
    const auto agree = [](const Vector& a, const Vector& b) {
      return dot(a, b) > kLeastCosine * std::sqrt(dot(a, a) * dot(b, b));
    };
    return entry.plane && agree(entry.plane->along_row, first.along_row) &&
           agree(entry.plane->along_column, first.along_column);
  };
  if (std::ranges::all_of(entries, is_parallel)) {
    for (Entry& entry : entries) entry.depth = dot(entry.plane.value_or(first).position, first.normal());
    // The frames of one file that are in order either way are not flipped.
    const bool is_one_file = entries.front().source.file == entries.back().source.file;
    if (is_one_file && std::ranges::is_sorted(entries, std::greater(), &Entry::depth)) {
      for (Entry& entry : entries) entry.depth = -entry.depth;
    }
    return true;
  }
  if (std::ranges::all_of(entries, [](const Entry& entry) { return entry.plane.has_value(); }))
    doubts.emplace_back("the slices are not parallel, so they are in the order of their instance numbers");
  if (entries[0].source.file->has(kSlices)) return false;
  std::map<std::pair<std::array<double, 5>, std::array<double, 6>>, double> counts;
  for (Entry& entry : entries) entry.depth = counts[{entry.channel, entry.time}]++;
  return false;
}

void require_no_copies(const Path& path, const std::vector<Entry>& entries) {
  std::map<std::tuple<std::string, double, Vector>, const Frames*> seen;
  for (const Entry& entry : entries) {
    const Frames* file = entry.source.file;
    if (entry.source.frame > 0 || file->text(kInstance).empty() || !entry.plane) continue;
    const auto [other, is_new] =
        seen.try_emplace({file->text(kInstance), entry.order.first, entry.plane->position}, file);
    if (!is_new) {
      fail(path, "holds one image twice, as {} and {}", other->second->path().filename().string(),
           file->path().filename().string());
    }
  }
}

// In mm, from the depth of each slice.
double even_step(const std::vector<double>& depths, std::vector<std::string>& doubts) {
  std::vector<double> gaps(depths.size() - 1);
  std::transform(depths.begin() + 1, depths.end(), depths.begin(), gaps.begin(), std::minus());
  std::ranges::sort(gaps);
  const double usual = gaps[(gaps.size() - 1) / 2];
  if (gaps.back() - gaps.front() <= std::min(usual / 2, 2 * kRounding + usual / 100))
    return (depths.back() - depths.front()) / static_cast<double>(gaps.size());
  doubts.push_back(fmt::format(
      "the slices are {:.4g} to {:.4g} mm apart, and the spacing is the usual {:.4g} mm; some may be missing",
      gaps.front(), gaps.back(), usual));
  return usual;
}

// DICOM's x and y run to the patient's left and back, and NIfTI's the other way.
Placement::Nifti place_of(const Plane& plane, const Vector& step, const PixelSize& size) {
  constexpr int kMillimetres = 2;
  constexpr int kOfTheScanner = 1;
  Placement::Nifti place{
      .units = kMillimetres, .steps = {size.x, size.y, size.z}, .sform_code = kOfTheScanner};
  for (int k = 0; k < 3; ++k) {
    place.sform[k] = {plane.along_row[k] * size.x, plane.along_column[k] * size.y, step[k],
                      plane.position[k]};
    if (k < 2) std::ranges::transform(place.sform[k], place.sform[k].begin(), std::negate());
  }
  return place;
}

// `depths` are those of the slices, if they are lengths.
void measure(Stack& stack, const std::vector<Entry>& entries, const std::vector<double>& depths) {
  const auto [file, frame] = entries[0].source;
  PixelSize size{.unit = "mm"};
  for (const DicomTag tag : kPixelSpacings) {
    const std::vector<double> sizes = file->decimals(tag, frame);
    if (size.x <= 0 && sizes.size() == 2) std::tie(size.y, size.x) = std::pair(sizes[0], sizes[1]);
    if (std::ranges::any_of(entries, [&](const Entry& entry) {
          return entry.source.file->text(tag, entry.source.frame).empty() != sizes.empty() ||
                 std::abs(first_of(entry.source.file->decimals(tag, entry.source.frame)) - first_of(sizes)) >
                     1e-3 * std::abs(first_of(sizes));
        })) {
      stack.doubts.emplace_back("the slices differ in pixel size, and that of the first is taken");
    }
    if (size.x > 0) break;
  }
  if (depths.size() > 1) {
    size.z = even_step(depths, stack.doubts);
  } else if (!depths.empty() || !entries.back().plane) {
    size.z = std::abs(first_of(file->decimals(kSliceSpacing, frame)));
    if (size.z == 0) size.z = first_of(file->decimals(kThickness, frame));
  }
  stack.size = in_micrometres(size);
  if (depths.empty() || size.x <= 0 || size.y <= 0) return;
  if (size.z <= 0) size.z = size.x;
  const Plane first = entries.front().plane.value_or(Plane());
  const Plane last = entries.back().plane.value_or(Plane());
  Vector step = first.normal();
  for (int k = 0; k < 3; ++k) {
    if (depths.size() > 1)
      step[k] = (last.position[k] - first.position[k]) / (depths.back() - depths.front());
    step[k] *= size.z;
  }
  if (const double slant = std::sqrt(dot(step, step)) / size.z; slant > 1.001) {
    stack.doubts.push_back(
        fmt::format("the stack is sheared by {:.3g} degrees, as by a tilted gantry, and is not resampled",
                    std::acos(1 / slant) * 180 / std::numbers::pi));
  }
  stack.place = place_of(first, step, size);
}

}  // namespace

Stack stack_of(const Path& path, const std::vector<Frames>& files) {
  Stack stack;
  std::vector<Entry> entries = entries_of(files);
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) { return std::tie(entry.order); });
  require_no_copies(path, entries);
  const bool are_lengths = set_depths(entries, stack.doubts);
  for (const Frames& file : files) {
    if (!are_lengths && files.size() > 1 && file.shape()[0] > 1)
      fail(path, "is not a folder of slices: {} is a stack itself", file.path().filename().string());
  }

  std::vector<double> depths;
  std::set<double> all;
  for (const Entry& entry : entries) all.insert(entry.depth);
  for (const double depth : all) {
    if (depths.empty() || depth - depths.back() > kSamePlace) depths.push_back(depth);
  }
  std::set<std::array<double, 5>> channels;
  std::map<std::pair<double, std::array<double, 5>>, Index> counts;
  for (Entry& entry : entries) {
    entry.depth = *(std::ranges::upper_bound(depths, entry.depth) - 1);
    channels.insert(entry.channel);
    ++counts[{entry.depth, entry.channel}];
  }
  const Index times = counts.begin()->second;
  if (counts.size() != depths.size() * channels.size() ||
      std::ranges::any_of(counts, [&](const auto& count) { return count.second != times; })) {
    fail(path, "makes no grid: its {} frames are not spread evenly over {} places and {} channels",
         entries.size(), depths.size(), channels.size());
  }
  std::ranges::stable_sort(
      entries, {}, [](const Entry& entry) { return std::tie(entry.depth, entry.channel, entry.time); });
  stack.axes = {"TZC", {times, std::ssize(depths), std::ssize(channels)}};
  for (Index time = 0; time < times; ++time) {
    for (Index k = time; k < std::ssize(entries); k += times) stack.frames.push_back(entries[k].source);
  }
  measure(stack, entries, are_lengths ? depths : std::vector<double>());
  return stack;
}

}  // namespace voxtide::io::dicom
