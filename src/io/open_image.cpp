#include <algorithm>
#include <cstring>
#include <thread>

#include "core/checks.hpp"
#include "core/shape.hpp"
#include "io/channels.hpp"
#include "io/formats.hpp"
#include "tiles/pixels.hpp"
#include "tiles/scratch.hpp"
#include "voxtide/large_files.hpp"

namespace voxtide {
namespace io {
namespace {

// Pixels that are decoded at once only to be moved on.
constexpr Index kBandBytes = Index{1} << 21;

// Serves any box of a file: by its own pieces, from rows that were decoded in order, or from the whole.
class OpenImage {
 public:
  OpenImage(const Path& path, const Context& context)
      : path_(path),
        context_(context),
        reader_(open_reader(path)),
        axes_{info().axes, info().shape},
        chunk_(reader_->chunk().empty() ? info().shape : reader_->chunk()) {
    require_limits(context);
    if (is_large(pixel_count(chunk_))) stream_ = reader_->stream_rows();
    if (stream_) chunk_.clear();
    // No way of reading would fit, and an operation might first name its own, smaller need.
    const Index bytes = pixel_count(chunk_) * size_of(info().type);
    if (context.memory && bytes > *context.memory) tiles::require_room_for_chunk(bytes, chunk_, context);
  }

  const ImageInfo& info() const { return reader_->info(); }
  const Shape& chunk() const { return chunk_; }

  bool is_large(Index samples) const {
    const Index bytes = samples * size_of(info().type);
    return bytes > tiles::kSmallBox && bytes > tiles::usable_memory(context_) / 8;
  }

  // `is_all` says that nothing else is read meanwhile, so that all threads can help.
  void read(const Shape& origin, const Shape& shape, void* out, bool is_all) {
    if (pixel_count(shape) == 0) return;
    const Context context = is_all ? here() : Context{.threads = 1};
    const bool has_boxes = !reader_->chunk().empty();
    if (shape == info().shape && !has_boxes) return open_again()->read(out, context);
    if (shape == info().shape) return reader_->read_box(origin, shape, out, context);
    if (!has_boxes && !stream_) return tiles::flatten(whole().view().crop(origin, shape), out);
    const auto samples = static_cast<Index>(axes_.letters.find('X') + 1);
    if (std::equal(shape.begin() + samples, shape.end(), axes_.lengths.begin() + samples))
      return read_pixels(origin, shape, out, context);
    read_samples(origin, shape, out, context);
  }

 private:
  // Progress is for the thread that opened the file.
  Context here() const {
    return {.threads = context_.threads,
            .progress = std::this_thread::get_id() == opener_ ? context_.progress : nullptr};
  }

  std::unique_ptr<Reader> open_again() const {
    std::unique_ptr<Reader> reader = open_reader(path_);
    if (reader->info().shape != info().shape || reader->info().type != info().type)
      fail(path_, "has changed since it was opened");
    return reader;
  }

  const Image& whole() {
    const std::lock_guard lock(mutex_);
    if (whole_.size() > 0) return whole_;
    tiles::require_room_for_chunk(pixel_count(chunk_) * size_of(info().type), chunk_, context_);
    Image pixels(info().type, info().shape);
    open_again()->read(pixels.data(), {.threads = 1, .progress = here().progress});
    return whole_ = std::move(pixels);
  }

  // The rows up to `last` are then in the store.
  Source decode_up_to(Index last) {
    const std::lock_guard lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    const Shape all = rows_shape(axes_);
    if (!rows_) rows_ = std::make_unique<Store>(info().type, all, context_);
    const Index band = std::max<Index>(1, kBandBytes / all[1] / size_of(info().type));
    while (decoded_ < last) {
      if (const Context caller = here(); caller.progress)
        caller.progress(static_cast<double>(decoded_) / static_cast<double>(all[0]));
      Image rows(info().type, {std::min(band, all[0] - decoded_), all[1]});
      try {
        stream_(rows.shape()[0], rows.data());
        rows_->write({decoded_, 0}, rows);
      } catch (...) {
        failure_ = std::current_exception();
        throw;
      }
      decoded_ += rows.shape()[0];
    }
    return rows_->source();
  }

  // With all their samples.
  void read_pixels(const Shape& origin, const Shape& shape, void* out, const Context& context) {
    if (!stream_) return reader_->read_box(origin, shape, out, context);
    const Window window = window_of(axes_, origin, shape);
    char* target = static_cast<char*>(out);
    for (const Index plane : window.planes) {
      const Index top = plane * axes_.length('Y') + window.top;
      const Image rows =
          decode_up_to(top + window.height)
              .read({top, window.left * axes_.samples()}, {window.height, window.width * axes_.samples()});
      std::memcpy(target, rows.data(), rows.size() * size_of(rows.type()));
      target += rows.size() * size_of(rows.type());
    }
  }

  // Goes by bands of each plane, so that the other samples take little room.
  void read_samples(const Shape& origin, const Shape& shape, void* out, const Context& context) {
    const auto y = static_cast<Index>(axes_.letters.find('Y'));
    const Index bytes = size_of(info().type);
    const Index step = chunk_.empty() ? 1 : chunk_[y];
    const Index band =
        std::max<Index>(1, kBandBytes / (step * shape[y + 1] * axes_.samples() * bytes)) * step;
    const Index first_band = origin[y] / band;
    const Index bands = divide_up(origin[y] + shape[y], band) - first_band;
    const Index row_size = pixel_count({shape.begin() + y + 1, shape.end()});
    parallel_for(context, pixel_count(shape) / row_size / shape[y] * bands, 1, [&](Index item, Index) {
      Shape corner = origin;
      Shape lengths = shape;
      for (Index axis = y - 1, rest = item / bands; axis >= 0; rest /= shape[axis--]) {
        corner[axis] += rest % shape[axis];
        lengths[axis] = 1;
      }
      const Index top = (first_band + item % bands) * band;
      corner[y] = std::max(top, origin[y]);
      lengths[y] = std::min(top + band, origin[y] + shape[y]) - corner[y];
      Shape wanted(shape.size());
      Shape full = lengths;
      for (Index axis = y + 2; axis < std::ssize(shape); ++axis) {
        wanted[axis] = std::exchange(corner[axis], 0);
        full[axis] = axes_.lengths[axis];
      }
      Image pixels(info().type, full);
      read_pixels(corner, full, pixels.data(), {.threads = 1});
      ImageView kept = pixels.view().crop(wanted, lengths);
      if (lengths.back() == 1) kept = kept.slice(kept.rank() - 1, 0);
      const Index row = item / bands * shape[y] + corner[y] - origin[y];
      tiles::flatten(kept, static_cast<char*>(out) + row * row_size * bytes);
    });
  }

  Path path_;
  Context context_;
  std::thread::id opener_ = std::this_thread::get_id();
  std::unique_ptr<Reader> reader_;
  Axes axes_;
  Shape chunk_;
  Reader::RowStream stream_;

  std::mutex mutex_;
  Image whole_;
  std::unique_ptr<Store> rows_;
  Index decoded_ = 0;
  std::exception_ptr failure_;
};

// The image at one index along each of some axes, which it then lacks.
SourceFile slice_of(const std::shared_ptr<OpenImage>& file, ImageInfo info,
                    const std::vector<std::pair<char, Index>>& choices) {
  Shape chunk = file->chunk();
  std::vector<std::pair<Index, Index>> removed;
  for (const auto& [letter, index] : choices) {
    const auto axis = static_cast<Index>(info.axes.find(letter));
    if (axis < 0) continue;
    removed.emplace(removed.begin(), axis, index);
    info.axes.erase(axis, 1);
    info.shape.erase(info.shape.begin() + axis);
    if (!chunk.empty()) chunk.erase(chunk.begin() + axis);
  }
  const auto read = [file, removed, all = info.shape](Shape origin, Shape shape) {
    Image pixels(file->info().type, shape);
    for (const auto& [axis, index] : removed) {
      origin.insert(origin.begin() + axis, index);
      shape.insert(shape.begin() + axis, 1);
    }
    file->read(origin, shape, pixels.data(), pixels.shape() == all);
    return pixels;
  };
  return {Source(info.type, info.shape, read, chunk), info};
}

class SurveySink final : public Sink {
 public:
  struct Settled {};
  explicit SurveySink(Index samples) : survey(samples) {}
  void start(PixelType, const Shape&) override {}
  void write(const Shape&, const ImageView& pixels) override {
    survey.add(pixels);
    if (survey.is_settled()) throw Settled();
  }

  ColourSurvey survey;
};

Colours colours_of(const Source& source, Index samples, const Context& context) {
  SurveySink sink(samples);
  try {
    if (!sink.survey.is_settled()) copy(source, sink, context);
  } catch (const SurveySink::Settled&) {  // NOLINT(bugprone-empty-catch): the rest need not be read.
  }
  return sink.survey.colours();
}

SourceFile channel_of(const std::shared_ptr<OpenImage>& file, std::optional<Index> channel,
                      const Context& context) {
  auto [source, info] = slice_of(file, file->info(), {});
  const Axes axes{info.axes, info.shape};
  const Index samples = axes.length('S');
  // Whether alpha is a channel depends on the pixels.
  const Index sure_channels = samples == 3 ? 3 : samples - 1;
  const bool is_decided =
      samples == 1 || (channel && !axes.has('C') && *channel >= 0 && *channel < sure_channels);
  if (!is_decided && !file->is_large(source.size())) {
    // That spares decoding it twice.
    ImageFile grey = select_channel({source.read(Shape(info.shape.size()), info.shape), info}, channel);
    const auto pixels = std::make_shared<Image>(std::move(grey.image));
    return {Source(*pixels, pixels), grey.info};
  }
  const Colours colours = is_decided ? Colours{.channels = samples} : colours_of(source, samples, context);
  const ChannelChoice chosen = choose_channel(info, colours, channel);
  return slice_of(file, info, {{'C', chosen.channel}, {'S', chosen.sample}});
}

}  // namespace
}  // namespace io

SourceFile open_image(const io::Path& path, const Context& context) {
  const auto file = std::make_shared<io::OpenImage>(path, context);
  return slice_of(file, file->info(), {});
}

SourceFile open_channel(const io::Path& path, std::optional<Index> channel, const Context& context) {
  return channel_of(std::make_shared<io::OpenImage>(path, context), channel, context);
}

SourceFile open_grey(const io::Path& path, std::optional<Index> channel, const Context& context) {
  const auto file = std::make_shared<io::OpenImage>(path, context);
  require_one_frame(path, file->info());
  try {
    return channel_of(file, channel, context);
  } catch (const InvalidArgument& error) {
    throw FileError(path, error.what());
  }
}

}  // namespace voxtide
