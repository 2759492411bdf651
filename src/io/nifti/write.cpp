#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/checks.hpp"
#include "cpu/dense.hpp"
#include "io/formats.hpp"
#include "io/gzip.hpp"
#include "io/nifti/header.hpp"

namespace voxtide::io {
namespace nifti {
namespace {

// The four zeros after the header say that it has no extensions.
struct Lead {
  nifti_1_header header;
  std::array<char, 4> extension;
};
static_assert(sizeof(Lead) == 352);

constexpr std::string_view kStoredOrder = "CTZYXS";

Axes axes_of(const Path& path, const ImageView& image, const WriteOptions& options) {
  const bool in_stored_order = options.axes.empty() && image.rank() <= std::ssize(kAxes);
  Axes axes = checked_axes(
      image, in_stored_order ? std::string(kStoredOrder.substr(kAxes.size() - image.rank(), image.rank()))
                             : options.axes);
  if (std::ranges::max(image.shape()) > INT16_MAX)
    fail(path, "NIfTI holds axes of 1 to {} pixels, not {}; use .tif", INT16_MAX, to_string(image.shape()));
  const Index samples = axes.length('S');
  if (samples > 1 && (image.type() != PixelType::uint8 || (samples != 3 && samples != 4)))
    fail(path, "NIfTI holds colours as 3 or 4 samples of uint8, not {} of {}; use .tif", samples,
         name_of(image.type()));
  return axes;
}

ImageView in_stored_order(const ImageView& image, const Axes& axes) {
  Shape shape;
  Shape strides;
  for (const char letter : kStoredOrder) {
    if (!axes.has(letter)) continue;
    shape.push_back(axes.length(letter));
    strides.push_back(image.strides()[axes.letters.find(letter)]);
  }
  return image.reshaped(shape, strides);
}

// Lengths keep the unit of the input, so that its affine keeps its numbers. They are in mm otherwise.
void set_place(nifti_1_header& header, const PixelSize& size, Placement::Nifti place) {
  const std::optional<double> given = size.x > 0 ? micrometres_in(size.unit) : std::nullopt;
  if (given && length_unit(place.units).empty()) place.units = XYZT_TO_TIME(place.units) | NIFTI_UNITS_MM;
  if (!given && size.x > 0) place.units = XYZT_TO_TIME(place.units);
  const double own = micrometres_in(length_unit(place.units)).value_or(1);
  const std::array sizes{size.x, size.y, size.z, 0.0};
  header.pixdim[0] = place.is_mirrored ? -1 : 1;
  for (int k = 0; k < 4; ++k) {
    const double old = std::isnormal(place.steps[k]) ? place.steps[k] : 1;
    header.pixdim[k + 1] = static_cast<float>(sizes[k] > 0 ? sizes[k] * given.value_or(1) / own : old);
    const double stretch = k < 3 ? header.pixdim[k + 1] / static_cast<float>(old) : 1;
    header.srow_x[k] = static_cast<float>(place.sform[0][k] * stretch);
    header.srow_y[k] = static_cast<float>(place.sform[1][k] * stretch);
    header.srow_z[k] = static_cast<float>(place.sform[2][k] * stretch);
  }
  header.xyzt_units = static_cast<char>(place.units);
  header.qform_code = static_cast<short>(place.qform_code);
  header.sform_code = static_cast<short>(place.sform_code);
  std::tie(header.quatern_b, header.quatern_c, header.quatern_d) = std::tuple_cat(place.quaternion);
  std::tie(header.qoffset_x, header.qoffset_y, header.qoffset_z) = std::tuple_cat(place.offset);
}

Lead lead_of(const Axes& axes, PixelType type, const WriteOptions& options) {
  Lead lead{};
  nifti_1_header& header = lead.header;
  header.sizeof_hdr = sizeof header;
  std::ranges::fill(header.dim, 1);
  std::ranges::fill(header.pixdim, 1);
  for (std::size_t k = 0; k < kAxes.size(); ++k) {
    header.dim[k + 1] = static_cast<short>(axes.length(kAxes[k]));
    if (axes.has(kAxes[k])) header.dim[0] = static_cast<short>(k + 1);
  }
  const Index samples = axes.length('S');
  header.datatype = samples == 1   ? kTypeCodes[static_cast<std::size_t>(type)]
                    : samples == 3 ? DT_RGB24
                                   : DT_RGBA32;
  header.bitpix = static_cast<short>(8 * samples * size_of(type));
  if (axes.has('C')) header.intent_code = NIFTI_INTENT_VECTOR;
  header.vox_offset = sizeof lead;
  set_place(header, checked_size(axes, options),
            options.placement.value_or(Placement()).nifti.value_or(Placement::Nifti()));
  std::memcpy(header.magic, "n+1", sizeof header.magic);
  return lead;
}

}  // namespace
}  // namespace nifti

void write_nifti(const Path& path, const ImageView& image, const WriteOptions& options, bool gzip,
                 const Context& context) {
  const Axes axes = nifti::axes_of(path, image, options);
  const nifti::Lead lead = nifti::lead_of(axes, image.type(), options);
  const Dense pixels(nifti::in_stored_order(image, axes), context.part(0, 0));
  OutputFile file(path);
  GzipWriter stream(path, file, gzip);
  stream.append(&lead, sizeof lead);
  constexpr Index kPiece = Index{1} << 20;
  for (Index done = 0; done < image.size(); done += kPiece) {
    if (context.progress) context.progress(static_cast<double>(done) / static_cast<double>(image.size()));
    const Index bytes = std::min(kPiece, image.size() - done) * size_of(image.type());
    stream.append(pixels.at(done), bytes);
  }
  stream.commit();
}

}  // namespace voxtide::io
