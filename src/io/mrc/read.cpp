#include <algorithm>
#include <bit>
#include <cstring>

#include "cpu/dense.hpp"
#include "cpu/parallel.hpp"
#include "io/formats.hpp"
#include "io/half.hpp"
#include "io/mrc/header.hpp"
#include "tiles/grid.hpp"

namespace voxtide::io {
namespace mrc {
namespace {

bool has_tag(std::string_view start) {
  return start.substr(std::min(start.size(), offsetof(Header, tag))).starts_with(kTag.substr(0, 3));
}

// The machine stamp is often missing or wrong, but these small numbers are huge in the other byte order.
bool is_byte_swapped(const Header& header) {
  const auto is_huge = [](std::int32_t value) { return value != 0 && (value & 0xFFFF) == 0; };
  if (header.axes[0] != 0 || header.mode != 0) return is_huge(header.axes[0]) || is_huge(header.mode);
  return (header.machine[0] == 0x11) != (std::endian::native == std::endian::big);
}

bool has_signed_bytes(const Header& header) {
  if (header.imod_stamp == kImodStamp) return (header.imod_flags & kSignedBytes) != 0;
  if (header.least >= 0 && header.greatest > INT8_MAX) return false;
  return header.version / 10 == kVersion / 10 || header.least < 0;
}

class MrcReader : public Reader {
 public:
  explicit MrcReader(RawFile file) : file_(std::move(file)) {
    file_.read_header(&header_, sizeof(header_));
    swapped_ = is_byte_swapped(header_);
    if (swapped_) reverse_bytes(&header_, offsetof(Header, labels), 4);
    if (!has_tag(file_.start())) {
      Header::Reals old;
      std::memcpy(old.data(), reinterpret_cast<const char*>(&header_) + offsetof(Header, tag), sizeof(old));
      header_.origin = {old[1], old[2], old[0]};
    }
    if (header_.axes == Header::Integers{}) header_.axes = {1, 2, 3};
    check_header();
    file_.expect({Index{sizeof(Header)} + header_.extended_bytes, Axes{"ZYX", stored_shape()}.count(),
                  stored_width(), size_of(pixel_type()),
                  [this](Index count, void* pixels) { decode(count, pixels); }});
    describe();
  }

  void read(void* out, const Context& context) override {
    if (!chunk_.empty()) return read_box(Shape(info_.shape.size()), info_.shape, out, context);
    in_order_of_axes(stored_shape(), out, context, [&](void* stored) { file_.inflate_all(stored, context); });
  }

  void read_box(const Shape& origin, const Shape& shape, void* out, const Context& context) const override {
    // A stack of volumes has its axes in order.
    const Axes axes = is_permuted() ? Axes{"ZYX", stored_shape()} : Axes{info_.axes, info_.shape};
    const Shape lengths = is_permuted() ? as_stored(shape, 1) : shape;
    const Window window = window_of(axes, is_permuted() ? as_stored(origin, 0) : origin, lengths);
    in_order_of_axes(lengths, out, context, [&](void* stored) {
      file_.read_window(window, header_.lengths[1], header_.lengths[0], stored, context);
    });
  }

  RowStream stream_rows() override {
    if (!chunk_.empty() || is_permuted()) return {};
    return [this](Index rows, void* out) { file_.inflate(rows * header_.lengths[0], out); };
  }

 private:
  bool is_permuted() const { return !std::ranges::is_sorted(header_.axes); }
  Shape stored_shape() const { return {header_.lengths[2], header_.lengths[1], header_.lengths[0]}; }

  // From (z, y, x) to sections, rows and columns.
  Shape as_stored(const Shape& values, Index absent) const {
    const tiles::Triple all = tiles::triple_of(values, absent);
    return {all[3 - header_.axes[2]], all[3 - header_.axes[1]], all[3 - header_.axes[0]]};
  }

  // `fill` gives sections, rows and columns of this shape.
  void in_order_of_axes(const Shape& lengths, void* out, const Context& context, Callback<void*> fill) const {
    if (!is_permuted()) return fill(out);
    Image stored(info_.type, lengths);
    fill(stored.data());
    Shape shape(3);
    Shape strides(3);
    for (int k = 0; k < 3; ++k) {
      shape[3 - header_.axes[k]] = lengths[2 - k];
      strides[3 - header_.axes[k]] = stored.view().strides()[2 - k];
    }
    const Image ordered = dense_copy({stored.data(), info_.type, shape, strides}, context.part(1, 1));
    std::memcpy(out, ordered.data(), ordered.size() * size_of(info_.type));
  }

  PixelType pixel_type() const {
    switch (header_.mode) {
      case kBytes: return has_signed_bytes(header_) ? PixelType::int8 : PixelType::uint8;
      case kInt16: return PixelType::int16;
      case kUint16: return PixelType::uint16;
      case kFloat16:
      case kFloat32: return PixelType::float32;
      default: fail(file_.path(), "has MRC mode {}, and only modes 0, 1, 2, 6 and 12 are read", header_.mode);
    }
  }

  Index stored_width() const { return header_.mode == kFloat16 ? 2 : size_of(pixel_type()); }

  bool is_volume_stack() const {
    const std::int32_t depth = header_.intervals[2];
    return header_.space_group >= 401 && header_.space_group <= 630 && depth > 0 &&
           header_.lengths[2] % depth == 0;
  }

  void check_header() const {
    const auto [columns, rows, sections] = header_.lengths;
    const Path& path = file_.path();
    if (std::ranges::min(header_.lengths) < 1)
      fail(path, "has a damaged MRC header: its size is {} x {} x {}", columns, rows, sections);
    if (!std::ranges::is_permutation(header_.axes, Header::Integers{1, 2, 3})) {
      fail(path, "has a damaged MRC header: its axes are {}, {}, {}", header_.axes[0], header_.axes[1],
           header_.axes[2]);
    }
    if (header_.extended_bytes < 0)
      fail(path, "has a damaged MRC header: its extended header has {} bytes", header_.extended_bytes);
    if (header_.imod_stamp == kImodStamp && (header_.imod_flags & kPackedNibbles) != 0)
      fail(path, "packs two pixels into a byte, which is not read");
    if (is_volume_stack() && !std::ranges::is_sorted(header_.axes))
      fail(path, "is a stack of volumes with permuted axes, which is not read");
  }

  void describe() {
    Shape shape(3);
    PerAxis size{};
    Placement placement;
    for (int k = 0; k < 3; ++k) {
      shape[3 - header_.axes[k]] = header_.lengths[k];
      placement.start[3 - header_.axes[k]] = header_.start[k];
      placement.origin[2 - k] = header_.origin[k];
      placement.intervals[2 - k] = header_.intervals[k];
      placement.angles[2 - k] = header_.angles[k];
      if (header_.intervals[k] > 0)
        size[2 - k] = static_cast<double>(header_.cell[k]) / header_.intervals[k] / kAngstromsPerMicrometre;
    }
    placement.is_image_stack = header_.space_group == 0;
    if (shape[0] == 1) placement.thickness = static_cast<float>(size[0] * kAngstromsPerMicrometre);
    if (header_.imod_stamp == kImodStamp)
      placement.imod = {(header_.imod_flags & kInvertedOrigin) != 0, header_.imod_tilt};
    const Index depth = is_volume_stack() ? header_.intervals[2] : shape[0];
    info_ = make_info({"TZYX", {shape[0] / depth, depth, shape[1], shape[2]}}, pixel_type(),
                      {size[0], size[1], size[2]}, "MRC");
    info_.placement = placement;
    if (file_.is_gzipped()) return;
    chunk_.assign(info_.shape.size(), 1);
    if (const Index axis = std::ssize(chunk_) - header_.axes[0]; axis >= 0) chunk_[axis] = header_.lengths[0];
  }

  // Turns stored values into pixels, in place.
  void decode(Index count, void* pixels) const {
    if (swapped_) reverse_bytes(pixels, count * stored_width(), stored_width());
    if (header_.mode != kFloat16) return;
    std::vector<std::uint16_t> halves(count);
    std::memcpy(halves.data(), pixels, 2 * count);
    std::ranges::transform(halves, static_cast<float*>(pixels), widen_half);
  }

  RawFile file_;
  Header header_{};
  bool swapped_ = false;
};

}  // namespace
}  // namespace mrc

bool is_mrc(const RawFile& file) { return mrc::has_tag(file.start()) || has_mrc_extension(file.path()); }

std::unique_ptr<Reader> open_mrc(RawFile file) { return std::make_unique<mrc::MrcReader>(std::move(file)); }

}  // namespace voxtide::io
