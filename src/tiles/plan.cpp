#include "tiles/plan.hpp"

#include <limits>

#include "core/checks.hpp"
#include "cpu/parallel.hpp"
#include "gpu/call.hpp"
#include "tiles/pixels.hpp"
#include "tiles/scratch.hpp"

namespace voxtide::tiles {
namespace {

constexpr Index kOnePiece = std::numeric_limits<Index>::max();

// Smaller images fit everywhere.
constexpr Index kWorthAsking = Index{1} << 22;

constexpr Index kLeastTile = Index{1} << 16;
constexpr Index kCpuTile = Index{1} << 22;
constexpr Index kSharedTile = Index{1} << 24;
constexpr Index kGpuTile = Index{1} << 26;

// One copies while the other computes.
constexpr int kWorkersOfGpu = 2;

// Devices keep words where the CPU keeps bits and runs.
Index pixels_on_card(const std::string& device, const Work& work) {
  constexpr Index kMoreBytes = 16;
  return std::min(gpu::kMostPixels / 2,
                  gpu::find_device(device).info.memory / 4 * 3 / (work.bytes + kMoreBytes));
}

bool can_be_cut(const Shape& shape, const gpu::Device* home, const Context& context) {
  return context.tile != kOnePiece && home == nullptr && !gpu::Call::is_open() && !shape.empty() &&
         shape.size() <= 3 && std::ranges::count(shape, 0) == 0;
}

// The memory that tiles of one shape need.
struct Need {
  Need(const Triple& image, const Triple& tile, const Work& work) {
    for (int axis = 0; axis < 3; ++axis) window *= std::min(image[axis], tile[axis] + 2 * work.halo[axis]);
    of_worker = window * work.bytes;
    of_borders = 8 * image[0] * image[1] * divide_up(image[2], tile[2]);
  }
  // In the shares of `usable_memory`.
  Index in_all(Index workers) const { return std::max(2 * workers * of_worker, 8 * of_borders); }

  Index window = 1;
  Index of_worker;
  Index of_borders;
};

std::vector<std::string> workers_wanted(const Context& context) {
  const std::vector<std::string> team = gpu::team_of(context.device);
  std::vector<std::string> devices;
  // In turns, so that each device keeps a worker when memory is short.
  for (int turn = 0; turn < std::max(thread_count(context), kWorkersOfGpu); ++turn) {
    for (const std::string& device : team) {
      if (turn < (device == "cpu" ? thread_count(context) : kWorkersOfGpu)) devices.push_back(device);
    }
  }
  return devices;
}

// Millions of tiny tiles would take gigabytes to keep track of, and seconds to cancel.
Triple tile_of_side(const Triple& image, Index side) {
  constexpr Index kMostSmallTiles = Index{1} << 18;
  for (;; side *= 2) {
    Triple tile{};
    Index count = 1;
    for (int axis = 0; axis < 3; ++axis) {
      tile[axis] = std::min(side, image[axis]);
      count *= divide_up(image[axis], tile[axis]);
    }
    if (count <= kMostSmallTiles || Box{{}, tile}.size() >= kLeastTile) return tile;
  }
}

// From the best to the smallest.
std::vector<Triple> tiles_to_try(const Triple& image, const Work& work, const Context& context) {
  if (context.tile) return {tile_of_side(image, *context.tile)};
  const std::vector<std::string> team = gpu::team_of(context.device);
  const Index size = Box{{}, image}.size();
  const Index usual = context.is_cpu()  ? kCpuTile
                      : team.size() > 1 ? std::clamp(size / 64, kCpuTile / 4, kSharedTile)
                                        : kGpuTile;
  Index pixels = usual;
  // Wide halos would be most of the work.
  while (pixels < size && Need(image, compact_shape(image, pixels, {1, 1, 1}), work).window > 2 * pixels)
    pixels *= 2;
  std::vector<Triple> tiles;
  for (; pixels >= kLeastTile; pixels /= 2) tiles.push_back(compact_shape(image, pixels, {1, 1, 1}));
  return tiles;
}

std::pair<Triple, Index> choose_tile(const Triple& image, const Work& work, Index wanted,
                                     const Context& context) {
  const Index usable = usable_memory(context);
  Index on_cards = kOnePiece;
  for (const std::string& device : gpu::team_of(context.device)) {
    if (device != "cpu") on_cards = std::min(on_cards, pixels_on_card(device, work) / kWorkersOfGpu);
  }
  const std::vector<Triple> tiles = tiles_to_try(image, work, context);
  Index least = kOnePiece;
  for (Index workers = wanted; workers > 0; workers /= 2) {
    for (const Triple& tile : tiles) {
      Need need(image, tile, work);
      // The user's own tiles are refused only for the user's own cap.
      if (context.tile && !context.memory) need.of_borders = 0;
      if (need.window > on_cards && tile != tiles.back()) continue;
      if (need.in_all(workers) <= usable) return {tile, workers};
      least = std::min(least, need.in_all(workers));
    }
  }
  refuse_memory(least, context,
                context.tile ? fmt::format("do this work in tiles of {}", *context.tile)
                             : "do this work, even in tiles");
}

}  // namespace

bool may_help(const ImageView& image, const Context& context) {
  return (context.tile || context.memory || image.size() > kWorthAsking) &&
         can_be_cut(image.shape(), image.device(), context);
}

bool are_needed(const Source& image, const Work& work, const Context& context) {
  validate(context);
  if (!can_be_cut(image.shape(), image.view() ? image.view()->device() : nullptr, context)) return false;
  if (context.tile) return true;
  const Index size = image.size();
  if (context.memory && size * work.bytes > *context.memory) return true;
  if (size <= kWorthAsking) return false;
  if (!context.is_cpu() &&
      (gpu::team_of(context.device).size() > 1 || size > pixels_on_card(context.device, work)))
    return true;
  return size * work.bytes > (Index{256} << 20) && size * work.bytes > usable_memory(context);
}

Index least_memory(const Shape& shape, const Work& work, const Context& context) {
  const Triple image = triple_of(shape, 1);
  Index least = kOnePiece;
  for (const Triple& tile : tiles_to_try(image, work, context))
    least = std::min(least, Need(image, tile, work).in_all(1));
  return least;
}

Context in_one_piece(Context context) {
  context.tile = kOnePiece;
  return context;
}

Plan::Plan(const Shape& shape, const Work& work, const Context& context) : grid(shape, triple_of(shape, 1)) {
  std::vector<std::string> devices = workers_wanted(context);
  const auto [tile, count] = choose_tile(grid.whole().end, work, std::ssize(devices), context);
  grid = Grid(shape, tile);
  devices.resize(std::min(count, grid.size()));
  const int threads = std::max(1, thread_count(context) / static_cast<int>(devices.size()));
  for (const std::string& device : devices)
    workers.push_back(in_one_piece({.threads = threads, .device = device}));
}

}  // namespace voxtide::tiles
