#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "voxtide/context.hpp"
#include "voxtide/image.hpp"
#include "voxtide/table.hpp"

namespace voxtide {

struct ScoreOptions {
  /// Two objects match where their intersection over union exceeds this. At least 0, and below 1.
  double iou = 0.5;
};

/// Counts of objects. Each true one is matched, or else the first that fits of merged, split, missed and
/// misshapen. "Most" is more than half of the pixels.
struct Score {
  Index found = 0;
  Index truth = 0;
  Index matched = 0;
  /// One found object holds most of it, and most of another true one.
  Index merged = 0;
  /// It holds most of two or more found objects.
  Index split = 0;
  /// Most of it is background, and it holds most of no found object.
  Index missed = 0;
  Index misshapen = 0;
  /// Found objects without a match, of which most is background, and which hold most of no true object.
  Index spurious = 0;

  /// Each is 1 where there is nothing to divide by.
  double precision() const;
  double recall() const;
  double f1() const;

  Score& operator+=(const Score& other);
  bool operator==(const Score&) const = default;
};

struct ScoreCount {
  std::string_view name;
  Index Score::*member;
};
inline constexpr ScoreCount kScoreCounts[] = {
    {"found", &Score::found},         {"truth", &Score::truth},      {"matched", &Score::matched},
    {"missed", &Score::missed},       {"merged", &Score::merged},    {"split", &Score::split},
    {"misshapen", &Score::misshapen}, {"spurious", &Score::spurious}};

/// Compares labels, in which 0 is the background. Pairs are matched one to one, best first, and at a tie by
/// the least true label and then the least found one.
///
/// In a mask, which has one nonzero value, each region that is connected by faces is an object. So is each
/// such region of one colour in an RGB(A) picture on black: uint8 with a last axis of 3 or 4 after two
/// others.
Score score(const ImageView& found, const ImageView& truth, const ScoreOptions& options = {},
            const Context& context = {});

struct ScoredFile {
  std::string name;
  /// Where the found image is absent or unusable, every true object is missed.
  Score score;
  /// Empty if all went well.
  std::string error;

  /// 0 after an error.
  double f1() const { return error.empty() ? score.f1() : 0; }
};

struct ScoredFiles {
  /// One for each true image.
  std::vector<ScoredFile> images;
  std::vector<std::filesystem::path> without_truth;

  double mean_f1() const;
  Score total() const;
  /// A row for each image.
  Table table() const;
};

/// Scores two label files, or two folders whose images are paired by their names without the extension.
/// `found` may also be a folder that holds labels/. With `csv`, the table is written there.
ScoredFiles score_files(const std::filesystem::path& found, const std::filesystem::path& truth,
                        const std::filesystem::path& csv = {}, const ScoreOptions& options = {},
                        const Context& context = {});

}  // namespace voxtide
