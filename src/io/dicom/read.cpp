#include <fmt/format.h>

#include <algorithm>

#include "core/pixel_type.hpp"
#include "core/shape.hpp"
#include "io/delimited.hpp"
#include "io/dicom/stack.hpp"
#include "io/formats.hpp"
#include "io/rescale.hpp"
#include "tiles/pixels.hpp"

namespace voxtide::io {
namespace dicom {
namespace {

constexpr DicomTag kSeriesDescription = 0x0008'103E;
constexpr DicomTag kSeriesNumber = 0x0020'0011;
constexpr DicomTag kIntercept = 0x0028'1052;
constexpr DicomTag kSlope = 0x0028'1053;
constexpr DicomTag kModalityTable = 0x0028'3000;
constexpr DicomTag kTableDescriptor = 0x0028'3002;
constexpr DicomTag kTableData = 0x0028'3006;

bool has_image(const DicomFile& file) { return file.header().pixel_tag != 0 || file.has(kRows); }

[[noreturn]] void fail_for_several(const Path& folder,
                                   const std::map<std::string, std::vector<DicomFile>>& series) {
  std::vector<std::string> names;
  for (const auto& [uid, files] : series) {
    const DicomFile& first = files[0];
    names.push_back(fmt::format("number {} '{}' ({}; files: {}, from {})", first.text(kSeriesNumber),
                                first.text(kSeriesDescription), uid, files.size(),
                                first.path().filename().string()));
  }
  fail(folder, "holds {} DICOM series; give each a folder of its own: {}", series.size(),
       fmt::join(names, ", "));
}

std::string summary(const Frames& file) {
  return fmt::format("{} x {} x {} {}", file.shape()[1], file.shape()[2], file.samples(),
                     name_of(file.type()));
}

// Reports and outlines are series without images, and are left out.
std::vector<Frames> open_series(const Path& path, const std::vector<Path>& names, Index& others) {
  std::map<std::string, std::vector<DicomFile>> series;
  for (const Path& name : names) {
    if (names.size() > 1 && has_image_extension(name) && lower_case(name.extension()) != ".dcm" &&
        !is_dicom_file(name)) {
      ++others;
      continue;
    }
    DicomFile file(name);
    if (file.text(kSeries).empty() && !has_image(file))
      fail(name, "is a DICOM file that is truncated or has no image");
    series[file.text(kSeries)].push_back(std::move(file));
  }
  for (auto one = series.begin(); one != series.end() && series.size() > 1;)
    one = std::ranges::any_of(one->second, has_image) ? std::next(one) : series.erase(one);
  if (series.size() > 1) fail_for_several(path, series);
  std::vector<Frames> files;
  for (DicomFile& file : series.begin()->second) {
    const Frames& added = files.emplace_back(std::move(file));
    if (summary(added) != summary(files[0]))
      fail(added.path(), "is {}, but {} is {}", summary(added), files[0].path().filename().string(),
           summary(files[0]));
  }
  return files;
}

Rescale rescale_of(const Frame& source) {
  const std::vector<double> slope = source.file->decimals(kSlope, source.frame);
  const std::vector<double> intercept = source.file->decimals(kIntercept, source.frame);
  if (source.file->samples() > 1 || source.file->type() == PixelType::boolean) return {};
  return {slope.empty() || slope[0] == 0 ? 1 : slope[0], intercept.empty() ? 0 : intercept[0]};
}

// A table may stand in for the slope and the intercept. Values beyond it get those at its ends.
void look_up(const Frames& file, const Image& stored, std::uint16_t* out) {
  const std::vector<std::uint16_t> descriptor = file.words_in(kModalityTable, kTableDescriptor);
  const std::vector<std::uint16_t> table = file.words_in(kModalityTable, kTableData);
  if (descriptor.size() != 3 || table.empty() || static_cast<std::uint16_t>(table.size()) != descriptor[0] ||
      size_of(stored.type()) > 2)
    fail(file.path(), "has a Modality LUT that is damaged or missing");
  const Index first =
      is_signed_integer(stored.type()) ? static_cast<std::int16_t>(descriptor[1]) : descriptor[1];
  visit_grey(stored.type(), [&]<class T>(T) {
    std::ranges::transform(stored.pixels<T>(), out, [&](T value) {
      return table[std::clamp<Index>(static_cast<Index>(value) - first, 0, std::ssize(table) - 1)];
    });
  });
}

class DicomReader : public Reader {
 public:
  DicomReader(const Path& path, const std::vector<Path>& names) {
    Index others = 0;
    files_ = open_series(path, names, others);
    Stack stack = stack_of(path, files_);
    frames_ = std::move(stack.frames);
    std::ranges::transform(frames_, std::back_inserter(rescales_), rescale_of);
    const Frames& first = files_[0];
    has_table_ = !first.words_in(kModalityTable, kTableData).empty();
    frame_shape_ = {first.shape()[1], first.shape()[2], first.samples()};
    stack.axes.add({"YXS", frame_shape_});
    // The losses of JPEG 2000 may exceed the stated bits.
    const auto bits = [](const Frames& file) {
      return file.header().is_encapsulated ? 8 * size_of(file.type()) : file.bits();
    };
    const PixelType type =
        rescaled_type(first.type(), bits(*std::ranges::max_element(files_, {}, bits)), rescales_);
    info_ = make_info(stack.axes, has_table_ ? PixelType::uint16 : type, stack.size,
                      path == names[0] ? "DICOM" : "folder of DICOM");
    info_.other_images = others;
    info_.doubts = std::move(stack.doubts);
    if (stack.place) info_.placement = {.is_image_stack = stack.axes.length('Z') == 1, .nifti = stack.place};
    chunk_ = info_.shape;
    std::fill_n(chunk_.begin(), info_.axes.find('Y'), 1);
  }

  void read(void* out, const Context& context) override {
    read_box(Shape(info_.shape.size()), info_.shape, out, context);
  }

  void read_box(const Shape& origin, const Shape& shape, void* out, const Context& context) const override {
    const Window window = window_of({info_.axes, info_.shape}, origin, shape);
    const Shape part{window.height, window.width, frame_shape_[2]};
    parallel_for(context, std::ssize(window.planes), 1, [&](Index slot, Index) {
      void* target = static_cast<char*>(out) + slot * pixel_count(part) * size_of(info_.type);
      if (part == frame_shape_) return read_frame(window.planes[slot], target);
      Image whole(info_.type, frame_shape_);
      read_frame(window.planes[slot], whole.data());
      tiles::flatten(whole.view().crop({window.top, window.left, 0}, part), target);
    });
  }

 private:
  void read_frame(Index plane, void* out) const {
    const auto [file, frame] = frames_[plane];
    if (!has_table_ && !rescales_[plane].changes_values() && file->type() == info_.type)
      return file->read(frame, out);
    Image stored(file->type(), frame_shape_);
    file->read(frame, stored.data());
    if (has_table_) return look_up(*file, stored, static_cast<std::uint16_t*>(out));
    apply(rescales_[plane], stored, info_.type, out);
  }

  std::vector<Frames> files_;
  std::vector<Frame> frames_;
  std::vector<Rescale> rescales_;
  bool has_table_;
  Shape frame_shape_;
};

}  // namespace
}  // namespace dicom

std::unique_ptr<Reader> open_dicom(const Path& path, const std::vector<Path>& files) {
  return std::make_unique<dicom::DicomReader>(path, files);
}

}  // namespace voxtide::io
