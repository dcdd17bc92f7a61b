// Myers's greedy algorithm ("An O(ND) Difference Algorithm and Its Variations"), in rounds. A round
// that has not reached the end after `mostEdits` keeps its farthest path, and the next starts
// there. Memory is thus bounded, and time grows linearly with the length.
#include "support/sequence_match.h"

#include <algorithm>

namespace kloupe {
namespace {

constexpr int64_t mostEdits = 2048;
constexpr int64_t unreached = -1;

/// For each number of edits, and each diagonal (left position minus right), how far left it got.
class Round {
public:
  Round(std::span<const uint64_t> leftItems, std::span<const uint64_t> rightItems)
      : left(leftItems), right(rightItems), leftSize(std::ssize(left)),
        rightSize(std::ssize(right)) {}

  /// Appends the matches, moved by `base`, and returns how much of each sequence they account for.
  Match run(Match base, std::vector<Match> &matches) {
    int64_t edits = 0;
    int64_t diagonal = extend(0);
    while (edits < mostEdits && progress(edits, diagonal) < leftSize + rightSize)
      diagonal = extend(++edits);
    int64_t end = reach(edits, diagonal);
    Match consumed{size_t(end), size_t(end - diagonal)};

    size_t first = matches.size();
    for (; edits >= 0; --edits) {
      Step step = bestStep(edits, diagonal);
      for (int64_t at = reach(edits, diagonal); at-- > step.start;)
        matches.push_back({base.left + at, base.right + at - diagonal});
      diagonal = step.from;
    }
    std::reverse(matches.begin() + int64_t(first), matches.end());
    return consumed;
  }

private:
  struct Step {
    int64_t start;
    int64_t from;
  };

  int64_t reach(int64_t edits, int64_t diagonal) const {
    return std::abs(diagonal) > edits ? unreached : rows[edits][(diagonal + edits) / 2];
  }
  int64_t progress(int64_t edits, int64_t diagonal) const {
    return 2 * reach(edits, diagonal) - diagonal;
  }

  Step bestStep(int64_t edits, int64_t diagonal) const {
    if (edits == 0)
      return {0, 0};
    int64_t inserted = reach(edits - 1, diagonal + 1);
    if (inserted - diagonal > rightSize)
      inserted = unreached;
    int64_t deleted = reach(edits - 1, diagonal - 1);
    deleted = deleted == unreached || deleted == leftSize ? unreached : deleted + 1;
    return deleted > inserted ? Step{deleted, diagonal - 1} : Step{inserted, diagonal + 1};
  }

  /// Fills in one more row, and returns its best diagonal.
  int64_t extend(int64_t edits) {
    rows.emplace_back().reserve(edits + 1);
    int64_t best = 0;
    int64_t bestProgress = -1;
    for (int64_t diagonal = -edits; diagonal <= edits; diagonal += 2) {
      int64_t at = bestStep(edits, diagonal).start;
      while (at != unreached && at < leftSize && at - diagonal < rightSize &&
             left[at] == right[at - diagonal])
        ++at;
      rows.back().push_back(at);
      if (at != unreached && 2 * at - diagonal > bestProgress) {
        best = diagonal;
        bestProgress = 2 * at - diagonal;
      }
    }
    return best;
  }

  std::span<const uint64_t> left, right;
  int64_t leftSize, rightSize;
  std::vector<std::vector<int64_t>> rows;
};

} // namespace

std::vector<Match> matchSequences(std::span<const uint64_t> left, std::span<const uint64_t> right) {
  size_t tail =
      std::mismatch(left.rbegin(), left.rend(), right.rbegin(), right.rend()).first - left.rbegin();
  left = left.first(left.size() - tail);
  right = right.first(right.size() - tail);
  std::vector<Match> matches;
  for (Match done; done.left < left.size() && done.right < right.size();) {
    Match more = Round(left.subspan(done.left), right.subspan(done.right)).run(done, matches);
    done = {done.left + more.left, done.right + more.right};
  }
  for (size_t index = 0; index < tail; ++index)
    matches.push_back({left.size() + index, right.size() + index});
  return matches;
}

} // namespace kloupe
