#include <cmath>
#include <numbers>

#include "core/checks.hpp"
#include "cpu/pace.hpp"
#include "jobs/samples/random.hpp"
#include "voxtide/filters.hpp"
#include "voxtide/samples.hpp"

namespace voxtide {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

struct Nucleus {
  double y, x, short_radius, long_radius, angle, brightness, wobble_phase;

  // Below 1 inside.
  double reach(Index row, Index column) const {
    const double dy = static_cast<double>(row) - y;
    const double dx = static_cast<double>(column) - x;
    const double u = (dx * std::cos(angle) + dy * std::sin(angle)) / long_radius;
    const double v = (dy * std::cos(angle) - dx * std::sin(angle)) / short_radius;
    return std::hypot(u, v) * (1 + 0.035 * std::sin(3 * std::atan2(v, u) + wobble_phase));
  }
};

class Scene {
 public:
  Scene(const SampleOptions& options, Pace pace)
      : options_(options),
        random_(options.seed),
        labels_(Image::zeros(PixelType::uint32, {options.height, options.width})),
        light_(Image::zeros(PixelType::float32, labels_.shape())) {
    for (Index attempt = 0; std::ssize(placed_) < options.count && attempt < 40 * options.count; ++attempt) {
      try_to_place(propose());
      pace(static_cast<Index>(options.diameter * options.diameter));
    }
  }

  Sample photograph(const Context& context) {
    const double radius = options_.diameter / 2;
    Image chromatin(PixelType::float32, labels_.shape());
    for (Pace pace(context); float& value : chromatin.pixels<float>()) {
      value = static_cast<float>(random_.normal());
      pace();
    }
    const double grain = std::max(radius / 9, 0.7);
    chromatin = gaussian(chromatin, {grain}, context);
    std::ranges::transform(light_.pixels<float>(), chromatin.pixels<float>(), light_.pixels<float>().begin(),
                           [&](float light, float texture) {
                             return light * std::max(0.2F, 1 + static_cast<float>(0.4 * grain) * texture);
                           });
    const Image sharp = gaussian(light_, {std::max(radius / 14, 0.6)}, context);
    const Image haze = gaussian(light_, {radius}, context);

    Image image(PixelType::uint16, labels_.shape());
    const auto seed = static_cast<std::uint64_t>(random_.uniform(0, 1e15));
    parallel_rows(context, Extent::of(image.shape()), [&](Index y) {
      Random camera(seed + y);
      for (Index x = 0, i = y * options_.width; x < options_.width; ++x, ++i) {
        const double dy = static_cast<double>(y) / static_cast<double>(options_.height) - 0.45;
        const double dx = static_cast<double>(x) / static_cast<double>(options_.width) - 0.55;
        const double photons = (250 + sharp.pixels<float>()[i] + 0.12 * haze.pixels<float>()[i]) *
                               (1 - 0.7 * (dy * dy + dx * dx));
        image.pixels<std::uint16_t>()[i] = static_cast<std::uint16_t>(
            std::clamp(100 + photons + std::sqrt(2 * photons + 16) * camera.normal(), 0.0, 65535.0));
      }
    });
    return {std::move(image), std::move(labels_)};
  }

 private:
  Nucleus propose() {
    const bool dividing = random_.uniform() < 0.04;
    Nucleus nucleus{};
    nucleus.y = random_.uniform(0, static_cast<double>(options_.height));
    nucleus.x = random_.uniform(0, static_cast<double>(options_.width));
    nucleus.short_radius = options_.diameter / 2 * (dividing ? 0.6 : std::exp(0.13 * random_.normal()));
    nucleus.long_radius = nucleus.short_radius * random_.uniform(1.05, dividing ? 2.2 : 1.55);
    nucleus.angle = random_.uniform(0, kTurn);
    nucleus.brightness = (dividing ? 3200 : 1300) * std::exp(0.3 * random_.normal());
    nucleus.wobble_phase = random_.uniform(0, kTurn);
    // Daughter cells stay side by side.
    if (!placed_.empty() && random_.uniform() < 0.3) {
      const Nucleus& sister = placed_.back();
      const double gap = (sister.short_radius + nucleus.short_radius) * random_.uniform(0.95, 1.3);
      const double direction = random_.uniform(0, kTurn);
      nucleus.y =
          std::clamp(sister.y + gap * std::sin(direction), 0.0, static_cast<double>(options_.height - 1));
      nucleus.x =
          std::clamp(sister.x + gap * std::cos(direction), 0.0, static_cast<double>(options_.width - 1));
    }
    return nucleus;
  }

  void try_to_place(const Nucleus& nucleus) {
    const std::span<std::uint32_t> labels = labels_.pixels<std::uint32_t>();
    const auto reach = static_cast<Index>(1.1 * nucleus.long_radius) + 1;
    const auto centre_y = static_cast<Index>(nucleus.y);
    const auto centre_x = static_cast<Index>(nucleus.x);
    std::vector<std::pair<Index, double>> free;
    Index taken = 0;
    for (Index y = std::max<Index>(centre_y - reach, 0); y <= std::min(centre_y + reach, options_.height - 1);
         ++y) {
      for (Index x = std::max<Index>(centre_x - reach, 0);
           x <= std::min(centre_x + reach, options_.width - 1); ++x) {
        const double within = nucleus.reach(y, x);
        if (within >= 1) continue;
        if (labels[y * options_.width + x] == 0) {
          free.emplace_back(y * options_.width + x, within);
        } else {
          ++taken;
        }
      }
    }
    if (free.empty() || 30 * taken > std::ssize(free)) return;
    placed_.push_back(nucleus);
    for (const auto& [pixel, within] : free) {
      labels[pixel] = static_cast<std::uint32_t>(placed_.size());
      light_.pixels<float>()[pixel] =
          static_cast<float>(nucleus.brightness * (0.65 + 0.35 * std::sqrt(1 - within * within)));
    }
  }

  SampleOptions options_;
  Random random_;
  Image labels_;
  Image light_;
  std::vector<Nucleus> placed_;
};

}  // namespace

Sample sample_nuclei(const SampleOptions& options, const Context& context) {
  validate(context);
  constexpr Index kLongestSide = 32768;
  if (std::min(options.height, options.width) < 1 || std::max(options.height, options.width) > kLongestSide) {
    reject("shape must be 1 to {} along each axis, not ({}, {})", kLongestSide, options.height,
           options.width);
  }
  if (!(options.diameter >= 4 && options.diameter <= 500))
    reject("diameter must be 4 to 500, not {}", options.diameter);
  if (options.count < 0) reject("count must be at least 0, not {}", options.count);
  SampleOptions fitting = options;
  fitting.count =
      std::min(options.count, 1 + static_cast<Index>(static_cast<double>(options.height * options.width) /
                                                     std::pow(options.diameter, 2)));
  return Scene(fitting, Pace(context)).photograph(context);
}

}  // namespace voxtide
