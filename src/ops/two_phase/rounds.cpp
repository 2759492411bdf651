#include "ops/two_phase/rounds.hpp"

#include <vector>

#include "cpu/parallel.hpp"

// The 64 pixels of a word vote at once. After the first round, only words beside a change are looked at
// again.
namespace voxtide {
namespace {

// One word for each face neighbour, with a bit for each pixel.
using Faces = std::array<Word, 6>;

// The three binary digits of how many of the faces are set.
std::array<Word, 3> count(const Faces& faces) {
  const auto add = [](Word a, Word b, Word c) { return std::pair(a ^ b ^ c, (a & b) | (c & (a ^ b))); };
  const auto [first_ones, first_twos] = add(faces[0], faces[1], faces[2]);
  const auto [second_ones, second_twos] = add(faces[3], faces[4], faces[5]);
  const auto [twos, fours] = add(first_twos, second_twos, first_ones & second_ones);
  return {first_ones ^ second_ones, twos, fours};
}

Word outnumber(const Faces& a, const Faces& b) {
  const std::array<Word, 3> more = count(a);
  const std::array<Word, 3> fewer = count(b);
  Word greater = 0;
  for (int digit = 0; digit < 3; ++digit)
    greater = (more[digit] & ~fewer[digit]) | (greater & ~(more[digit] ^ fewer[digit]));
  return greater;
}

struct Place {
  std::int32_t z, y, word;
};

struct Decision {
  Place place;
  std::array<Word, 2> pixels;
};

class Ballot {
 public:
  Ballot(Phases& phases, Majority majority)
      : bits_{phases[0].row(0), phases[1].row(0)},
        extent_(phases[0].extent()),
        words_(phases[0].words()),
        last_word_(phases[0].last_word_mask()),
        majority_(majority),
        listed_(extent_.rows() * words_, Fill::zeros) {}

  void run(const Context& context) {
    constexpr Index kTaskWords = 2048;
    const Index rows = std::max<Index>(1, kTaskWords / words_);
    std::vector<std::vector<Decision>> decided(divide_up(extent_.rows(), rows));
    parallel_for(context, extent_.rows(), rows, [&](Index first, Index last) {
      for (Index row = first; row < last; ++row) {
        Place place{static_cast<std::int32_t>(row / extent_.ny), static_cast<std::int32_t>(row % extent_.ny),
                    0};
        for (; place.word < words_; ++place.word) decide(place, decided[first / rows]);
      }
    });
    for (std::vector<Place> open; apply(decided, open);) {
      decided.resize(divide_up(std::ssize(open), kTaskWords));
      parallel_for(context, std::ssize(open), kTaskWords, [&](Index first, Index last) {
        for (Index k = first; k < last; ++k) decide(open[k], decided[first / kTaskWords]);
      });
    }
  }

 private:
  Index index(const Place& place) const { return (place.z * extent_.ny + place.y) * words_ + place.word; }
  Word pixels_of(Index word) const { return word + 1 < words_ ? ~Word{0} : word < words_ ? last_word_ : 0; }
  Word undecided(const Place& place) const {
    return pixels_of(place.word) & ~(bits_[0][index(place)] | bits_[1][index(place)]);
  }

  // `read(offset, word)` gives the word that lies `offset` from this one, and is number `word` of its row.
  template <class Read>
  Faces faces(const Place& place, const Read& read) const {
    const Index plane = extent_.ny * words_;
    const Index word = place.word;
    const Word own = read(0, word);
    return {own << 1 | (word > 0 ? read(-1, word - 1) >> 63 : 0),
            own >> 1 | (word + 1 < words_ ? read(1, word + 1) << 63 : 0),
            place.y > 0 ? read(-words_, word) : 0,
            place.y + 1 < extent_.ny ? read(words_, word) : 0,
            place.z > 0 ? read(-plane, word) : 0,
            place.z + 1 < extent_.nz ? read(plane, word) : 0};
  }

  void decide(const Place& place, std::vector<Decision>& decided) {
    const Index at = index(place);
    listed_[at] = 0;
    const Word open = undecided(place);
    if (open == 0) return;
    std::array<Faces, 2> held{};
    for (int phase = 0; phase < 2; ++phase)
      held[phase] = faces(place, [&](Index offset, Index) { return bits_[phase][at + offset]; });
    Decision decision{place, {}};
    for (int phase = 0; phase < 2; ++phase) {
      Faces against = held[1 - phase];
      if (majority_ == Majority::of_all_neighbours) {
        against = faces(
            place, [&](Index offset, Index word) { return pixels_of(word) & ~bits_[phase][at + offset]; });
      }
      decision.pixels[phase] = open & outnumber(held[phase], against);
    }
    if ((decision.pixels[0] | decision.pixels[1]) != 0) decided.push_back(decision);
  }

  // Lists in `open` the words with an undecided pixel beside a new decision, and says whether there are any.
  bool apply(std::vector<std::vector<Decision>>& decided, std::vector<Place>& open) {
    open.clear();
    const auto reopen = [&](const Place& place, Word beside) {
      if ((beside & undecided(place)) != 0 && std::exchange(listed_[index(place)], 1) == 0)
        open.push_back(place);
    };
    for (std::vector<Decision>& part : decided) {
      for (const auto& [place, pixels] : part) {
        const auto [z, y, word] = place;
        for (int phase = 0; phase < 2; ++phase) bits_[phase][index(place)] |= pixels[phase];
        const Word changed = pixels[0] | pixels[1];
        reopen(place, changed << 1 | changed >> 1);
        if (word > 0) reopen({z, y, word - 1}, changed << 63);
        if (word + 1 < words_) reopen({z, y, word + 1}, changed >> 63);
        if (y > 0) reopen({z, y - 1, word}, changed);
        if (y + 1 < extent_.ny) reopen({z, y + 1, word}, changed);
        if (z > 0) reopen({z - 1, y, word}, changed);
        if (z + 1 < extent_.nz) reopen({z + 1, y, word}, changed);
      }
      part.clear();
    }
    return !open.empty();
  }

  std::array<Word*, 2> bits_;
  Extent extent_;
  Index words_;
  Word last_word_;
  Majority majority_;
  Buffer<std::uint8_t> listed_;
};

}  // namespace

void vote_until_stable(Phases& phases, Majority majority, const Context& context) {
  Ballot(phases, majority).run(context);
}

}  // namespace voxtide
