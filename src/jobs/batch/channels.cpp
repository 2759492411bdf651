#include "jobs/batch/channels.hpp"

#include <fmt/format.h>

#include <cstring>
#include <regex>
#include <set>

#include "core/checks.hpp"
#include "io/channels.hpp"
#include "io/delimited.hpp"

namespace voxtide::batch {
namespace {

// "w1" and "C01" both give "1".
std::string number_in(const std::string& name) {
  static const std::regex numbered(R"(\D*0*(\d+))");
  std::smatch match;
  return std::regex_match(name, match, numbered) ? match.str(1) : "";
}

template <class Test>
std::optional<std::size_t> only_one(const std::vector<std::string>& names, const Test& test) {
  if (std::ranges::count_if(names, test) != 1) return std::nullopt;
  return std::ranges::find_if(names, test) - names.begin();
}

// Every stain of a file, as `select_channel` counts them.
std::vector<Channel> channels_within(const ImageFile& file, bool is_chosen) {
  const io::Axes axes{file.info.axes, file.image.shape()};
  io::ColourSurvey survey(axes.length('S'));
  survey.add(file.image);
  const io::Colours colours = survey.colours();
  const bool is_grey = colours.grey && (!is_chosen || axes.has('C'));
  const Index samples = is_grey ? 1 : colours.channels;
  const Index count = axes.length('C') * samples;

  const std::vector<std::string>& names = file.info.channel_names;
  const std::set<std::string> distinct(names.begin(), names.end());
  const bool is_named = std::ssize(distinct) == count && !distinct.contains("");
  std::vector<Channel> channels;
  for (Index k = 0; k < count; ++k) {
    ImageView image = file.image;
    if (axes.has('S')) image = image.slice(image.rank() - 1, is_grey ? *colours.grey : k % samples);
    if (axes.has('C')) image = image.slice(static_cast<int>(axes.letters.find('C')), k / samples);
    channels.push_back({image, is_named ? names[k] : std::to_string(k)});
  }
  return channels;
}

// The channels of one file, or of planes that each have a file.
ImageFile read_stack(const std::vector<std::string>& planes, const Context& context) {
  const auto read = [&](const std::string& path) {
    ImageFile file = imread(path, context);
    require_one_frame(path, file.info);
    return file;
  };
  ImageFile file = read(planes.front());
  if (planes.size() == 1) return file;
  if (file.info.axes.find('Z') != std::string::npos)
    throw FileError(planes.front(), "is named as one plane, but is a stack itself");

  Shape shape = file.image.shape();
  shape.insert(shape.begin(), std::ssize(planes));
  Image stack(file.image.type(), shape);
  const Index bytes = file.image.size() * size_of(stack.type());
  for (Index z = 0; z < std::ssize(planes); ++z) {
    const Image next = z == 0 ? Image() : read(planes[z]).image;
    const Image& plane = z == 0 ? file.image : next;
    if (plane.shape() != file.image.shape() || plane.type() != stack.type())
      throw FileError(planes[z], "differs from the first plane in size or type");
    std::memcpy(static_cast<char*>(stack.data()) + z * bytes, plane.data(), bytes);
  }
  file.image = std::move(stack);
  ImageInfo& info = file.info;
  info.axes.insert(0, "Z");
  info.z_spacing_assumed = true;
  if (!info.spacing.empty()) info.spacing.insert(info.spacing.begin(), info.spacing.back());
  return file;
}

// Of a file that holds all the channels of its field. Its own name may name the one.
void choose_within(FieldImages& images, const std::string& own_name, const std::string& wanted) {
  std::vector<std::string> names;
  for (const Channel& channel : images.channels) names.push_back(channel.name);
  const bool is_own = !own_name.empty() && (io::lower_case(wanted) == io::lower_case(own_name) ||
                                            (names.size() == 1 && wanted == number_in(own_name)));
  if (!is_own && !wanted.empty() && wanted != "0" && names == std::vector<std::string>{"0"}) {
    throw UnclearChannel(fmt::format("channel is {}, but the only channel {}", wanted,
                                     own_name.empty() ? "has no name" : "is " + own_name));
  }
  images.nuclear = nuclear_channel(names, is_own ? "" : wanted, Numbering::by_place);
  if (names.size() == 1) images.channels[0].name.clear();
}

}  // namespace

std::size_t nuclear_channel(const std::vector<std::string>& names, const std::string& wanted,
                            Numbering numbering) {
  static const std::regex stain(
      "dapi|hoechst|hoe?33|draq|h2b|(^|[^a-z])(dna|nuclei|nucleus|nuclear)([^a-z]|$)", std::regex::icase);
  if (wanted.empty()) {
    if (names.size() == 1) return 0;
    if (const auto found =
            only_one(names, [](const std::string& name) { return std::regex_search(name, stain); }))
      return *found;
    throw UnclearChannel(
        fmt::format("there are {} channels ({}): say with --channel which one shows the nuclei", names.size(),
                    fmt::join(names, ", ")));
  }
  const auto is_wanted = [&](const std::string& name) {
    return io::lower_case(name) == io::lower_case(wanted);
  };
  if (const auto found = only_one(names, is_wanted)) return *found;

  const bool has_numbers =
      numbering == Numbering::by_name &&
      std::ranges::none_of(names, [](const std::string& name) { return number_in(name).empty(); });
  std::vector<std::string> numbers;
  numbers.reserve(names.size());
  for (const std::string& name : names)
    numbers.push_back(has_numbers ? number_in(name) : std::to_string(numbers.size()));
  if (const auto found = only_one(numbers, is_wanted)) return *found;
  throw UnclearChannel(fmt::format("channel is {}, but the channel{} {}", wanted,
                                   names.size() == 1 ? " is" : "s are", fmt::join(names, ", ")));
}

NucleiOptions FieldImages::with_spacing(NucleiOptions options) const {
  options.channel.reset();
  options.spacing =
      spacing.size() > 1 ? spacing : Spacing(nuclear_image().rank(), spacing.empty() ? 1 : spacing[0]);
  return options;
}

FieldImages read_field(const FieldFiles& field, const Plate& plate, const BatchOptions& options,
                       bool nuclear_only, const Context& context) {
  if (!field.error.empty()) throw Error(field.error);
  const bool is_one_file = plate.nuclear.empty();
  FieldImages images;
  for (const ChannelFiles& files : field.channels) {
    const bool is_nuclear = is_one_file || files.name == plate.nuclear;
    if (nuclear_only && !is_nuclear) continue;
    ImageFile file = read_stack(files.planes, context);
    const bool is_chosen =
        is_one_file && !options.channel.empty() && number_in(options.channel) == options.channel;
    std::vector<Channel> within = channels_within(file, is_chosen);
    if (is_nuclear) {
      if (!options.nuclei.spacing.empty()) file.info.z_spacing_assumed = false;
      images.nuclear = images.channels.size();
      std::tie(images.spacing, images.unit) = std::tie(file.info.spacing, file.info.unit);
      images.warnings = reading_notes(file.info);
    }
    images.owned.push_back(std::move(file.image));
    if (is_one_file) {
      images.channels = std::move(within);
      choose_within(images, files.name, options.channel);
    } else if (within.size() == 1) {
      images.channels.push_back({within[0].image, files.name});
    } else {
      throw FileError(files.planes[0], fmt::format("is named as one channel, but holds {}", within.size()));
    }
  }
  for (const Channel& channel : images.channels)
    require_same_shape("channel " + channel.name, channel.image, "the nuclear channel",
                       images.nuclear_image());
  if (!options.nuclei.spacing.empty())
    std::tie(images.spacing, images.unit) = std::pair(options.nuclei.spacing, "um");
  return images;
}

}  // namespace voxtide::batch
