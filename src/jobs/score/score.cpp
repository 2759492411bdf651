#include "voxtide/score.hpp"

#include <map>
#include <mutex>
#include <unordered_map>

#include "core/checks.hpp"
#include "cpu/parallel.hpp"
#include "jobs/score/objects.hpp"

namespace voxtide {
namespace {

using Label = std::uint32_t;
// The pixels of each pair of a true and a found label.
using Overlaps = std::map<std::pair<Label, Label>, Index>;

Overlaps count_overlaps(const Dense& found, const Dense& truth, const Context& context) {
  Overlaps all;
  std::mutex mutex;
  const auto* ours = found.data<Label>();
  const auto* theirs = truth.data<Label>();
  parallel_for(context, found.view().size(), kTaskPixels, [&](Index first, Index last) {
    Overlaps some;
    for (Index begin = first, end = first; begin < last; begin = end) {
      while (end < last && ours[end] == ours[begin] && theirs[end] == theirs[begin]) ++end;
      if (ours[begin] != 0 || theirs[begin] != 0) some[{theirs[begin], ours[begin]}] += end - begin;
    }
    const std::lock_guard lock(mutex);
    for (const auto& [pair, pixels] : some) all[pair] += pixels;
  });
  return all;
}

struct Object {
  Index size = 0;
  // The object of the other image that holds most of this one; 0 is its background.
  std::optional<Label> holder;
  // Of how many objects of the other image this one holds most.
  Index held = 0;
  bool is_matched = false;

  bool is_alone() const { return holder == 0U && held == 0; }
};
using Objects = std::unordered_map<Label, Object>;

struct Candidate {
  double iou;
  Object* found;
  Object* truth;
};

Index match(std::vector<Candidate> candidates) {
  std::ranges::stable_sort(candidates, std::greater<>(), &Candidate::iou);
  Index matched = 0;
  for (const Candidate& pair : candidates) {
    if (pair.found->is_matched || pair.truth->is_matched) continue;
    pair.found->is_matched = pair.truth->is_matched = true;
    ++matched;
  }
  return matched;
}

double share(Index part, Index whole) {
  return whole == 0 ? 1 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

double Score::precision() const { return share(matched, found); }
double Score::recall() const { return share(matched, truth); }
double Score::f1() const { return share(2 * matched, found + truth); }

Score& Score::operator+=(const Score& other) {
  for (const ScoreCount& count : kScoreCounts) this->*count.member += other.*count.member;
  return *this;
}

void validate(const ScoreOptions& options, const Context& context) {
  require_cpu_and_memory("score", context);
  require_non_negative("iou", options.iou);
  if (options.iou >= 1) reject("iou must be below 1, not {}", options.iou);
}

Score score_objects(const Dense& found, const Dense& truth, double iou, const Context& context) {
  require_same_shape("found", found, "truth", truth);
  const Overlaps overlaps = count_overlaps(found, truth, context);
  Objects ours;
  Objects theirs;
  for (const auto& [pair, pixels] : overlaps) {
    theirs[pair.first].size += pixels;
    ours[pair.second].size += pixels;
  }
  std::vector<Candidate> candidates;
  for (const auto& [pair, pixels] : overlaps) {
    Object& real = theirs[pair.first];
    Object& guess = ours[pair.second];
    const bool are_objects = pair.first != 0 && pair.second != 0;
    if (2 * pixels > real.size) {
      real.holder = pair.second;
      guess.held += are_objects ? 1 : 0;
    }
    if (2 * pixels > guess.size) {
      guess.holder = pair.first;
      real.held += are_objects ? 1 : 0;
    }
    const double overlap = share(pixels, real.size + guess.size - pixels);
    if (are_objects && overlap > iou) candidates.push_back({overlap, &guess, &real});
  }
  ours.erase(0);
  theirs.erase(0);

  Score result{
      .found = std::ssize(ours), .truth = std::ssize(theirs), .matched = match(std::move(candidates))};
  for (const auto& [id, real] : theirs) {
    if (real.is_matched) continue;
    const Label holder = real.holder.value_or(0);
    if (holder != 0 && ours[holder].held > 1) {
      ++result.merged;
    } else if (real.held > 1) {
      ++result.split;
    } else {
      ++(real.is_alone() ? result.missed : result.misshapen);
    }
  }
  for (const auto& [id, guess] : ours) result.spurious += !guess.is_matched && guess.is_alone() ? 1 : 0;
  return result;
}

Score score(const ImageView& found, const ImageView& truth, const ScoreOptions& options,
            const Context& context) {
  validate(options, context);
  const auto objects = [&](std::string_view name, const ImageView& image) {
    const bool is_colour = image.type() == PixelType::uint8 && image.rank() > 2 &&
                           (image.shape().back() == 3 || image.shape().back() == 4);
    return objects_of(name, image, is_colour, context.part(0, 0));
  };
  const Dense ours = objects("found", found);
  return score_objects(ours, objects("truth", truth), options.iou, context);
}

}  // namespace voxtide
