#include <numeric>

#include "core/memory.hpp"
#include "cpu/pace.hpp"
#include "cpu/values.hpp"
#include "ops/gaussian/kernels.hpp"
#include "ops/gaussian/weights.hpp"
#include "voxtide/tiling.hpp"

namespace voxtide {
namespace {

using wavefront::Box;

// The last 2 radius + 1 lines of one axis, and their weighted sum.
template <class Real>
class Ring {
 public:
  Ring(const std::vector<Real>& weights, Index axis_length, Index line_size, Index first)
      : weights_(weights),
        radius_(std::ssize(weights) - 1),
        length_(axis_length),
        slots_(std::min(2 * radius_ + 1, axis_length)),
        size_(line_size),
        lines_(slots_ * (line_size + kSkew)),
        taps_(2 * radius_ + 1),
        next_(std::max<Index>(first - radius_, 0)) {}

  // `make(index, line)` is called once for each line that is needed, in order.
  template <class Make>
  void sum_at(Index index, SymmetricSum<Real> sum, const Make& make, Real* out) {
    if (radius_ == 0) return make(index, out);
    for (; next_ <= std::min(index + radius_, length_ - 1); ++next_) make(next_, line(next_ % slots_));
    Index slot = std::max<Index>(index - radius_, 0) % slots_;
    for (Index k = -radius_; k <= radius_; ++k) {
      taps_[k + radius_] = line(slot);
      if (index + k >= 0 && index + k < length_ - 1 && ++slot == slots_) slot = 0;
    }
    sum(taps_.data() + radius_, weights_.data(), radius_, size_, out);
  }

 private:
  static constexpr Index kSkew = 16;  // Keeps the lines out of each other's cache sets.
  Real* line(Index slot) { return lines_.data() + slot * (size_ + kSkew); }

  const std::vector<Real>& weights_;
  Index radius_, length_, slots_, size_;
  Buffer<Real> lines_;
  std::vector<const Real*> taps_;
  Index next_;
};

// Blurs block by block, with nothing stored in between.
template <class Real>
class Blur {
 public:
  Blur(const Dense& image, const BlurWeights<Real>& weights, double offset)
      : image_(image), extent_(image.extent()), offset_(offset), weights_(weights) {
    if constexpr (sizeof(Real) == 4) {
      sum_ = gaussian_kernels().sum_floats;
      sum_along_ = gaussian_kernels().sum_floats_along;
    } else {
      sum_ = sum_along_ = gaussian_kernels().sum_doubles;
    }
  }

  void run(Image& result, const Context& context) const {
    const bool deep = radius(0) > 0;
    const wavefront::Triple length = extent_.lengths();
    const wavefront::Triple side{
        deep ? std::max<Index>(64, 16 * radius(0)) : 1,
        deep ? std::max<Index>(32, 6 * radius(1)) : std::max<Index>(128, 16 * radius(1)),
        deep ? 256 : std::max<Index>(512, round_up(8 * radius(2), kBlurBlock))};
    const Index across = divide_up(length[2], side[2]);
    const Index down = divide_up(length[1], side[1]);
    const Index tasks = across * down * divide_up(length[0], side[0]);
    parallel_for_long_tasks(context, tasks, [&](Index task, Callback<> poll) {
      Box box{{task / across / down * side[0], task / across % down * side[1], task % across * side[2]}, {}};
      for (int axis = 0; axis < 3; ++axis)
        box.end[axis] = std::min(box.begin[axis] + side[axis], length[axis]);
      blur_block(box, result, poll);
    });
  }

 private:
  Index radius(int axis) const { return std::ssize(weights_[axis]) - 1; }

  void blur_block(const Box& box, Image& result, Callback<> poll) const {
    Pace pace(poll);
    const Index width = round_up(box.length(2), kBlurBlock);
    const Index margin = round_up(radius(2), 16);
    Buffer<Real> padded(width + 2 * margin);
    std::vector<const Real*> taps(2 * radius(2) + 1);
    std::iota(taps.begin(), taps.end(), padded.data() + margin - radius(2));
    const auto blur_row = [&](Index row, Real* out) {
      pace(width + radius(2) * width / 16);
      read_padded(row, box.begin[2] - margin, padded.size(), padded.data());
      sum_along_(taps.data() + radius(2), weights_[2].data(), radius(2), width, out);
    };
    // Calls `done(y, row)` after blurring each row of a plane into `out`, where rows lie `stride` apart.
    const auto blur_plane = [&](Index z, Real* out, Index stride, const auto& done) {
      Ring<Real> rows(weights_[1], extent_.ny, width, box.begin[1]);
      for (Index y = box.begin[1]; y < box.end[1]; ++y, out += stride) {
        rows.sum_at(
            y, sum_, [&](Index source, Real* line) { blur_row(z * extent_.ny + source, line); }, out);
        pace(radius(1) * width / 16);
        done(y, out);
      }
    };
    const auto write = [&](Index z, Index y, const Real* row) {
      write_pixels(row, box.length(2), result.type(),
                   pixel_at(result, (z * extent_.ny + y) * extent_.nx + box.begin[2]));
    };

    Buffer<Real> blurred(radius(0) == 0 ? width : width * box.length(1));
    if (radius(0) == 0)
      return blur_plane(box.begin[0], blurred.data(), 0,
                        [&](Index y, const Real* row) { write(box.begin[0], y, row); });
    Ring<Real> planes(weights_[0], extent_.nz, blurred.size(), box.begin[0]);
    for (Index z = box.begin[0]; z < box.end[0]; ++z) {
      pace(radius(0) * blurred.size() / 16);
      planes.sum_at(
          z, sum_,
          [&](Index source, Real* plane) { blur_plane(source, plane, width, [](Index, const Real*) {}); },
          blurred.data());
      for (Index y = 0; y < box.length(1); ++y) write(z, box.begin[1] + y, &blurred[y * width]);
    }
  }

  void read_padded(Index row, Index left, Index count, Real* out) const {
    const Index begin = std::max<Index>(left, 0) - left;
    const Index end = std::min(left + count, extent_.nx) - left;
    read_pixels(image_.type(), image_.at(row * extent_.nx + left + begin), end - begin, out + begin, offset_);
    image_.prefetch((row + 2) * extent_.nx + left + begin, end - begin);
    std::fill(out, out + begin, out[begin]);
    std::fill(out + end, out + count, out[end - 1]);
  }

  const Dense& image_;
  Extent extent_;
  double offset_;
  SymmetricSum<Real> sum_;
  SymmetricSum<Real> sum_along_;
  const BlurWeights<Real>& weights_;
};

}  // namespace

template <class Real>
Image blur_on_cpu(const Dense& image, const BlurWeights<Real>& weights, const BlurOutput& output,
                  const Context& context) {
  Image result(output.type, image.shape());
  Blur<Real>(image, weights, output.offset).run(result, context);
  return result;
}
template Image blur_on_cpu(const Dense&, const BlurWeights<float>&, const BlurOutput&, const Context&);
template Image blur_on_cpu(const Dense&, const BlurWeights<double>&, const BlurOutput&, const Context&);

}  // namespace voxtide
