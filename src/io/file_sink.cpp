#include "core/checks.hpp"
#include "core/shape.hpp"
#include "cpu/dense.hpp"
#include "io/formats.hpp"
#include "tiles/pixels.hpp"
#include "voxtide/device.hpp"
#include "voxtide/large_files.hpp"

namespace voxtide {
namespace {

// ImageJ opens no tiles, and no larger plane in any case.
constexpr Index kLargestPlaneOfStrips = INT32_MAX;

}  // namespace

FileSink::FileSink(std::filesystem::path path, WriteOptions options, const Context& context)
    : path_(std::move(path)),
      options_(std::move(options)),
      limits_{.threads = context.threads, .memory = context.memory} {
  require_limits(context);
}

FileSink::~FileSink() = default;

void FileSink::start(PixelType type, const Shape& shape) {
  whole_.reset();
  type_ = type;
  WriteOptions options = options_;
  const io::Axes axes = io::checked_axes(type, shape, options.axes);
  if (!options.tile && axes.length('Y') * axes.length('X') > kLargestPlaneOfStrips)
    options.tile = io::kUsualTile;
  writer_ = io::start_writer(path_, type, shape, options);
  if (writer_) return writer_->expect_pieces(limits_);
  tiles::require_memory(4 * pixel_count(shape) * size_of(type), limits_,
                        fmt::format("write {} whole; TIFF and MRC are written in pieces", path_.string()));
  whole_ = Image::zeros(type, shape);
}

void FileSink::write(const Shape& origin, const ImageView& pixels) {
  try {
    if (whole_) return tiles::paste(pixels, origin, *whole_);
    if (!writer_) reject("a sink must be started before it is written");
    put(origin, pixels);
  } catch (...) {
    has_failed_ = true;
    throw;
  }
}

void FileSink::put(const Shape& origin, const ImageView& pixels) {
  const io::Axes& axes = writer_->axes();
  tiles::require_fit(pixels, origin, type_, axes.lengths);
  if (pixels.size() == 0) return;
  const Index samples = axes.samples();
  if (samples > 1 && pixels.shape().back() != samples)
    reject("a box must hold all {} samples of its pixels, not {}", samples, pixels.shape().back());
  const io::Window window = io::window_of(axes, origin, pixels.shape());
  const auto y = static_cast<int>(axes.letters.find('Y'));
  for (Index slot = 0; slot < std::ssize(window.planes); ++slot) {
    ImageView plane = pixels;
    for (Index axis = y - 1, rest = slot; axis >= 0; rest /= pixels.shape()[axis--])
      plane = plane.slice(static_cast<int>(axis), rest % pixels.shape()[axis]);
    Image gathered;
    if (samples > 1 && plane.strides()[1] != samples * plane.strides()[2])
      plane = gathered = dense_copy(plane, {.threads = 1});
    const Shape strides{plane.strides()[0], plane.strides()[samples > 1 ? 2 : 1]};
    writer_->put(window.planes[slot], window.top, window.left,
                 plane.reshaped({window.height, window.width * samples}, strides));
  }
}

void FileSink::take(Image whole, const Context& context) {
  writer_.reset();
  whole_ = whole.device() == nullptr ? std::move(whole) : to_device(whole, {.threads = context.threads});
}

void FileSink::commit(const Context& context) {
  const std::unique_ptr<io::Writer> writer = std::move(writer_);
  const std::optional<Image> whole = std::exchange(whole_, std::nullopt);
  if (has_failed_) io::fail(path_, "cannot be written: an earlier part of it has failed");
  if (whole) return imwrite(path_, *whole, options_, context);
  if (!writer) reject("a sink must be started before it is committed");
  writer->commit_pieces(context);
}

}  // namespace voxtide
