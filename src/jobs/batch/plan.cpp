#include "jobs/batch/plan.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "io/delimited.hpp"
#include "jobs/batch/channels.hpp"
#include "jobs/batch/plate_folders.hpp"
#include "jobs/common/paths.hpp"

namespace voxtide::batch {
namespace fs = std::filesystem;
namespace {

struct InOrder {
  bool operator()(const std::string& a, const std::string& b) const { return is_before(a, b); }
  bool operator()(const std::vector<std::string>& a, const std::vector<std::string>& b) const {
    return std::ranges::lexicographical_compare(a, b, is_before);
  }
};
template <class Value>
using Ordered = std::map<std::string, Value, InOrder>;

// The files of a field by channel and plane. There should be one of each.
using Stacks = Ordered<Ordered<std::vector<const Listed*>>>;

struct Group {
  std::string name;
  const Scheme* scheme;
  std::map<std::vector<std::string>, Stacks, InOrder> fields;
  // Letter case does not tell channels apart, so each goes by its first spelling.
  std::map<std::string, std::string> spellings;
};

fs::path shared_folder(const std::vector<Listed>& files) {
  fs::path shared = whole_path(files.front().path).parent_path();
  for (const Listed& file : files) {
    const fs::path folder = whole_path(file.path).parent_path();
    while (std::ranges::mismatch(shared, folder).in1 != shared.end()) shared = shared.parent_path();
  }
  return shared;
}

// Harmony keeps every plate's files in a folder called Images.
std::string name_from(const fs::path& folder) {
  const bool is_plain = io::lower_case(folder.filename()) == "images" && folder.parent_path().has_filename();
  return (is_plain ? folder.parent_path() : folder).filename();
}

std::vector<Group> group_files(std::vector<Listed>& files, const fs::path& shared) {
  std::vector<Group> groups;
  std::map<std::pair<const Scheme*, std::string>, std::size_t> places;
  const std::vector<fs::path> folders = plate_folders(files, shared);
  for (std::size_t k = 0; k < files.size(); ++k) {
    const Listed& file = files[k];
    const NameParts& parts = file.parts;
    fs::path name = folders[k];
    std::vector<std::string> place{std::to_string(k)};
    if (file.scheme != nullptr) {
      if (!parts.plate.empty() && parts.plate != name.filename()) name /= parts.plate;
      // A name that gives a well alone may stand for any number of images of it.
      const bool is_placed = !parts.well.empty() && !(parts.site + parts.channel + parts.z).empty();
      place = {parts.time, parts.well, parts.site, is_placed ? "" : parts.rest};
    }
    const auto [entry, is_new] = places.try_emplace({file.scheme, name}, groups.size());
    if (is_new)
      groups.push_back(
          {name.empty() && file.scheme != nullptr ? name_from(shared) : name.string(), file.scheme});
    Group& group = groups[entry->second];
    const std::string& channel =
        group.spellings.try_emplace(io::lower_case(parts.channel), parts.channel).first->second;
    group.fields[place][channel][parts.z].push_back(&file);
  }
  return groups;
}

// A file without a plane's number, beside planes that have one, is their projection.
void drop_projections(Group& group, std::vector<std::string>& strays) {
  for (auto& [place, stacks] : group.fields) {
    for (auto& [channel, planes] : stacks) {
      if (planes.size() == 1 || !planes.contains("")) continue;
      for (const Listed* file : planes[""]) strays.push_back(file->path.filename());
      planes.erase("");
    }
  }
}

// In how many fields each plane of each channel is present.
using Census = Ordered<Ordered<std::size_t>>;

// What fewer than half of the fields have is not asked of the others, or one odd file would fail the plate.
std::string missing_part(const Stacks& stacks, const Census& census, std::size_t fields, const Plate& plate) {
  if (!plate.nuclear.empty() && !stacks.contains(plate.nuclear))
    return fmt::format("channel {} is missing", plate.nuclear);
  for (const auto& [channel, planes] : census) {
    for (const auto& [z, present] : planes) {
      if (2 * present < fields) continue;
      if (!stacks.contains(channel)) return fmt::format("channel {} is missing", channel);
      if (!stacks.at(channel).contains(z))
        return fmt::format("plane {}{}{} is missing", z, channel.empty() ? "" : " of channel ", channel);
    }
  }
  return "";
}

// Such as bright field in one plane beside stacks, or the reverse. The nuclei cannot be measured in them.
std::vector<std::string> drop_unlike_channels(Group& group, Census& census, const std::string& nuclear) {
  const auto usual_planes = [&](const std::string& channel) {
    return std::ranges::count_if(census.at(channel),
                                 [&](const auto& plane) { return 2 * plane.second >= group.fields.size(); });
  };
  std::vector<std::string> unlike;
  for (const auto& [channel, planes] : census) {
    const auto [fewer, more] = std::minmax({usual_planes(channel), usual_planes(nuclear)});
    if (fewer == 1 && more > 1) unlike.push_back(channel);
  }
  for (const std::string& channel : unlike) {
    census.erase(channel);
    for (auto& [place, stacks] : group.fields) {
      if (stacks.contains(nuclear)) stacks.erase(channel);
    }
  }
  return unlike;
}

FieldFiles field_of(const Stacks& stacks, const Plate& plate) {
  const auto nuclear = stacks.contains(plate.nuclear) ? stacks.find(plate.nuclear) : stacks.begin();
  const Listed& first = *nuclear->second.begin()->second.front();
  FieldFiles field{.well = first.parts.well,
                   .site = first.parts.site,
                   .time = first.parts.time,
                   .file = first.path,
                   .error = first.error};
  for (const auto& [channel, planes] : stacks) {
    ChannelFiles& files = field.channels.emplace_back(ChannelFiles{channel});
    for (const auto& [z, twins] : planes) {
      for (const Listed* twin : twins) files.planes.push_back(twin->path);
      if (twins.size() == 1) continue;
      field.error = fmt::format("{} and {} name the same well, site and channel",
                                twins[0]->path.filename().string(), twins[1]->path.filename().string());
    }
  }
  return field;
}

std::string description(const Group& group, const Census& census, const Plan& plan) {
  const Plate& plate = plan.plates.back();
  std::set<std::string> wells;
  std::set<std::string> times;
  for (std::size_t k = plate.begin; k < plate.end; ++k) {
    wells.insert(plan.fields[k].well);
    times.insert(plan.fields[k].time);
  }
  std::string text = fmt::format("Recognised {} names in {}: {}", group.scheme->name(), group.name,
                                 counted(group.fields.size(), "field"));
  if (plate.has_wells) text += " in " + counted(wells.size(), "well");
  if (times.size() > 1) text += " at " + counted(times.size(), "time point");
  if (const std::size_t planes = census.begin()->second.size(); planes > 1)
    text += fmt::format(", as stacks of {} planes", planes);
  if (plate.nuclear.empty()) return text + ".";
  std::vector<std::string> channels;
  for (const auto& [channel, planes] : census) {
    const std::size_t present = planes.begin()->second;
    channels.push_back(2 * present >= group.fields.size()
                           ? channel
                           : fmt::format("{} (in {})", channel, counted(present, "field")));
  }
  return fmt::format("{}, with the channels {}. The nuclei are in {}.", text, fmt::join(channels, ", "),
                     plate.nuclear);
}

void add_plate(Group& group, const std::string& wanted_channel, Plan& plan) {
  Census census;
  for (const auto& [place, stacks] : group.fields) {
    for (const auto& [channel, planes] : stacks) {
      for (const auto& [z, twins] : planes) ++census[channel][z];
    }
  }
  Plate& plate = plan.plates.emplace_back(Plate{.name = group.name, .begin = plan.fields.size()});
  std::vector<std::string> unlike;
  if (census.size() > 1) {
    std::vector<std::string> channels;
    for (const auto& [channel, planes] : census) channels.push_back(channel);
    try {
      plate.nuclear = channels[nuclear_channel(channels, wanted_channel, Numbering::by_name)];
    } catch (const UnclearChannel& error) {
      throw UnclearChannel(fmt::format("in {}, {}", plate.name, error.what()));
    }
    unlike = drop_unlike_channels(group, census, plate.nuclear);
  }
  for (const auto& [place, stacks] : group.fields) {
    FieldFiles& field = plan.fields.emplace_back(field_of(stacks, plate));
    field.plate = plan.plates.size() - 1;
    if (field.error.empty()) field.error = missing_part(stacks, census, group.fields.size(), plate);
    plan.has_times |= field.time != plan.fields[plate.begin].time;
    plate.has_wells |= !field.well.empty();
  }
  plate.end = plan.fields.size();
  if (group.scheme != nullptr) {
    plan.notes.push_back(description(group, census, plan));
    if (!unlike.empty())
      plan.notes.back() +=
          fmt::format(" Not measured, for another number of planes: {}.", fmt::join(unlike, ", "));
  } else if (group.fields.size() > 1) {
    plan.notes.push_back(fmt::format(
        "Taking {} inputs as a field each. If their names give wells or channels, --pattern groups them.",
        group.fields.size()));
  }
}

// What could have been meant as an input is named first.
std::string note_on(std::vector<std::string> strays) {
  constexpr std::size_t kNamed = 3;
  std::stable_partition(strays.begin(), strays.end(), [](const std::string& name) {
    return !name.starts_with('.') && !is_thumbnail(name) &&
           (name.ends_with('/') || has_image_extension(name));
  });
  const std::span<const std::string> named(strays.data(), std::min(strays.size(), kNamed));
  return fmt::format("Passed over {}: {}{}.", counted(strays.size(), "other file"), fmt::join(named, ", "),
                     strays.size() > kNamed ? " and more" : "");
}

}  // namespace

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::vector<std::pair<std::size_t, std::size_t>> wells_of(const Plan& plan) {
  const std::vector<FieldFiles>& fields = plan.fields;
  const auto well_of = [&](std::size_t k) {
    return std::tie(fields[k].plate, fields[k].time, fields[k].well);
  };
  std::vector<std::pair<std::size_t, std::size_t>> wells;
  for (std::size_t begin = 0, end = 0; begin < fields.size(); begin = end) {
    while (end < fields.size() && well_of(end) == well_of(begin)) ++end;
    if (!fields[begin].well.empty()) wells.emplace_back(begin, end);
  }
  return wells;
}

Plan plan_fields(const std::vector<fs::path>& inputs, const BatchOptions& options) {
  std::vector<Scheme> given;
  if (!options.pattern.empty()) given.emplace_back("the pattern's", options.pattern);
  Listing listing = list_inputs(inputs, given.empty() ? known_schemes() : given, !given.empty());
  const fs::path shared = shared_folder(listing.files);

  Plan plan;
  for (Group& group : group_files(listing.files, shared)) {
    drop_projections(group, listing.strays);
    add_plate(group, options.channel, plan);
  }
  if (!listing.strays.empty()) plan.notes.push_back(note_on(listing.strays));

  std::vector<fs::path> files;
  files.reserve(plan.fields.size());
  for (const FieldFiles& field : plan.fields) files.emplace_back(field.file);
  const std::vector<std::string> names = result_names(files);
  for (std::size_t k = 0; k < files.size(); ++k) {
    plan.fields[k].shown = whole_path(files[k]).lexically_relative(shared);
    plan.fields[k].result_name = names[k];
  }
  return plan;
}

}  // namespace voxtide::batch
