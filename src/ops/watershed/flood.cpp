#include "ops/watershed/flood.hpp"

#include <cstring>

namespace voxtide {
namespace {

using wavefront::Rule;
using Label = std::uint32_t;

Shape padded_shape(const wavefront::Box& box) {
  const auto padded = [&](int axis) { return box.length(axis) == 1 ? 1 : box.length(axis) + 2; };
  return {padded(0), padded(1), box.length(2) + 2};
}

// Three waves, each with one fixed point in any order: the levels, the steps across plateaus, and the labels.
class Flood {
 public:
  Flood(const Dense& image, const Markers& markers, const Basin& basin, int connectivity,
        const Context& context)
      : image_(image),
        markers_(markers),
        basin_(basin),
        context_(context),
        shape_(padded_shape(basin.box)),
        extent_(Extent::of(shape_)),
        neighbourhood_(extent_, connectivity) {
    neighbourhood_.for_each(
        [&](int dz, int dy, int dx) { offsets_[neighbours_++] = (dz * extent_.ny + dy) * extent_.nx + dx; });
  }

  void settle_levels() {
    const PixelType key_type = visit_bits(image_.type(), []<class Key>(Key) { return pixel_type_of<Key>(); });
    Image keys = Image::zeros(key_type, shape_);
    levels_ = Image::zeros(key_type, shape_);
    for_each_run([&](Index source, Index target, Index count) {
      flood_kernels().read_run(image_.type(), image_.at(source), markers_at(source), count,
                               pixel_at(keys, target), pixel_at(levels_, target));
    });
    spread(Rule::under_mask, levels_, keys, context_.part(0, 0.4));
  }

  void settle_steps() {
    values_ = Image::zeros(PixelType::uint32, shape_);
    links_ = Image::zeros(wavefront::link_type(neighbourhood_), shape_);
    for_each_pixel([](Label marker, Label& steps, auto& links) {
      steps = marker != 0 ? kNoSteps : 0;
      links = marker == 0 ? 1 : 0;
    });
    link(flood_kernels().link_plateaus);
    spread(Rule::down_along_links, values_, links_, context_.part(0.4, 0.6));
  }

  // Negation makes the smallest label the greatest key, and leaves 0 as it is.
  void settle_labels(Label* labels) {
    link(flood_kernels().link_parents);
    levels_ = Image();
    for_each_pixel([](Label marker, Label& key, auto& links) {
      key = -marker;
      links = marker == 0 ? links : 0;
    });
    spread(Rule::along_links, values_, links_, context_.part(0.6, 1));
    links_ = Image();
    const Label* keys = values_.pixels<Label>().data();
    for_each_run([&](Index source, Index target, Index count) {
      std::transform(keys + target, keys + target + count, labels + source, std::negate<>());
    });
  }

 private:
  // Valid until this thread's next call. Regions go only with basins of whole rows.
  const Label* markers_at(Index pixel) const {
    if (markers_.array != nullptr) return markers_.array + pixel;
    thread_local std::vector<Label> row;
    row.resize(image_.extent().nx);
    markers_.regions->paint_row(pixel / image_.extent().nx, row.data());
    return row.data();
  }

  // Calls `body(index in the image, index in the patch, length)`.
  template <class Body>
  void for_each_run(const Body& body) const {
    const Extent& whole = image_.extent();
    const wavefront::Box& box = basin_.box;
    const Index count = std::ssize(basin_.runs);
    parallel_for(silent_, count, std::max<Index>(1, count * kTaskPixels / box.size()),
                 [&](Index first, Index last) {
                   for (const Run& run : basin_.runs.subspan(first, last - first)) {
                     const Index z = extent_.nz == 1 ? 0 : run.row / whole.ny - box.begin[0] + 1;
                     const Index y = extent_.ny == 1 ? 0 : run.row % whole.ny - box.begin[1] + 1;
                     body(run.row * whole.nx + run.begin,
                          (z * extent_.ny + y) * extent_.nx + run.begin - box.begin[2] + 1,
                          Index{run.end - run.begin});
                   }
                 });
  }

  template <class Body>
  void for_each_pixel(const Body& body) {
    const auto visit = [&]<class Link>(Link* all_links) {
      Label* all_values = values_.pixels<Label>().data();
      for_each_run([&](Index source, Index target, Index count) {
        const Label* __restrict markers = markers_at(source);
        Label* __restrict values = all_values + target;
        Link* __restrict links = all_links + target;
        for (Index i = 0; i < count; ++i) body(markers[i], values[i], links[i]);
      });
    };
    if (links_.type() == PixelType::uint8) return visit(links_.pixels<std::uint8_t>().data());
    visit(links_.pixels<std::uint32_t>().data());
  }

  void link(void (*kernel)(const Patch&, Index, Index)) {
    const Patch patch{levels_.type(), links_.type(), {offsets_.data(), neighbours_},
                      levels_.data(), links_.data(), values_.pixels<Label>().data()};
    const Index margin = *std::max_element(offsets_.begin(), offsets_.end());
    parallel_for(silent_, extent_.size() - 2 * margin, kTaskPixels,
                 [&](Index first, Index last) { kernel(patch, first + margin, last + margin); });
  }

  void spread(Rule rule, Image& values, const Image& guide, const Context& context) const {
    wavefront::spread(
        {rule, values.type(), {}, extent_, neighbourhood_, values.data(), guide.data()}, [](Index, Index) {},
        context);
  }

  const Dense& image_;
  Markers markers_;
  const Basin& basin_;
  const Context& context_;
  const Context silent_ = context_.part(0, 0);
  Shape shape_;
  Extent extent_;
  Neighbourhood neighbourhood_;
  std::array<Index, 26> offsets_{};
  std::size_t neighbours_ = 0;
  Image levels_;
  Image links_;
  Image values_;  // the steps, and later the labels
};

}  // namespace

void flood(const Dense& image, const Markers& markers, const Basin& basin, int connectivity,
           std::uint32_t* labels, const Context& context) {
  Flood state(image, markers, basin, connectivity, context);
  state.settle_levels();
  state.settle_steps();
  state.settle_labels(labels);
}

}  // namespace voxtide
