#include "voxtide/source.hpp"

#include "core/checks.hpp"
#include "cpu/dense.hpp"
#include "cpu/parallel.hpp"
#include "gpu/call.hpp"
#include "tiles/grid.hpp"
#include "tiles/pixels.hpp"
#include "tiles/scratch.hpp"

namespace voxtide {

using namespace tiles;

namespace {

Image downloaded(const Image& image) {
  gpu::Call call(*image.device());
  Image result = gpu::download(image);
  call.finish();
  return result;
}

}  // namespace

Source::Source(const ImageView& pixels, std::shared_ptr<const void> owner)
    : type_(pixels.type()),
      shape_(pixels.shape()),
      reader_([pixels, kept = std::move(owner)](const Shape& origin, const Shape& shape) {
        return dense_copy(pixels.crop(origin, shape), {.threads = 1});
      }),
      view_(pixels) {}

Source::Source(PixelType type, Shape shape, Reader reader, Shape chunk)
    : type_(type), shape_(std::move(shape)), reader_(std::move(reader)), chunk_(std::move(chunk)) {
  if (!chunk_.empty() && (chunk_.size() != shape_.size() || *std::ranges::min_element(chunk_) < 1))
    reject("chunk {} does not fit shape {}", to_string(chunk_), to_string(shape_));
}

Index Source::size() const { return pixel_count(shape_); }

Image Source::read(const Shape& origin, const Shape& shape) const {
  require_inside(origin, shape, shape_);
  Image pixels = reader_(origin, shape);
  if (pixels.type() != type_ || pixels.shape() != shape) {
    reject_image("a source gave {} of shape {}, when {} of shape {} was asked for", name_of(pixels.type()),
                 to_string(pixels.shape()), name_of(type_), to_string(shape));
  }
  return pixels;
}

void Sink::take(Image whole, const Context& context) {
  const Context host{.threads = context.threads, .progress = context.progress, .memory = context.memory};
  if (whole.device() != nullptr) whole = downloaded(whole);
  copy(Source(whole), *this, host);
}

void ImageSink::write(const Shape& origin, const ImageView& pixels) { paste(pixels, origin, image); }

void copy(const Source& source, Sink& sink, const Context& context) {
  require_limits(context);
  // A box may be held twice over while it is decoded or encoded.
  constexpr Index kLargestBox = Index{32} << 20;
  const Index room = usable_memory(context) / 4;
  const Index bytes = size_of(source.type());
  const Index threads = thread_count(context);
  const Index shared_out = std::max(kSmallBox, source.size() * bytes / (4 * threads));
  const Index wanted = std::clamp(std::min(shared_out, room / threads), kSmallBox / 4, kLargestBox);
  // Axes before the last three go one index at a time.
  const Index outer = std::max(source.rank() - 3, 0);
  const auto inner = [&](const Shape& all) {
    return Shape(all.begin() + (all.empty() ? 0 : outer), all.end());
  };
  const Shape shape = inner(source.shape());
  const Grid grid(shape,
                  compact_shape(triple_of(shape, 1), wanted / bytes, triple_of(inner(source.chunk()), 1)));
  if (source.size() == 0) return sink.start(source.type(), source.shape());
  const Index box_bytes = grid.box(0).size() * bytes;
  require_room_for_chunk(box_bytes, source.chunk(), context);
  sink.start(source.type(), source.shape());
  Context few = context;
  few.threads = static_cast<int>(std::clamp<Index>(room / box_bytes, 1, threads));
  parallel_for_long_tasks(
      few, source.size() / grid.whole().size() * grid.size(), [&](Index item, Callback<>) {
        Shape origin = origin_of(grid.box(item % grid.size()), grid.rank());
        Shape lengths = shape_of(grid.box(item % grid.size()), grid.rank());
        for (Index axis = outer - 1, rest = item / grid.size(); axis >= 0; rest /= source.shape()[axis--]) {
          origin.insert(origin.begin(), rest % source.shape()[axis]);
          lengths.insert(lengths.begin(), 1);
        }
        if (source.view()) return sink.write(origin, source.view()->crop(origin, lengths));
        sink.write(origin, source.read(origin, lengths));
      });
}

Source staged(const Source& source, const Context& context) {
  if (source.chunk().empty()) return source;
  constexpr Index kLargestAtOnce = Index{1} << 30;
  const Index bytes = source.size() * size_of(source.type());
  Store store(context);
  if (bytes <= kLargestAtOnce && Share().claim(bytes, usable_memory(context) / 4)) {
    store.take(source.read(Shape(source.rank()), source.shape()), context);
    return store.source();
  }
  copy(source, store, context);
  return store.source();
}

}  // namespace voxtide
