#include "voxtide/measure.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "ops/measure/columns.hpp"
#include "ops/measure/crofton.hpp"
#include "ops/measure/gpu.hpp"
#include "ops/measure/hull.hpp"
#include "ops/measure/moments.hpp"
#include "ops/measure/objects.hpp"
#include "ops/measure/parts.hpp"
#include "ops/measure/simd.hpp"
#include "ops/measure/steps.hpp"
#include "ops/tiled.hpp"

namespace voxtide {
namespace measuring {
namespace {

std::string argument_name(const Channel& channel) {
  return channel.name.empty() ? "intensity" : fmt::format("intensity '{}'", channel.name);
}

// What all objects share.
struct Scene {
  int rank;
  Extent extent;
  PerAxis spacing;
  Crofton crofton;
  std::vector<Dense> channels;
  const Objects& objects;
  // Without them, each Meter makes its own from the channels.
  ChannelSums sums;
};

bool touches_border(const Object& object, const Extent& extent) {
  const auto [front, top, left] = object.box_min;
  const auto [back, bottom, right] = object.box_max;
  return extent.is_border_row(front * extent.ny + top) ||
         extent.is_border_row((back - 1) * extent.ny + bottom - 1) ||
         (extent.row_ends_are_border() && (left == 0 || right == extent.nx));
}

// The estimate of a boundary can be shorter than a circle's for an object of a few pixels.
double roundness(int rank, double size, double boundary) {
  using std::numbers::pi;
  const double ratio = size / boundary;
  return std::min(1.0, rank == 2 ? 4 * pi * ratio / boundary : std::cbrt(36 * pi * ratio * ratio / boundary));
}

// Measures objects one after another, and writes their rows of the table.
class Meter {
 public:
  Meter(const Scene& scene, Columns& columns)
      : scene_(scene), out_(columns), hull_(scene.rank, scene.spacing) {}

  void measure(Index index, const Context& context) {
    scene_.objects.load(index, object_);
    work_ = scene_.objects.work(index, index + 1);
    prefetch_intensities();
    write_shape(index, context);
    write_intensities(index, context);
  }

 private:
  template <class Compute>
  auto sum_over_rows(const Context& context, const Compute& compute) const {
    return sum_in_parts(context, std::span(object_.rows), work_, compute);
  }

  // The rows of a small object lie too far apart for the processor to foresee. Unless this is inlined, GCC
  // finds that it has no effect and drops the call.
  [[gnu::always_inline]] void prefetch_intensities() const {
    if (work_ > kTaskPixels || !scene_.sums.empty()) return;
    for (const Dense& channel : scene_.channels) {
      for (const Row& row : object_.rows) {
        const Index origin = (row.z * scene_.extent.ny + row.y) * scene_.extent.nx;
        __builtin_prefetch(channel.at(origin + row.runs.front().begin), 0, 2);
        __builtin_prefetch(channel.at(origin + row.runs.back().end - 1), 0, 2);
      }
    }
  }

  void write_shape(Index index, const Context& context) {
    const int rank = scene_.rank;
    const PerAxis& spacing = scene_.spacing;
    const auto pixels = static_cast<double>(object_.pixels);
    const Adjacencies adjacencies = sum_over_rows(
        context, [&](std::span<const Row> part) { return Adjacencies::of(part, object_.rows); });
    out_.label[index] = object_.label;
    out_.size[index] = pixels * (spacing[0] * spacing[1] * spacing[2]);
    out_.boundary[index] = scene_.crofton.boundary(object_.pixels, adjacencies);
    out_.roundness[index] = roundness(rank, out_.size[index], out_.boundary[index]);
    out_.touches_border[index] = touches_border(object_, scene_.extent);

    const Ellipsoid fit = fit_ellipsoid(sum_over_rows(context, Moments::of), rank, spacing);
    for (int axis = 3 - rank; axis < 3; ++axis) {
      out_.centroid[axis][index] = fit.centroid[axis];
      out_.box_min[axis][index] = object_.box_min[axis];
      out_.box_max[axis][index] = object_.box_max[axis];
    }
    out_.major_axis[index] = fit.major_axis;
    if (rank == 3) out_.middle_axis[index] = fit.middle_axis;
    out_.minor_axis[index] = fit.minor_axis;
    out_.eccentricity[index] = fit.eccentricity;
    out_.orientation[index] = fit.orientation;

    const ConvexImage convex = hull_.measure(object_, context);
    out_.solidity[index] = pixels / static_cast<double>(convex.pixels);
    out_.feret_max[index] = convex.diameter;
  }

  void write_intensities(Index index, const Context& context) const {
    for (std::size_t i = 0; i < out_.intensity.size(); ++i) {
      const auto sum_part = [&](std::span<const Row> part) {
        return sum_intensity(scene_.channels[i], part);
      };
      const IntensitySums sums =
          scene_.sums.empty() ? sum_over_rows(context, sum_part) : scene_.sums[i][index];
      const Columns::Intensity& out = out_.intensity[i];
      out.mean[index] = sums.mean();
      out.standard_deviation[index] = sums.standard_deviation();
      out.min[index] = sums.min;
      out.max[index] = sums.max;
      out.sum[index] = sums.sum();
    }
  }

  const Scene& scene_;
  Columns& out_;
  HullMeter hull_;
  Object object_;
  Index work_ = 0;
};

// Each thread takes batches of whole objects, except that all share an object which would keep the rest
// waiting.
void measure_objects(const Scene& scene, Columns& columns, const Context& context) {
  const Objects& objects = scene.objects;
  const Index total = objects.work(0, objects.count());
  const Index large = std::max(4 * kTaskPixels, total / (2 * thread_count(context)));
  const Index batch_work = std::clamp(total / 16, kTaskPixels / 8, kTaskPixels);
  std::vector<Index> shared;
  std::vector<std::pair<Index, Index>> batches;
  Index room = 0;
  for (Index i = 0; i < objects.count(); ++i) {
    const Index work = objects.work(i, i + 1);
    if (work > large) {
      shared.push_back(i);
      room = 0;
      continue;
    }
    if (room <= 0) {
      batches.emplace_back(i, i);
      room = batch_work;
    }
    ++batches.back().second;
    room -= work;
  }

  double done = 0;
  for (const Index i : shared) {
    const double before = done;
    done += static_cast<double>(objects.work(i, i + 1)) / static_cast<double>(total);
    Meter(scene, columns).measure(i, context.part(before, std::min(done, 1.0)));
  }
  const Context rest = context.part(std::min(done, 1.0), 1);
  parallel_for_long_tasks(rest, std::ssize(batches), [&](Index batch, Callback<> poll) {
    Context alone{.threads = 1};
    if (objects.work(batches[batch].first, batches[batch].second) > 4 * kTaskPixels)
      alone.progress = [poll](double) { poll(); };
    Meter meter(scene, columns);
    for (Index i = batches[batch].first; i < batches[batch].second; ++i) meter.measure(i, alone);
  });
}

void check_arguments(const ImageView& labels, const std::vector<Channel>& intensity) {
  if (labels.rank() != 2 && labels.rank() != 3) {
    reject("labels must have 2 or 3 dimensions, but its shape is {}", to_string(labels.shape()));
  }
  require_spatial("labels", labels);
  std::set<std::string> names;
  for (const Channel& channel : intensity) {
    require_same_shape(argument_name(channel), channel.image, "labels", labels);
    require_grey(argument_name(channel), channel.image);
    if (!names.insert(channel.name).second) {
      reject("intensity must have a different name for each channel, but has '{}' twice", channel.name);
    }
  }
}

}  // namespace

std::vector<Dense> checked_channels(const std::vector<Channel>& intensity, const Context& context) {
  std::vector<Dense> channels;
  for (const Channel& channel : intensity) {
    const Dense& pixels = channels.emplace_back(placed(argument_name(channel), channel.image, context));
    if (is_float(pixels.type())) value_range(argument_name(channel), pixels, context);
  }
  return channels;
}

Table table_of(const Objects& objects, const Setting& setting, std::vector<Dense> channels, ChannelSums sums,
               const Context& context) {
  const int rank = static_cast<int>(setting.shape.size());
  const Scene scene{rank,
                    Extent::of(setting.shape),
                    setting.spacing,
                    Crofton(rank, setting.spacing),
                    std::move(channels),
                    objects,
                    std::move(sums)};
  Columns columns(objects.count(), rank, setting.names, context.part(0, 0));
  measure_objects(scene, columns, context);
  return std::move(columns.table);
}

Setting setting_of(const ImageView& labels, const std::vector<Channel>& intensity,
                   const MeasureOptions& options) {
  check_arguments(labels, intensity);
  Setting setting{labels.shape(), checked_spacing(options.spacing, labels.rank())};
  for (const Channel& channel : intensity) setting.names.push_back(channel.name);
  return setting;
}

}  // namespace measuring

Table measure(const ImageView& labels, const std::vector<Channel>& intensity, const MeasureOptions& options,
              const Context& context) {
  using namespace measuring;
  if (tiles::may_help(labels, context)) {
    std::vector<SourceChannel> sources;
    sources.reserve(intensity.size());
    for (const Channel& channel : intensity) sources.push_back({Source(channel.image), channel.name});
    return measure(Source(labels), sources, options, context);
  }
  const Setting setting = setting_of(labels, intensity, options);
  return dispatch(context, {}, [&] {
    std::vector<Dense> channels = checked_channels(intensity, context.part(0, 0.1));
    const Objects objects(labels, context.part(0.1, 0.4));
    ChannelSums sums = context.is_cpu() ? ChannelSums() : sum_on_gpu(objects, channels);
    return table_of(objects, setting, std::move(channels), std::move(sums), context.part(0.4, 1));
  });
}

}  // namespace voxtide
