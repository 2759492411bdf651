#include "ops/tiled.hpp"

#include <atomic>
#include <map>
#include <queue>

#include "cpu/pace.hpp"
#include "ops/measure/gpu.hpp"
#include "ops/measure/parts.hpp"
#include "ops/measure/simd.hpp"
#include "ops/measure/steps.hpp"
#include "tiles/pixels.hpp"
#include "tiles/scratch.hpp"

namespace voxtide {
namespace measuring {
namespace {

void append_runs(const Object& object, const tiles::Triple& origin, std::vector<PlacedRun>& runs) {
  const auto moved = [&](int axis, std::int32_t place) {
    return static_cast<std::int32_t>(origin[axis] + place);
  };
  for (const Row& row : object.rows) {
    for (const Run& run : row.runs)
      runs.push_back(
          {object.label, moved(0, row.z), moved(1, row.y), moved(2, run.begin), moved(2, run.end)});
  }
}

Table table_of(Fragments whole, const Setting& setting, const Context& context) {
  const Objects objects(std::exchange(whole.runs, {}), Extent::of(setting.shape), context.part(0, 0));
  return table_of(objects, setting, {}, std::move(whole.sums), context);
}

// Each tile's runs are sorted already. Unlike a sort, the merge can be stopped.
std::vector<PlacedRun> merged_runs(const std::vector<Measured>& tiles, const Context& context) {
  using Rest = std::span<const PlacedRun>;
  const auto is_later = [](Rest a, Rest b) { return b.front().place() < a.front().place(); };
  std::priority_queue<Rest, std::vector<Rest>, decltype(is_later)> rests(is_later);
  std::size_t total = 0;
  for (const Measured& tile : tiles) {
    if (!tile.shared.runs.empty()) rests.emplace(tile.shared.runs);
    total += tile.shared.runs.size();
  }
  constexpr std::size_t kBetweenReports = 1 << 18;
  std::vector<PlacedRun> all;
  all.reserve(total);
  while (!rests.empty()) {
    Rest rest = rests.top();
    rests.pop();
    for (; !rest.empty() && (rests.empty() || !is_later(rest, rests.top())); rest = rest.subspan(1)) {
      if (all.size() % kBetweenReports == 0 && context.progress)
        context.progress(static_cast<double>(all.size()) / static_cast<double>(total));
      all.push_back(rest.front());
    }
    if (!rest.empty()) rests.push(rest);
  }
  return all;
}

Fragments joined(std::vector<Measured>& tiles, std::size_t channels, const Context& context) {
  Fragments all{merged_runs(tiles, context), ChannelSums(channels)};
  std::vector<std::map<std::uint32_t, IntensitySums>> sums(channels);
  for (Pace pace(context); Measured & tile : tiles) {
    const Fragments part = std::move(tile.shared);
    pace(std::ssize(part.runs));
    for (std::size_t k = 0, object = 0; k < part.runs.size(); ++k) {
      if (k > 0 && part.runs[k].label == part.runs[k - 1].label) continue;
      for (std::size_t channel = 0; channel < channels; ++channel) {
        const auto [entry, is_new] =
            sums[channel].try_emplace(part.runs[k].label, part.sums[channel][object]);
        if (!is_new) entry->second += part.sums[channel][object];
      }
      ++object;
    }
  }
  for (std::size_t channel = 0; channel < channels; ++channel) {
    for (const auto& [label, total] : sums[channel]) all.sums[channel].push_back(total);
  }
  return all;
}

// A column at a time, so that the rows are never held twice.
Table sorted_by_label(std::vector<Table> parts, const Context& context) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> order;
  for (const Table& part : parts) {
    for (const Index label : part.values<Index>("label")) order.emplace_back(label, order.size());
  }
  paced_sort(order, context);
  std::vector<std::uint32_t> places(order.size());
  for (std::size_t place = 0; place < order.size(); ++place) places[order[place].second] = place;
  order = {};
  Table table{std::vector<Column>(parts[0].columns.size())};
  parallel_for(context, std::ssize(table.columns), 1, [&](Index index, Index) {
    const auto merge = [&]<class Values>(const Values&) {
      Values all(places.size());
      auto place = places.begin();
      for (Table& part : parts) {
        for (const auto& value : std::exchange(std::get<Values>(part.columns[index].values), {}))
          all[*place++] = value;
      }
      return Column::Values(std::move(all));
    };
    table.columns[index] = {parts[0].columns[index].name, std::visit(merge, parts[0].columns[index].values)};
  });
  return table;
}

}  // namespace

Labels labels_in(const ImageView& labels, const Context& context) {
  const Objects objects(labels, on_cpu(context));
  Labels found(objects.count());
  for (Index index = 0; index < objects.count(); ++index) found[index] = objects.label(index);
  return found;
}

std::vector<Labels> shared_labels(std::vector<Labels> of_tiles, const Context& context) {
  Labels all;
  for (const Labels& labels : of_tiles) all.insert(all.end(), labels.begin(), labels.end());
  paced_sort(all, context);
  Labels shared;
  for (std::size_t k = 1; k < all.size(); ++k) {
    if (all[k] == all[k - 1] && (shared.empty() || shared.back() != all[k])) shared.push_back(all[k]);
  }
  for (Pace pace(context); Labels & labels : of_tiles) {
    pace(std::ssize(labels));
    std::erase_if(labels, [&](std::uint32_t label) { return !std::ranges::binary_search(shared, label); });
    labels.shrink_to_fit();
  }
  return of_tiles;
}

Measured measure_tile(const Setting& setting, const tiles::Box& box, const ImageView& labels,
                      const std::vector<ImageView>& channels, const Labels& shared, const Context& context) {
  std::vector<Channel> named;
  for (std::size_t k = 0; k < channels.size(); ++k) named.push_back({channels[k], setting.names[k]});
  return dispatch(context, {}, [&] {
    const std::vector<Dense> pixels = checked_channels(named, context);
    const Objects objects(labels, context);
    const ChannelSums from_device = context.is_cpu() ? ChannelSums() : sum_on_gpu(objects, pixels);
    Fragments own{.sums = ChannelSums(pixels.size())};
    Fragments others = own;
    Object object;
    for (Index index = 0; index < objects.count(); ++index) {
      objects.load(index, object);
      Fragments& to = std::ranges::binary_search(shared, object.label) ? others : own;
      append_runs(object, box.begin, to.runs);
      for (std::size_t k = 0; k < pixels.size(); ++k) {
        const auto sum_part = [&](std::span<const Row> part) { return sum_intensity(pixels[k], part); };
        to.sums[k].push_back(context.is_cpu() ? sum_in_parts<Row>(context, object.rows,
                                                                  objects.work(index, index + 1), sum_part)
                                              : from_device[k][index]);
      }
    }
    others.runs.shrink_to_fit();
    return Measured{table_of(std::move(own), setting, context), std::move(others)};
  });
}

Table join_tiles(const Setting& setting, std::vector<Measured> tiles, const Context& context) {
  std::vector<Table> parts;
  parts.push_back(
      table_of(joined(tiles, setting.names.size(), context.part(0, 0.2)), setting, context.part(0.2, 0.5)));
  for (Measured& tile : tiles) parts.push_back(std::move(tile.table));
  return sorted_by_label(std::move(parts), context.part(0.5, 1));
}

}  // namespace measuring

Table measure(const Source& labels, const std::vector<SourceChannel>& intensity,
              const MeasureOptions& options, const Context& context) {
  using namespace measuring;
  using namespace tiles;
  std::vector<Channel> channels;
  Work work{2 * size_of(labels.type()) + 8, {}};
  for (const SourceChannel& channel : intensity) {
    channels.push_back({outline_of(channel.image), channel.name});
    work.bytes += size_of(channel.image.type());
  }
  const Setting setting = setting_of(outline_of(labels), channels, options);
  if (!are_needed(labels, work, context)) {
    std::vector<Pixels> pixels;
    for (std::size_t k = 0; k < channels.size(); ++k)
      channels[k].image = pixels.emplace_back(intensity[k].image).view();
    return measure(Pixels(labels), channels, options, in_one_piece(context));
  }

  const Plan plan(labels.shape(), work, context);
  const Source objects = staged(labels, context.part(0, 0.1));
  std::vector<Source> sources;
  sources.reserve(intensity.size());
  for (const SourceChannel& channel : intensity)
    sources.push_back(staged(channel.image, context.part(0.1, 0.2)));
  std::vector<Labels> found(plan.grid.size());
  const auto list = [&](Index tile, const Context& worker) {
    found[tile] = labels_in(Pixels(objects, plan.grid.box(tile)), worker);
  };
  for_each_tile(plan, list, context.part(0.2, 0.4));
  const std::vector<Labels> shared = shared_labels(std::move(found), context.part(0.4, 0.4));

  // Runs that are too many to keep are still counted, so that the error names a cap that does.
  constexpr Index kBytesOfRun = 64;
  const Index usable = usable_memory(context);
  std::atomic<Index> of_runs = 0;
  std::vector<Measured> measured(plan.grid.size());
  const auto visit = [&](Index tile, const Context& worker) {
    const Box box = plan.grid.box(tile);
    std::vector<Pixels> pixels;
    std::vector<ImageView> views;
    views.reserve(sources.size());
    for (const Source& source : sources) views.push_back(pixels.emplace_back(source, box).view());
    measured[tile] = measure_tile(setting, box, Pixels(objects, box), views, shared[tile], worker);
    if ((of_runs += kBytesOfRun * std::ssize(measured[tile].shared.runs)) > usable) measured[tile] = {};
  };
  for_each_tile(plan, visit, context.part(0.4, 0.9));
  if (of_runs > usable) refuse_memory(of_runs, context, "measure the objects that lie in several tiles");
  return join_tiles(setting, std::move(measured), context.part(0.9, 1));
}

}  // namespace voxtide
