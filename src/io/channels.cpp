#include "io/channels.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/checks.hpp"
#include "core/pixel_type.hpp"
#include "cpu/dense.hpp"

namespace voxtide {
namespace io {

void ColourSurvey::add(const ImageView& pixels) {
  if (is_settled() || pixels.size() == 0) return;
  visit_bits(pixels.type(), [&]<class T>(T) {
    const T* pixel = static_cast<const T*>(pixels.data());
    const Index samples = samples_;
    const T first_alpha = pixel[samples - 1];
    std::array<T, 3> lit{};
    T tint = 0;
    T alpha_change = 0;
    for (const T* end = pixel + pixels.size(); pixel != end; pixel += samples) {
      alpha_change |= pixel[samples - 1] ^ first_alpha;
      if (samples == 2) continue;
      tint |= (pixel[0] ^ pixel[1]) | (pixel[0] ^ pixel[2]);
      for (int k = 0; k < 3; ++k) lit[k] |= pixel[k];
    }
    const std::lock_guard lock(mutex_);
    alpha_varies_ |= alpha_change != 0 || alpha_.value_or(first_alpha) != first_alpha;
    alpha_ = first_alpha;
    tinted_ |= tint != 0;
    for (int k = 0; k < 3; ++k) lit_[k] |= lit[k] != 0;
  });
}

bool ColourSurvey::is_settled() const {
  if (samples_ == 1 || samples_ > 4) return true;
  const std::lock_guard lock(mutex_);
  return tinted_ && std::ranges::count(lit_, true) > 1 && (samples_ == 3 || alpha_varies_);
}

Colours ColourSurvey::colours() const {
  const std::lock_guard lock(mutex_);
  if (!alpha_) return {.channels = samples_};
  Colours colours{.channels = samples_ == 3 || alpha_varies_ ? samples_ : samples_ - 1};
  if (!tinted_) {
    colours.grey = 0;
  } else if (std::ranges::count(lit_, true) == 1) {
    colours.grey = std::ranges::max_element(lit_) - lit_.begin();
  }
  return colours;
}

ChannelChoice choose_channel(ImageInfo& info, const Colours& colours, std::optional<Index> channel) {
  const Axes axes{info.axes, info.shape};
  // A channel that is asked for is taken even when it is black, so that a batch measures one stain
  // throughout.
  const bool grey = colours.grey && (!channel || axes.has('C'));
  const Index samples = grey ? 1 : colours.channels;
  const Index count = axes.length('C') * samples;

  std::vector<std::string>& names = info.channel_names;
  if (std::ssize(names) != count) names.clear();
  if (!channel && count != 1) {
    reject("channel must choose one of the image's {} channels, 0 to {}{}", count, count - 1,
           names.empty() ? "" : fmt::format(" ({})", fmt::join(names, ", ")));
  }
  const Index chosen = channel.value_or(0);
  if (chosen < 0 || chosen >= count) {
    reject("channel is {}, but the image has {} channel{}, counted from 0", chosen, count,
           count == 1 ? "" : "s");
  }
  if (!names.empty()) names = {names[chosen]};
  return {chosen / samples, grey ? *colours.grey : chosen % samples};
}

}  // namespace io

namespace {

io::Colours survey(const Image& image, Index samples) {
  io::ColourSurvey all(samples);
  all.add(image);
  return all.colours();
}

void take(ImageFile& file, char letter, Index index) {
  const std::size_t axis = file.info.axes.find(letter);
  if (axis == std::string::npos) return;
  file.image = dense_copy(file.image.view().slice(static_cast<int>(axis), index), {.threads = 1});
  file.info.axes.erase(axis, 1);
  file.info.shape = file.image.shape();
}

}  // namespace

ImageFile select_channel(ImageFile file, std::optional<Index> channel) {
  if (std::ssize(file.info.axes) != file.image.rank() ||
      file.info.axes.find('S') < file.info.axes.size() - 1) {
    reject("axes '{}' do not fit shape {}", file.info.axes, to_string(file.image.shape()));
  }
  const io::Axes axes{file.info.axes, file.image.shape()};
  const io::Colours colours = survey(file.image, axes.length('S'));
  file.info.shape = file.image.shape();
  const io::ChannelChoice chosen = io::choose_channel(file.info, colours, channel);
  take(file, 'C', chosen.channel);
  take(file, 'S', chosen.sample);
  return file;
}

ImageFile all_channels(ImageFile file) {
  const io::Axes axes{file.info.axes, file.image.shape()};
  const io::Colours colours = survey(file.image, axes.length('S'));
  if (colours.grey) take(file, 'S', *colours.grey);
  std::string& letters = file.info.axes;
  const std::size_t axis = letters.find_first_of("CS");
  if (axis == std::string::npos) return file;
  if (axis != letters.find_last_of("CS")) reject("channel must choose one, since each channel has colours");
  Shape shape = file.image.shape();
  if (letters[axis] == 'S') shape[axis] = colours.channels;
  const ImageView kept = file.image.view().crop(Shape(shape.size()), shape);
  file.image = dense_copy(kept.move_axis(static_cast<int>(axis), kept.rank() - 1), {.threads = 1});
  file.info.shape = file.image.shape();
  letters.erase(axis, 1) += 'C';
  return file;
}

}  // namespace voxtide
