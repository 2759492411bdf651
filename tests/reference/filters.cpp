#include <algorithm>
#include <cmath>
#include <limits>

#include "core/checks.hpp"
#include "reference/operations.hpp"

namespace voxtide::reference {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double real(Index value) { return static_cast<double>(value); }

Grid convolve(const Grid& image, int axis, const std::vector<double>& weights) {
  const Point n = image.lengths();
  const Index radius = std::ssize(weights) / 2;
  Grid result(image.shape);
  for (Index i = 0; i < image.size(); ++i) {
    for (Index k = -radius; k <= radius; ++k) {
      const Point q = image.point(i) + Point{axis == 0 ? k : 0, axis == 1 ? k : 0, axis == 2 ? k : 0};
      const Point inside{std::clamp<Index>(q.z, 0, n.z - 1), std::clamp<Index>(q.y, 0, n.y - 1),
                         std::clamp<Index>(q.x, 0, n.x - 1)};
      result[i] += weights[k + radius] * image[image.index(inside)];
    }
  }
  return result;
}

// The greatest of image[p + d] + height(d) over offsets of up to `reach`.
template <class Height>
Grid dilate_by(const Grid& image, Index reach, const Height& height) {
  const Point n = image.lengths();
  Grid result(image.shape, -kInfinity);
  for (Index dz = -std::min(reach, n.z); dz <= std::min(reach, n.z); ++dz) {
    for (Index dy = -std::min(reach, n.y); dy <= std::min(reach, n.y); ++dy) {
      for (Index dx = -std::min(reach, n.x); dx <= std::min(reach, n.x); ++dx) {
        const double lift = height(real(dz), real(dy), real(dx));
        for (Index z = std::max<Index>(0, -dz); lift != -kInfinity && z < std::min(n.z, n.z - dz); ++z) {
          for (Index y = std::max<Index>(0, -dy); y < std::min(n.y, n.y - dy); ++y) {
            double* out = result.values.data() + (z * n.y + y) * n.x;
            const double* in = image.values.data() + ((z + dz) * n.y + y + dy) * n.x;
            for (Index x = std::max<Index>(0, -dx); x < std::min(n.x, n.x - dx); ++x)
              out[x] = std::max(out[x], in[x + dx] + lift);
          }
        }
      }
    }
  }
  return result;
}

template <class Height>
Grid open_by(const Grid& image, Index reach, const Height& height) {
  return dilate_by(negated(dilate_by(negated(image), reach, height)), reach, height);
}

Grid rolling_ball(const Grid& image, double radius) {
  const Index shrink = radius <= 10 ? 1 : radius <= 30 ? 2 : radius <= 100 ? 4 : 8;
  const double trim = radius <= 30 ? 24 : radius <= 100 ? 32 : 40;
  const double s = std::max(radius / real(shrink), 1.0);
  const Index half = std::lround(s - std::floor(trim * s / 100));
  const Grid smooth = convolve(convolve(image, 1, {1. / 3, 1. / 3, 1. / 3}), 2, {1. / 3, 1. / 3, 1. / 3});

  const Point n = image.lengths();
  const Point blocks{n.z, divide_up(n.y, shrink), divide_up(n.x, shrink)};
  Grid small({n.z, blocks.y + 2 * half, blocks.x + 2 * half}, kInfinity);
  const auto block = [&](Index z, Index y, Index x) -> double& {
    return small[small.index({z, y + half, x + half})];
  };
  for (Index i = 0; i < image.size(); ++i) {
    const Point p = image.point(i);
    block(p.z, p.y / shrink, p.x / shrink) = std::min(block(p.z, p.y / shrink, p.x / shrink), smooth[i]);
  }
  small = open_by(small, half, [&](double z, double y, double x) {
    return z != 0 ? -kInfinity : std::sqrt(std::max(s * s - y * y - x * x, 0.0));
  });

  const auto between = [&](Index pixel, Index count, const auto& value) {
    const double place = (real(pixel) + 0.5) / real(shrink) - 0.5;
    const Index before =
        std::clamp<Index>(static_cast<Index>(std::floor(place)), 0, std::max<Index>(count - 2, 0));
    return value(before) + (place - real(before)) * (value(std::min(before + 1, count - 1)) - value(before));
  };
  Grid result(image.shape);
  for (Index i = 0; i < image.size(); ++i) {
    const Point p = image.point(i);
    result[i] = between(p.y, blocks.y, [&](Index y) {
      return between(p.x, blocks.x, [&](Index x) { return block(p.z, y, x); });
    });
  }
  return result;
}

}  // namespace

Grid gaussian(Grid image, const std::vector<double>& sigma) {
  const PerAxis sigmas = per_axis("sigma", sigma, image.rank(), 0);
  for (int axis = 0; axis < 3; ++axis) {
    const Index radius = std::lround(4 * sigmas[axis]);
    if (radius == 0) continue;
    std::vector<double> weights;
    double total = 0;
    for (Index k = -radius; k <= radius; ++k)
      total += weights.emplace_back(std::exp(-real(k * k) / (2 * sigmas[axis] * sigmas[axis])));
    for (double& weight : weights) weight /= total;
    image = convolve(image, axis, weights);
  }
  return image;
}

Grid dilate(const Grid& image, const std::vector<double>& radius, Footprint shape) {
  const PerAxis r = per_axis("radius", radius, image.rank(), 0);
  return dilate_by(image, static_cast<Index>(std::ranges::max(r)), [&](double z, double y, double x) {
    const auto part = [](double d, double limit) { return d == 0 ? 0 : d * d / (limit * limit); };
    const PerAxis parts{part(z, r[0]), part(y, r[1]), part(x, r[2])};
    const double extent = shape == Footprint::ball ? parts[0] + parts[1] + parts[2] : std::ranges::max(parts);
    return extent <= 1 + 1e-12 ? 0 : -kInfinity;
  });
}

Grid background(const Grid& image, double radius, BackgroundMethod method) {
  if (method == BackgroundMethod::rolling_ball) return rolling_ball(image, radius);
  return open_by(image, 1 << 20, [&](double z, double y, double x) {
    const double square = z * z + y * y + x * x;
    if (method == BackgroundMethod::paraboloid) return -square / (2 * radius);
    return square <= radius * radius ? std::sqrt(radius * radius - square) : -kInfinity;
  });
}

}  // namespace voxtide::reference
