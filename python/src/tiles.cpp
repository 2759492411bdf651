#include <nanobind/stl/filesystem.h>

#include <map>
#include <mutex>

#include "bridge.hpp"
#include "voxtide/convert.hpp"
#include "voxtide/large_files.hpp"

// Sources and sinks over Python's arrays and over files.
namespace voxtide::python {
namespace {

using Path = std::filesystem::path;

// Copies of it may then come and go without the GIL.
std::shared_ptr<nb::callable> shared(nb::callable function) {
  return {new nb::callable(std::move(function)),
          [](nb::callable* held) { with_gil([held] { delete held; }); }};
}

std::shared_ptr<Source> source_from(Text type, const Shape& shape, const Shape& chunk, nb::callable read) {
  const auto reader = [function = shared(std::move(read))](const Shape& origin, const Shape& lengths) {
    return with_gil([&] {
      const auto pixels = nb::cast<Array>((*function)(origin, lengths));
      const ImageView box = view(pixels);
      const WithoutGil released;
      return copy(box, {.threads = 1});
    });
  };
  return std::make_shared<Source>(parse<PixelType>("dtype", type), shape, reader, chunk);
}

// Passes on whole blocks alone. A chunked array would decode and encode a chunk again for each part of it.
class WholeBlocks final : public Sink {
 public:
  WholeBlocks(Sink& target, Shape block, const Context& context)
      : target_(target), block_(std::move(block)), parts_(context) {}

  void start(PixelType type, const Shape& shape) override {
    target_.start(type, shape);
    parts_.start(type, shape);
    shape_ = shape;
  }

  void write(const Shape& origin, const ImageView& pixels) override {
    for (int axis = 0; axis < pixels.rank(); ++axis) {
      const Index length = pixels.shape()[axis];
      const Index step = block_[axis];
      if (origin[axis] % step + length <= step) continue;
      for (Index done = 0; done < length;) {
        Shape place = origin;
        Shape within(origin.size());
        Shape lengths = pixels.shape();
        place[axis] += done;
        within[axis] = done;
        lengths[axis] = std::min(length - done, step - place[axis] % step);
        write(place, pixels.crop(within, lengths));
        done += lengths[axis];
      }
      return;
    }
    write_within_block(origin, pixels);
  }

 private:
  void write_within_block(const Shape& origin, const ImageView& pixels) {
    Shape corner = origin;
    Shape lengths = block_;
    Index size = 1;
    for (std::size_t axis = 0; axis < origin.size(); ++axis) {
      corner[axis] -= origin[axis] % block_[axis];
      size *= lengths[axis] = std::min(block_[axis], shape_[axis] - corner[axis]);
    }
    if (pixels.size() == size) return target_.write(origin, pixels);
    parts_.write(origin, pixels);
    const std::lock_guard lock(mutex_);
    if ((arrived_[corner] += pixels.size()) < size) return;
    arrived_.erase(corner);
    target_.write(corner, parts_.source().read(corner, lengths));
    // Flat areas take no room.
    constexpr std::uint64_t kZero = 0;
    parts_.write(corner, {&kZero, pixels.type(), lengths, Shape(lengths.size())});
  }

  Sink& target_;
  Shape block_;
  Shape shape_;
  Store parts_;
  std::mutex mutex_;
  std::map<Shape, Index> arrived_;
};

struct ToFunctions final : Output {
  class Calls final : public Sink {
   public:
    explicit Calls(const ToFunctions& functions) : functions_(functions) {}
    void start(PixelType type, const Shape& shape) override {
      with_gil([&] { (*functions_.start)(name_of(type), shape); });
    }
    // The receiver may keep what it is given.
    void write(const Shape& origin, const ImageView& pixels) override {
      Image own = copy(pixels, {.threads = 1});
      with_gil([&] { (*functions_.write)(origin, to_python(std::move(own))); });
    }

   private:
    const ToFunctions& functions_;
  };

  void receive(const std::function<void(Sink&, const Context&)>& work,
               const Context& context) const override {
    Calls sink(*this);
    if (block.empty()) return work(sink, context);
    WholeBlocks gathered(sink, block, context);
    work(gathered, context);
  }

  Shape block;
  std::shared_ptr<nb::callable> start;
  std::shared_ptr<nb::callable> write;
};

struct ToFile final : Output {
  void receive(const std::function<void(Sink&, const Context&)>& work,
               const Context& context) const override {
    FileSink sink(path, options, context);
    work(sink, context.part(0, 0.85));
    sink.commit(context.part(0.85, 1));
  }

  Path path;
  WriteOptions options;
};

}  // namespace

void bind_tiles(nb::module_& module) {
  nb::class_<Source>(module, "Source")
      .def_prop_ro("shape", [](const Source& image) { return nb::tuple(nb::cast(image.shape())); })
      .def_prop_ro("ndim", &Source::rank);
  const nb::class_<Output> output(module, "Output");
  module.def("parse_bytes", parse_bytes);
  module.def("source_from", source_from);
  module.def("source_in", [](const Run& run, const Path& path) {
    return run.compute([&](const Context& context) {
      return std::make_shared<Source>(
          open_grey(path, {}, {.threads = context.threads, .memory = context.memory}).source);
    });
  });
  module.def("output_to",
             [](nb::callable start, nb::callable write, const Shape& block) -> std::shared_ptr<Output> {
               auto to = std::make_shared<ToFunctions>();
               to->block = block;
               to->start = shared(std::move(start));
               to->write = shared(std::move(write));
               return to;
             });
  module.def("output_in",
             [](const Path& path, const std::string& axes,
                const std::optional<Path>& like) -> std::shared_ptr<Output> {
               auto to = std::make_shared<ToFile>();
               const ImageInfo model = like ? info(*like) : ImageInfo();
               to->path = path;
               to->options = {
                   .spacing = model.spacing, .unit = model.unit, .axes = axes, .placement = model.placement};
               return to;
             });
}

}  // namespace voxtide::python
