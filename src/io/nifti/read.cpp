#include <nifti/nifti2.h>

#include <cmath>
#include <cstring>

#include "io/formats.hpp"
#include "io/nifti/header.hpp"
#include "io/raw_file.hpp"
#include "io/rescale.hpp"

namespace voxtide::io {
namespace nifti {
namespace {

using namespace std::string_view_literals;

// The fields of either version, in native byte order.
struct Header {
  bool swapped;
  bool is_pair;
  std::array<Index, 8> lengths;
  int type_code;
  double offset;
  Rescale rescale;
  Placement::Nifti place;
};

template <class Stored>
Header header_of(const RawFile& file) {
  Stored stored{};
  file.read_header(&stored, sizeof stored);
  Header header{.swapped = stored.sizeof_hdr != sizeof stored, .is_pair = stored.magic[1] == 'i'};
  const auto native = [&](auto value) {
    if (header.swapped) reverse_bytes(&value, sizeof value, sizeof value);
    return value;
  };
  for (int k = 0; k < 8; ++k) header.lengths[k] = native(stored.dim[k]);
  header.type_code = native(stored.datatype);
  // Some writers leave the offset at 0.
  header.offset = std::max<double>(native(stored.vox_offset), header.is_pair ? 0 : sizeof stored + 4);
  const double slope = native(stored.scl_slope);
  const double intercept = native(stored.scl_inter);
  if (slope != 0 && std::isfinite(slope)) header.rescale = {slope, std::isfinite(intercept) ? intercept : 0};
  Placement::Nifti& place = header.place;
  place.units = static_cast<std::uint8_t>(native(stored.xyzt_units));
  place.qform_code = native(stored.qform_code);
  place.sform_code = native(stored.sform_code);
  place.quaternion = {native(stored.quatern_b), native(stored.quatern_c), native(stored.quatern_d)};
  place.offset = {native(stored.qoffset_x), native(stored.qoffset_y), native(stored.qoffset_z)};
  place.is_mirrored = native(stored.pixdim[0]) < 0;
  for (int k = 0; k < 4; ++k) {
    place.steps[k] = std::abs(native(stored.pixdim[k + 1]));
    place.sform[0][k] = native(stored.srow_x[k]);
    place.sform[1][k] = native(stored.srow_y[k]);
    place.sform[2][k] = native(stored.srow_z[k]);
  }
  return header;
}

// 1 or 2, and 0 for any other file.
int version_of(std::string_view start) {
  const auto has = [&](std::size_t place, std::string_view magic) {
    return start.size() > place && start.substr(place).starts_with(magic);
  };
  constexpr std::size_t kFirstMagic = offsetof(nifti_1_header, magic);
  if (has(kFirstMagic, "n+1\0"sv) || has(kFirstMagic, "ni1\0"sv)) return 1;
  return has(4, "n+2\0"sv) || has(4, "ni2\0"sv) ? 2 : 0;
}

// The other file of a .hdr and an .img.
Path partner_of(const Path& path, const char* extension) {
  if (path.extension() == ".gz") return partner_of(path.parent_path() / path.stem(), extension) += ".gz";
  return Path(path).replace_extension(extension);
}

class NiftiReader : public Reader {
 public:
  explicit NiftiReader(RawFile file)
      : header_(version_of(file.start()) == 1 ? header_of<nifti_1_header>(file)
                                              : header_of<nifti_2_header>(file)),
        path_(file.path()),
        file_(header_.is_pair ? RawFile(InputFile(partner_of(path_, ".img"))) : std::move(file)) {
    if (!(header_.offset < 1e18))
      fail(path_, "has a damaged NIfTI header: its pixels start at {}", header_.offset);
    const Index samples = header_.type_code == DT_RGB24 ? 3 : header_.type_code == DT_RGBA32 ? 4 : 1;
    if (samples == 1) stored_ = stored_type();
    if (samples > 1) header_.rescale = {};
    const PixelType type = rescaled_type(stored_, 8 * size_of(stored_), {&header_.rescale, 1});
    Axes axes = axes_of_header();
    file_.expect({static_cast<Index>(header_.offset), axes.count(), samples * size_of(stored_),
                  samples * size_of(type), [this](Index count, void* pixels) { decode(count, pixels); }});
    axes.add('S', samples);
    info_ = make_info(axes, type, pixel_size(), "NIfTI");
    info_.placement = {.is_image_stack = axes.length('Z') == 1, .nifti = header_.place};
    if (header_.is_pair) info_.files = {path_, file_.path()};
    if (file_.is_gzipped()) return;
    chunk_ = info_.shape;
    std::fill_n(chunk_.begin(), info_.axes.find('X'), 1);
  }

  void read(void* out, const Context& context) override {
    if (file_.is_gzipped()) return file_.inflate_all(out, context);
    read_box(Shape(info_.shape.size()), info_.shape, out, context);
  }

  void read_box(const Shape& origin, const Shape& shape, void* out, const Context& context) const override {
    const Axes axes{info_.axes, info_.shape};
    file_.read_window(window_of(axes, origin, shape), axes.length('Y'), axes.length('X'), out, context);
  }

  RowStream stream_rows() override {
    if (!file_.is_gzipped()) return {};
    return [this](Index rows, void* out) { file_.inflate(rows * header_.lengths[1], out); };
  }

 private:
  PixelType stored_type() const {
    const auto* code = std::find(kTypeCodes.begin() + 1, kTypeCodes.end(), header_.type_code);
    if (code == kTypeCodes.end()) {
      fail(path_, "has NIfTI datatype {}, and only integers, float32, float64, RGB and RGBA are read",
           header_.type_code);
    }
    return static_cast<PixelType>(code - kTypeCodes.begin());
  }

  Axes axes_of_header() const {
    const Index rank = header_.lengths[0];
    if (rank < 1 || rank > 7) fail(path_, "has a damaged NIfTI header: it has {} axes", rank);
    Axes axes;
    for (Index k = 7; k >= 1; --k) {
      const Index length = k <= rank ? header_.lengths[k] : 1;
      if (length < 1) fail(path_, "has a damaged NIfTI header: axis {} is {} long", k, length);
      if (k <= std::ssize(kAxes)) axes.add(kAxes[k - 1], length);
      if (k > std::ssize(kAxes) && length > 1) fail(path_, "has more axes than space, time and channel");
    }
    // Spectra have hertz, ppm or radians in the place of time.
    if (XYZT_TO_TIME(header_.place.units) >= NIFTI_UNITS_HZ && axes.length('C') == 1)
      std::swap(axes.lengths[0], axes.lengths[1]);
    return axes;
  }

  PixelSize pixel_size() const {
    const auto [x, y, z, time] = header_.place.steps;
    const std::string unit(length_unit(header_.place.units));
    if (unit.empty() && x == 1 && y == 1 && (z == 1 || z == 0)) return {};
    return in_micrometres({z, y, x, unit});
  }

  void decode(Index count, void* pixels) const {
    if (header_.swapped) reverse_bytes(pixels, count * size_of(stored_), size_of(stored_));
    if (!header_.rescale.changes_values()) return;
    Image stored(stored_, {count});
    std::memcpy(stored.data(), pixels, count * size_of(stored_));
    apply(header_.rescale, stored, info_.type, pixels);
  }

  Header header_;
  Path path_;
  RawFile file_;
  PixelType stored_ = PixelType::uint8;
};

}  // namespace
}  // namespace nifti

bool is_nifti(const RawFile& file) { return nifti::version_of(file.start()) != 0; }

std::optional<Path> nifti_header_of(const Path& path) {
  Path header = nifti::partner_of(path, ".hdr");
  std::error_code absent;
  if (nifti::partner_of(path, ".img") != path || !exists(header, absent)) return std::nullopt;
  return header;
}

std::unique_ptr<Reader> open_nifti(RawFile file) {
  return std::make_unique<nifti::NiftiReader>(std::move(file));
}

}  // namespace voxtide::io
